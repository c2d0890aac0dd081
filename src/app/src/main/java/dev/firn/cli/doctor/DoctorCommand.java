package dev.firn.cli.doctor;

import static java.util.stream.Collectors.toSet;

import dev.firn.apply.ApplyDryRun;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.cli.text.Colours;
import dev.firn.cli.text.NumberText;
import dev.firn.cli.text.TextTable;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.doctor.BillForecast;
import dev.firn.doctor.ClockSkewCheck;
import dev.firn.doctor.PlannedTable;
import dev.firn.doctor.SnapshotRecordsCheck;
import dev.firn.doctor.SnowflakeCheckup;
import dev.firn.doctor.StoredStateCheck;
import dev.firn.doctor.TargetConflictCheck;
import dev.firn.kafka.KafkaCheckup;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceException;
import dev.firn.source.hosts.HostSurvey;
import dev.firn.source.hosts.MultiHostSource;
import dev.firn.status.cost.DailyBill;
import dev.firn.transform.KnownTable;
import dev.firn.warehouse.layout.TargetNames;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.SnowflakeLogin;
import dev.firn.wiring.TransformOnlyRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description =
        "Checks every connection and prerequisite, and says how to fix each problem. Exits 1 on a fault.",
    footer = "  firn doctor --config setup/firn.properties")
public final class DoctorCommand extends UserRoutesCommand {
  @Option(
      names = "--no-trial",
      description = "Skip the trial load into a scratch schema, which resumes the warehouse.")
  boolean noTrial;

  private final Set<String> printed = new HashSet<>();
  private int faults;
  private int warnings;

  @Override
  public Optional<UserRoutes> userRoutes() {
    return super.userRoutes().filter(UserRoutes::hasRoutes);
  }

  @Override
  public int run(Pipeline pipeline) throws IOException, InterruptedException {
    Settings settings = pipeline.settings();
    List<CheckupResult.SizedTable> found = new ArrayList<>();
    boolean needsSource = settings.topics().isEmpty() && settings.ingests().isEmpty();
    for (SourceSettings source : needsSource ? pipeline.sources() : settings.sources()) {
      SourceEngine.of(source).ifPresent(engine -> found.addAll(check(engine, source, settings)));
    }
    List<PlannedTable> tables = listTables(pipeline, found);
    List<CheckupFinding> conflicts =
        new TargetConflictCheck(settings, pipeline::cluster)
            .among(tables.stream().map(PlannedTable::id).toList());
    if (!conflicts.isEmpty()) {
      print("Raw topics", conflicts);
    }
    List<CheckupFinding> kafka = checkKafka(pipeline);
    print(settings.kafka().toString(), kafka);
    checkRegistries(settings);
    // Ingest alone ends in Kafka.
    if (!settings.sources().isEmpty() || !settings.topics().isEmpty()) {
      List<CheckupFinding> snowflake = checkSnowflake(pipeline, tables);
      print("Snowflake", snowflake);
      if (kafka.stream().noneMatch(CheckupFinding::fault)) {
        checkStoredState(
            pipeline, found, tables, snowflake.stream().noneMatch(CheckupFinding::fault));
      }
      tryOutSnowflake(pipeline, tables, snowflake);
    }
    out()
        .printf(
            "%s, %s.%n",
            NumberText.count(faults, "fault", "faults"),
            NumberText.count(warnings, "warning", "warnings"));
    return faults > 0 ? ExitCodes.FOUND_FAULT : ExitCodes.OK;
  }

