package dev.firn.cli;

import dev.firn.buffer.KafkaTraces;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.EpochConsent;
import dev.firn.cli.text.Columns;
import dev.firn.config.Engine;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.ops.SourceStatus;
import dev.firn.ops.TableStatus;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.PostgresTraces;
import dev.firn.source.postgres.PostgresTraces.Trace;
import dev.firn.topic.RawStage;
import dev.firn.topic.RawTopics;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "teardown",
    description =
        "Removes a source's slot, publication, topics and groups, after showing them. It leaves the warehouse as it is.",
    footer = {"", "Example:", "  firn teardown shop"})
final class TeardownCommand extends Printing {
  private record Removal(String what, Runnable action) {}

  @Mixin ConfigOption config = new ConfigOption();

  @Option(names = "--yes", description = "Do not ask first.")
  boolean yes;

  @Option(
      names = "--without-database",
      description = "For a database that is gone for good: remove only what is in Kafka.")
  boolean withoutDatabase;

  @Parameters(paramLabel = "SOURCE", description = "The name of a source, or of a topic block.")
  String name = "";

  @Override
  public Integer call() throws IOException {
    try (Pipeline pipeline = config.open();
        PostgresTraces database = database(pipeline.settings())) {
      SourceBuffer buffer = buffer(pipeline);
      KafkaTraces kafka = new KafkaTraces(buffer);
      requireStopped(kafka, database);
      List<Removal> removals = plan(pipeline, buffer, kafka, database);
      if (removals.isEmpty()) {
        out().println("Firn has nothing of " + name + " to remove.");
        return Exit.FINE;
      }
      if (!yes && !confirmed()) {
        err().println("firn: Nothing was removed. Answer with the source's name, or add --yes.");
        return Exit.WRONG_USAGE;
      }
      requireStopped(kafka, database);
      record(pipeline);
      EpochConsent.giveByTeardown(pipeline.journal(), name);
      removals.forEach(removal -> removal.action().run());
      out()
          .println(
              "Removed. Take "
                  + name
                  + " out of the settings, or the next `firn run` starts it afresh.");
      return Exit.FINE;
    }
  }

  private SourceBuffer buffer(Pipeline pipeline) {
    Settings settings = pipeline.settings();
    for (TopicSettings block : settings.topics(TopicSettings.As.RAW)) {
      if (block.name().equals(name)) {
        return RawStage.buffer(pipeline.cluster(), settings, block);
      }
    }
    if (settings.destination().isPresent()) {
      throw new SettingsException(
          settings.describe("destination")
              + " names a further warehouse, but teardown removes the source for all. Run it with the first one's settings.");
    }
    return pipeline.buffer(name);
  }

  /** Nothing is left on any other kind of server. */
  private Optional<SourceSettings> postgres(Settings settings) {
    return settings.topics().stream().anyMatch(block -> block.name().equals(name))
        ? Optional.empty()
        : Optional.of(settings.source(name)).filter(source -> source.engine() == Engine.POSTGRES);
  }

  private @Nullable PostgresTraces database(Settings settings) {
    try {
      return postgres(settings)
          .filter(any -> !withoutDatabase)
          .map(PostgresTraces::new)
          .orElse(null);
    } catch (SourceException e) {
      throw new SourceException(
          e.kind(),
          e.getMessage()
              + " Nothing was removed. If the database is gone for good, add --without-database.",
          e);
    }
  }

  private void requireStopped(KafkaTraces kafka, @Nullable PostgresTraces database) {
    if (kafka.isInUse() || (database != null && database.isRead())) {
      throw new SettingsException(
          name
              + " is running, so nothing was removed. Stop every `firn run` that has it, and try again; after a crash, wait a minute.");
    }
  }

  private List<Removal> plan(
      Pipeline pipeline,
      SourceBuffer buffer,
      KafkaTraces kafka,
      @Nullable PostgresTraces database) {
    List<Removal> removals = new ArrayList<>();
    List<String> left = new ArrayList<>();
    if (database != null) {
      for (Trace trace :
          database.find(buffer.topics().pipelineName(), buffer.state().stored().notes())) {
        if (trace.firns()) {
          removals.add(new Removal(trace.what(), () -> database.remove(trace)));
        } else {
          left.add(
              "%s, which Firn did not make. To remove it: %s"
                  .formatted(trace.what(), trace.removal()));
        }
      }
    } else {
      postgres(pipeline.settings())
          .ifPresent(
              source ->
                  left.add(
                      "the replication slot and the publication. If the server ever comes back, the slot fills its disk, so run there: "
                          + PostgresTraces.removals(source)));
    }
    kafka
        .groups()
        .forEach(
            group ->
                removals.add(
                    new Removal("the consumer group " + group, () -> kafka.removeGroup(group))));
    kafka
        .topics()
        .forEach(
            topic ->
                removals.add(new Removal("the topic " + topic, () -> kafka.removeTopic(topic))));
    kafka
        .lookalikes()
        .forEach(
            topic -> left.add("the topic %s, which Firn has no record of making".formatted(topic)));
    left.add("all tables in Snowflake");
    print("To be removed:", removals.stream().map(Removal::what).toList());
    print("Left as it is:", left);
    printWarehouse(pipeline, buffer);
    SourceStatus status = SourceStatus.read(buffer);
    long pending = status.tables().stream().mapToLong(TableStatus::pendingChanges).sum();
    if (pending > 0 || status.deadLetters() > 0) {
      out()
          .printf(
              "Lost with the topics: %d changes that are not applied, and %d dead letters.%n",
              pending, status.deadLetters());
    }
    return removals;
  }

  private void printWarehouse(Pipeline pipeline, SourceBuffer buffer) {
    Settings settings = pipeline.settings();
    Optional<TopicSettings> block =
        settings.topics(TopicSettings.As.RAW).stream()
            .filter(each -> each.name().equals(name))
            .findFirst();
    try {
      print(
          "Also left in Snowflake, where a task that runs is billed. To remove them:",
          block.isPresent()
              ? WarehouseLeftovers.ofBlock(
                  pipeline, new RawTopics(pipeline.cluster(), settings, block.get()))
              : WarehouseLeftovers.ofSource(
                  pipeline,
                  name,
                  buffer.state().stored().tables().stream()
                      .map(entry -> entry.state().table())
                      .toList()));
    } catch (SQLException | SettingsException e) {
      out()
          .println(
              "Snowflake could not be asked for Firn's tasks, streams and pipes, so look there with SHOW TASKS, SHOW STREAMS and SHOW PIPES: "
                  + Columns.printable(String.valueOf(e.getMessage())));
    }
  }

  private void print(String heading, List<String> items) {
    if (!items.isEmpty()) {
      out().println(heading);
      items.forEach(item -> out().println("  " + item));
    }
  }

  private boolean confirmed() throws IOException {
    out().flush();
    return new Terminal(err()).ask("Type " + name + " to go on:").filter(name::equals).isPresent();
  }
}
