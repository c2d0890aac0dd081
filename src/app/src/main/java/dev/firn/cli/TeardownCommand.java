package dev.firn.cli;

import dev.firn.buffer.KafkaTeardown;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.change.TableId;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.cli.text.TextTable;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTeardown;
import dev.firn.source.hosts.HostSurvey;
import dev.firn.status.SourceStatus;
import dev.firn.status.TableStatus;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "teardown",
    description =
        "Removes a source's replication slot, publications, topics and consumer groups. Its Snowflake tables stay.",
    footer = {"  firn teardown shop", "  firn teardown shop --gone"})
final class TeardownCommand extends PipelineCommand {
  private record Removal(String what, Runnable action) {}

  @Option(names = "--yes", description = "Do not ask for confirmation.")
  boolean yes;

  @Option(
      names = "--without-database",
      description = "Remove only what is in Kafka, for a database that no longer exists.")
  boolean withoutDatabase;

  @Option(
      names = "--gone",
      description =
          "Remove only the topics and change logs of tables that are gone. Firn may be running.")
  boolean gone;

  @Parameters(
      paramLabel = "SOURCE",
      description = "The name of a source, or of a topic.NAME section.")
  String name = "";

  private final List<Removal> removals = new ArrayList<>();
  private final List<String> left = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws IOException, SQLException {
    Settings settings = pipeline.settings();
    if (gone) {
      return removeGoneTables(pipeline, settings.source(name));
    }
    TopicSettings raw =
        settings
            .topic(name)
            .filter(block -> block.as() == TopicSettings.RecordKind.RAW)
            .orElse(null);
    SourceSettings source = raw == null ? source(settings) : null;
    try (SourceTeardown database = source == null || withoutDatabase ? null : connect(source)) {
      SourceBuffer buffer = raw == null ? pipeline.buffer(name) : pipeline.buffer(raw);
      KafkaTeardown kafka = new KafkaTeardown(buffer);
      requireStopped(kafka, database);
      if (database != null) {
        plan(database, buffer);
      } else if (source != null) {
        SourceEngine.of(source)
            .flatMap(engine -> engine.manualTeardown(source))
            .ifPresent(left::add);
      }
      plan(kafka);
      printPlan(pipeline, buffer, raw);
      if (removals.isEmpty()) {
        println("Firn has nothing of " + name + " to remove.");
        return ExitCodes.OK;
      }
      if (!isConfirmed()) {
        return ExitCodes.USAGE;
      }
      requireStopped(kafka, database);
      recordInJournal(pipeline);
      EpochConsent.giveByTeardown(pipeline.journal(), name);
      removals.forEach(removal -> removal.action().run());
      println(
          "Removed. Take %s out of the settings, or the next `firn run` starts it afresh."
              .formatted(name));
      return ExitCodes.OK;
    }
  }

  private int removeGoneTables(Pipeline pipeline, SourceSettings source)
      throws IOException, SQLException {
    try (GoneTables tables = new GoneTables(pipeline, source.name())) {
      tables.find();
      print("To be removed:", tables.removed);
      left.addAll(tables.left);
      left.add("the tables themselves in Snowflake");
      print("Left as it is:", left);
      if (!tables.removed.isEmpty()) {
        if (!isConfirmed()) {
          return ExitCodes.USAGE;
        }
        recordInJournal(pipeline);
      }
      print(
          "Left too, since they have come back:",
          tables.remove().stream().map(TableId::toString).toList());
      println(tables.removed.isEmpty() ? "There is nothing to remove." : "Removed.");
      return ExitCodes.OK;
    }
  }

  private boolean isConfirmed() throws IOException {
    boolean confirmed = yes || ask("Type " + name + " to go on:").orElse("").equals(name);
    if (!confirmed) {
      warn("Nothing was removed. Answer with the source's name, or add --yes.");
    }
    return confirmed;
  }

  private SourceSettings source(Settings settings) {
    SourceSettings source = settings.source(name);
    if (settings.destination().isPresent()) {
      throw new SettingsException(
          settings.describe("destination")
              + " names a further warehouse, but teardown removes the source for all. Run it with the first one's settings.");
    }
    return source;
  }

  /** Null where capture leaves nothing on the server. */
  private static @Nullable SourceTeardown connect(SourceSettings source) {
    try {
      return SourceEngine.of(source)
          .flatMap(engine -> engine.teardown(HostSurvey.primaryOf(engine, source)))
          .orElse(null);
    } catch (SourceException e) {
      throw new SourceException(
          e.kind(),
          e.getMessage()
              + " Nothing was removed. If the database is gone for good, add --without-database.",
          e);
    }
  }

  private void requireStopped(KafkaTeardown kafka, @Nullable SourceTeardown database) {
    if (kafka.isInUse() || (database != null && database.isInUse())) {
      throw new SettingsException(
          name
              + " is running, so nothing was removed. Stop every `firn run` that has it, and try again; after a crash, wait a minute.");
    }
  }

  private void plan(SourceTeardown database, SourceBuffer buffer) {
    for (SourceTeardown.ServerObject object :
        database.find(buffer.topics().pipelineName(), buffer.state().stored().sourceState())) {
      if (object.madeByFirn()) {
        removals.add(new Removal(object.description(), () -> database.remove(object)));
      } else {
        left.add(
            object.description() + ", which Firn did not make. To remove it: " + object.removal());
      }
    }
  }

  private void plan(KafkaTeardown kafka) {
    for (String group : kafka.groups()) {
      removals.add(new Removal("the consumer group " + group, () -> kafka.removeGroup(group)));
    }
    for (String topic : kafka.topics()) {
      removals.add(new Removal("the topic " + topic, () -> kafka.removeTopic(topic)));
    }
    for (String topic : kafka.similarlyNamedTopics()) {
      left.add("the topic " + topic + ", which Firn has no record of making");
    }
  }

  private void printPlan(Pipeline pipeline, SourceBuffer buffer, @Nullable TopicSettings raw) {
    left.add("all tables in Snowflake");
    print("To be removed:", removals.stream().map(Removal::what).toList());
    print("Left as it is:", left);
    try {
      print(
          "Also left in Snowflake, where a task that runs is billed. To remove them:",
          raw == null
              ? SnowflakeLeftovers.ofSource(pipeline, buffer)
              : SnowflakeLeftovers.ofBlock(pipeline, pipeline.rawTopics(raw)));
    } catch (SQLException | SettingsException e) {
      println(
          "Snowflake could not be asked for Firn's tasks, streams and pipes, so look there with SHOW TASKS, SHOW STREAMS and SHOW PIPES: "
              + TextTable.printable(String.valueOf(e.getMessage())));
    }
    SourceStatus status = SourceStatus.read(buffer);
    long pending = status.tables().stream().mapToLong(TableStatus::pendingChanges).sum();
    if (pending > 0 || status.deadLetters() > 0) {
      out()
          .printf(
              "Lost with the topics: %d changes that are not applied, and %d dead letters.%n",
              pending, status.deadLetters());
    }
  }

  private void print(String heading, List<String> items) {
    if (!items.isEmpty()) {
      println(heading);
      items.forEach(item -> println("  " + TextTable.printable(item)));
    }
  }
}