  private void checkStoredState(
      Pipeline pipeline,
      List<CheckupResult.SizedTable> found,
      List<PlannedTable> tables,
      boolean hasSnowflake) {
    Settings settings = pipeline.settings();
    for (SourceSettings source : settings.sources()) {
      String name = source.name();
      StoredStateCheck check = new StoredStateCheck(settings, name, tables);
      try {
        if (hasKafka(settings)) {
          try (TransformOnlyRunner steps = new TransformOnlyRunner(pipeline)) {
            check.checkKafka(
                pipeline.buffer(name),
                pipeline.captureContext(source, steps.hooks()),
                found.stream()
                    .map(CheckupResult.SizedTable::definition)
                    .filter(table -> table.id().source().equals(name))
                    .toList());
          }
        }
        if (hasSnowflake) {
          SnowflakeLogin login = pipeline.snowflake();
          try (ApplyDryRun apply =
              new ApplyDryRun(
                  settings, name, login.account().database(), () -> login.connect("doctor"))) {
            check.checkSnowflake(apply);
          }
        }
      } catch (SettingsException | SourceException | KafkaException | UncheckedIOException e) {
        check.findings().add(CheckupFinding.of(e));
      } catch (SQLException e) {
        check.findings().add(CheckupFinding.warning(pipeline.snowflake().explain(e)));
      }
      print(
          "Stored state of " + name,
          check.findings().stream().filter(finding -> !printed.contains(finding.text())).toList());
    }
  }

  /**
   * An embedded broker that has no data yet is not started, since that would fill its directory.
   */
  private static boolean hasKafka(Settings settings) {
    return !settings.kafka().embedded() || Files.isDirectory(settings.dataDir().resolve("kafka"));
  }

  private void tryOutSnowflake(
      Pipeline pipeline, List<PlannedTable> tables, List<CheckupFinding> snowflake)
      throws IOException, InterruptedException {
    if (!tables.isEmpty() && snowflake.stream().noneMatch(CheckupFinding::fault)) {
      printBill(pipeline, tables);
    }
    if (!noTrial && snowflake.stream().noneMatch(CheckupFinding::fault)) {
      TrialRun trial =
          new TrialRun(
              pipeline,
              tables.stream().map(PlannedTable::mode).collect(toSet()),
              tables.stream().anyMatch(table -> table.allowsChunks(pipeline.settings())),
              TrialStorage.of(pipeline.settings(), tables));
      err().println("Trying Firn's statements in the scratch schema " + trial.schema());
      print("Trial of loading, applying and verifying", trial.run());
    }
  }

  private void printBill(Pipeline pipeline, List<PlannedTable> tables) {
    try (SnowflakeSession session = pipeline.snowflake().session("doctor")) {
      String warehouse = Objects.requireNonNull(pipeline.snowflake().account().warehouse());
      DailyBill bill = new BillForecast(pipeline.settings(), tables).in(session, warehouse);
      println("Bill: " + bill.summary());
      println("  " + BillForecast.ASSUMPTION);
      bill.notes().forEach(note -> println("  " + TextTable.printable(note)));
      out().println();
    } catch (SQLException e) {
      print("Bill", List.of(CheckupFinding.warning(pipeline.snowflake().explain(e))));
    }
  }

  private List<CheckupResult.SizedTable> check(
      SourceEngine engine, SourceSettings given, Settings settings) {
    SourceSettings source;
    try {
      source = HostSurvey.primaryOf(engine, given);
    } catch (SourceException e) {
      print("Source " + given.name(), List.of(CheckupFinding.of(e)));
      return List.of();
    }
    CheckupResult checkup = engine.checkup(source, settings.sources());
    List<CheckupFinding> findings = new ArrayList<>(checkup.findings());
    ClockSkewCheck.compare("the server's", checkup.clockAhead(), "lags are shown wrongly")
        .ifPresent(findings::add);
    if (checkup.tables().isEmpty() && findings.stream().noneMatch(CheckupFinding::fault)) {
      findings.add(
          CheckupFinding.warning(
              "source.%s.tables selects no table so far. Its patterns are schema.table."
                  .formatted(source.name())));
    }
    print("Source %s at %s:%d".formatted(source.name(), source.host(), source.port()), findings);
    if (findings.stream().noneMatch(CheckupFinding::fault)) {
      checkReplica(engine, given, checkup.tables());
    }
    return checkup.tables();
  }

  private void checkReplica(
      SourceEngine engine, SourceSettings source, List<CheckupResult.SizedTable> tables) {
    SourceSettings at = source.replica();
    if (at == null) {
      return;
    }
    String title = "Replica of %s at %s".formatted(source.name(), at.address());
    try (ReadReplica replica = MultiHostSource.of(engine, source).replica().orElse(null)) {
      if (replica == null) {
        String promoted =
            "It is the primary now, so scans load the primary. Name another replica in %s.";
        print(title, List.of(CheckupFinding.warning(promoted.formatted(at.key("url")))));
        return;
      }
      print(
          title,
          replica.checkup(tables.stream().map(CheckupResult.SizedTable::definition).toList()));
    } catch (SourceException wrongOption) {
      print(title, List.of(CheckupFinding.of(wrongOption)));
    }
  }

