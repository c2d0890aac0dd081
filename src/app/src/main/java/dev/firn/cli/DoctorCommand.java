package dev.firn.cli;

import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.KafkaCheckup;
import dev.firn.buffer.format.RegistryException;
import dev.firn.buffer.format.SchemaRegistry;
import dev.firn.cli.text.Amounts;
import dev.firn.cli.text.Columns;
import dev.firn.cli.trial.Trial;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.ops.doctor.Clocks;
import dev.firn.ops.doctor.PlannedTable;
import dev.firn.ops.doctor.RivalWriters;
import dev.firn.ops.doctor.SnowflakeCheckup;
import dev.firn.source.Checkup;
import dev.firn.source.Concern;
import dev.firn.source.SourceEngine;
import dev.firn.transform.KnownTable;
import dev.firn.warehouse.TargetNames;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.QuietRoutes;
import dev.firn.wiring.UserRoutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description =
        "Checks every connection and prerequisite, and gives the fix for each finding. Exits 1 if Firn could not work.",
    footer = "  firn doctor --config setup/firn.properties")
final class DoctorCommand extends UserRoutesCommand {
  @Option(
      names = "--no-trial",
      description = "Leave out the trial in a scratch schema, which wakes the warehouse.")
  boolean noTrial;

  private int faults;
  private int warnings;

  @Override
  Optional<UserRoutes> userRoutes() {
    return super.userRoutes().filter(UserRoutes::hasRoutes);
  }

  @Override
  int run(Pipeline pipeline) throws IOException, InterruptedException {
    Settings settings = pipeline.settings();
    List<Checkup.Sized> found = new ArrayList<>();
    boolean needsSource = settings.topics().isEmpty() && settings.ingests().isEmpty();
    for (SourceSettings source : needsSource ? pipeline.sources() : settings.sources()) {
      SourceEngine.of(source).ifPresent(engine -> found.addAll(check(engine, source, settings)));
    }
    List<PlannedTable> tables = listTables(pipeline, found);
    List<Concern> rivals =
        new RivalWriters(settings, pipeline::cluster)
            .among(tables.stream().map(PlannedTable::id).toList());
    if (!rivals.isEmpty()) {
      print("Raw topics", rivals);
    }
    print(settings.kafka().toString(), checkKafka(pipeline));
    checkRegistries(settings);
    // Ingest alone ends in Kafka.
    if (!settings.sources().isEmpty() || !settings.topics().isEmpty()) {
      tryOutSnowflake(pipeline, tables);
    }
    out()
        .printf(
            "%s, %s.%n",
            Amounts.count(faults, "fault", "faults"),
            Amounts.count(warnings, "warning", "warnings"));
    return faults > 0 ? Exit.FOUND_FAULT : Exit.FINE;
  }

  private void tryOutSnowflake(Pipeline pipeline, List<PlannedTable> tables)
      throws IOException, InterruptedException {
    List<Concern> snowflake = checkSnowflake(pipeline, tables);
    print("Snowflake", snowflake);
    if (!noTrial && snowflake.stream().noneMatch(Concern::fault)) {
      Trial trial = new Trial(pipeline, tables.stream().map(PlannedTable::mode).collect(toSet()));
      err().println("Trying Firn's statements in the scratch schema " + trial.schema());
      print("Trial of loading, applying and verifying", trial.run());
    }
  }

  private List<Checkup.Sized> check(SourceEngine engine, SourceSettings source, Settings settings) {
    Checkup checkup = engine.checkup(source, settings.sources());
    List<Concern> concerns = new ArrayList<>(checkup.concerns());
    Clocks.compare("the server's", checkup.clockAhead(), "lags are shown wrongly")
        .ifPresent(concerns::add);
    if (checkup.tables().isEmpty() && concerns.stream().noneMatch(Concern::fault)) {
      concerns.add(
          Concern.warning(
              "source.%s.tables selects no table so far. Its patterns are schema.table."
                  .formatted(source.name())));
    }
    print("Source %s at %s:%d".formatted(source.name(), source.host(), source.port()), concerns);
    return checkup.tables();
  }