  private List<PlannedTable> listTables(Pipeline pipeline, List<CheckupResult.SizedTable> found) {
    if (found.isEmpty()) {
      return List.of();
    }
    List<CheckupFinding> findings = new ArrayList<>();
    Settings settings = pipeline.settings();
    String database =
        TargetNames.nameOf(settings.properties().getOrDefault("snowflake.database", "?"));
    List<PlannedTable> tables = List.of();
    try (TransformOnlyRunner steps = new TransformOnlyRunner(pipeline)) {
      tables =
          PlannedTable.plan(
              settings, steps.hooks(), database, found, () -> captured(pipeline), findings);
    } catch (SettingsException e) {
      findings.add(CheckupFinding.of(e));
    }
    findings.addAll(SnapshotRecordsCheck.of(settings, tables));
    print("Tables", findings);
    TextTable.print(out(), PlannedTable.HEADINGS, tables.stream().map(PlannedTable::cells));
    out().println();
    return tables;
  }

  /** A rule may name a table that has gone since. Without Kafka's state, none is known to have. */
  private static List<KnownTable> captured(Pipeline pipeline) {
    Settings settings = pipeline.settings();
    if (!hasKafka(settings)) {
      return List.of();
    }
    try {
      return settings.sources().stream().flatMap(pipeline::capturedTables).toList();
    } catch (KafkaException reportedUnderKafka) {
      return List.of();
    }
  }

  private static List<CheckupFinding> checkKafka(Pipeline pipeline) {
    Settings settings = pipeline.settings();
    if (settings.kafka().embedded()) {
      Path nearest = settings.dataDir().toAbsolutePath();
      while (!Files.exists(nearest) && nearest.getParent() != null) {
        nearest = nearest.getParent();
      }
      return Files.isDirectory(nearest) && Files.isWritable(nearest)
          ? List.of()
          : List.of(CheckupFinding.fault(Pipeline.unwritable(nearest.toString())));
    }
    try {
      return KafkaCheckup.of(pipeline.cluster(), settings).stream()
          .map(problem -> new CheckupFinding(problem.fault(), problem.text(), problem.commands()))
          .toList();
    } catch (SettingsException | KafkaException e) {
      return List.of(CheckupFinding.of(e));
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

  private static List<CheckupFinding> checkRegistry(TopicSettings.Registry registry) {
    try {
      new SchemaRegistryClient(registry).check();
      return List.of();
    } catch (SchemaRegistryException e) {
      String fix = e.refused() ? "" : ". Check its address, and that it is up.";
      return List.of(
          CheckupFinding.fault(
              "Firn cannot read Avro, Protobuf or JSON Schema, because " + e.getMessage() + fix));
    }
  }

  private static List<CheckupFinding> checkSnowflake(Pipeline pipeline, List<PlannedTable> tables)
      throws InterruptedException {
    try {
      return new SnowflakeCheckup(pipeline.settings(), pipeline.snowflake().account())
          .run(tables, InstantSource.system());
    } catch (SettingsException e) {
      return List.of(CheckupFinding.of(e));
    } catch (SQLException e) {
      return List.of(CheckupFinding.fault(pipeline.snowflake().explain(e)));
    }
  }

  private void print(String heading, List<CheckupFinding> findings) {
    println(heading + (findings.isEmpty() ? ": " + Colours.state("ok") : ":"));
    for (CheckupFinding finding : findings) {
      printed.add(finding.text());
      faults += finding.fault() ? 1 : 0;
      warnings += finding.fault() ? 0 : 1;
      String label = finding.fault() ? "  FAULT    " : "  WARNING  ";
      println(Colours.state(label) + TextTable.printable(finding.text().replace('\n', ' ')));
      finding.steps().forEach(step -> println("      " + TextTable.printable(step)));
    }
    out().println();
  }
}