  private List<PlannedTable> listTables(Pipeline pipeline, List<Checkup.Sized> found) {
    if (found.isEmpty()) {
      return List.of();
    }
    List<Concern> concerns = new ArrayList<>();
    Settings settings = pipeline.settings();
    String database =
        TargetNames.nameOf(settings.properties().getOrDefault("snowflake.database", "?"));
    List<PlannedTable> tables = List.of();
    try (QuietRoutes quiet = new QuietRoutes(pipeline)) {
      tables =
          PlannedTable.plan(
              settings, quiet.places(), database, found, () -> captured(pipeline), concerns);
    } catch (SettingsException e) {
      concerns.add(Concern.of(e));
    }
    print("Tables", concerns);
    Columns.print(out(), PlannedTable.HEADINGS, tables.stream().map(PlannedTable::cells));
    out().println();
    return tables;
  }

  /** A rule may name a table that has gone since. Without Kafka's state, none is known to have. */
  private static List<KnownTable> captured(Pipeline pipeline) {
    Settings settings = pipeline.settings();
    if (settings.kafka().embedded() && !Files.isDirectory(settings.dataDir().resolve("kafka"))) {
      return List.of();
    }
    try {
      return settings.sources().stream().flatMap(pipeline::capturedTables).toList();
    } catch (KafkaException reportedUnderKafka) {
      return List.of();
    }
  }

  /** The embedded broker is not started, since that would fill its directory. */
  private static List<Concern> checkKafka(Pipeline pipeline) {
    Settings settings = pipeline.settings();
    if (settings.kafka().embedded()) {
      Path nearest = settings.dataDir().toAbsolutePath();
      while (!Files.exists(nearest) && nearest.getParent() != null) {
        nearest = nearest.getParent();
      }
      return Files.isDirectory(nearest) && Files.isWritable(nearest)
          ? List.of()
          : List.of(Concern.fault(Pipeline.unwritable(nearest.toString())));
    }
    try {
      return KafkaCheckup.of(pipeline.cluster(), settings).stream()
          .map(flaw -> new Concern(flaw.fault(), flaw.text(), flaw.commands()))
          .toList();
    } catch (SettingsException | KafkaException e) {
      return List.of(Concern.of(e));
    }
  }

  private void checkRegistries(Settings settings) {
    Stream.concat(
            Stream.of(settings.kafka().registry()),
            settings.topics().stream().map(TopicSettings::registry))
        .filter(Objects::nonNull)
        .distinct()
        .forEach(
            registry -> print("Schema registry at " + registry.url(), checkRegistry(registry)));
  }

  private static List<Concern> checkRegistry(TopicSettings.Registry registry) {
    try {
      new SchemaRegistry(registry.url(), registry.user(), registry.password()).check();
      return List.of();
    } catch (RegistryException e) {
      String fix = e.refused() ? "" : ". Check its address, and that it is up.";
      return List.of(Concern.fault("Firn cannot read Avro, because " + e.getMessage() + fix));
    }
  }

  private static List<Concern> checkSnowflake(Pipeline pipeline, List<PlannedTable> tables)
      throws InterruptedException {
    try {
      return new SnowflakeCheckup(pipeline.settings(), pipeline.snowflake().account())
          .run(tables, InstantSource.system());
    } catch (SettingsException e) {
      return List.of(Concern.of(e));
    } catch (SQLException e) {
      return List.of(Concern.fault(pipeline.snowflake().explain(e)));
    }
  }

  private void print(String heading, List<Concern> concerns) {
    println(heading + (concerns.isEmpty() ? ": ok" : ":"));
    for (Concern concern : concerns) {
      faults += concern.fault() ? 1 : 0;
      warnings += concern.fault() ? 0 : 1;
      String label = concern.fault() ? "  FAULT    " : "  WARNING  ";
      println(label + Columns.printable(concern.text().replace('\n', ' ')));
      concern.steps().forEach(step -> println("      " + Columns.printable(step)));
    }
    out().println();
  }
}
