package dev.firn.cli.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.config.TypedColumn;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingsException;
import dev.firn.doctor.TrialSource;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEngine;
import dev.firn.status.PipelineStage;
import dev.firn.status.SourceStatus;
import dev.firn.status.StageStatus;
import dev.firn.status.TableStatus;
import dev.firn.status.cost.DedicatedWarehouse;
import dev.firn.verify.ApplyWaiter;
import dev.firn.verify.CaptureRequests;
import dev.firn.verify.TableFinding;
import dev.firn.verify.Verifier;
import dev.firn.verify.VerifyLevel;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.AsyncProof;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.StagingTable;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Runs made-up tables through the real routes into a scratch schema, so that Snowflake gets the
 * very statements and calls that the settings will use. It has a broker of its own.
 */
final class TrialRun {
  private static final Duration STEP_LIMIT = Duration.ofMinutes(10);
  private static final long WATCH_MILLIS = 200;

  private final Pipeline real;
  private final TrialTopics topics;
  private final TrialStorage storage;
  private final boolean inChunks;
  private final String name = "firn_doctor_" + UUID.randomUUID().toString().substring(0, 8);

  /** One for each mode, and named after it. */
  private final Set<String> tables = new TreeSet<>();

  TrialRun(Pipeline real, Set<TableMode> modes, boolean inChunks, TrialStorage storage) {
    this.storage = storage;
    this.inChunks = inChunks;
    this.real = real;
    this.topics = new TrialTopics(real.settings());
    for (TableMode mode : modes.isEmpty() ? Set.of(TableMode.REPLICA) : modes) {
      tables.add(mode.name().toLowerCase(Locale.ROOT));
    }
  }

  String schema() {
    return ChangeLog.schemaOf(name);
  }

  List<CheckupFinding> run() throws IOException, InterruptedException {
    List<CheckupFinding> findings = new ArrayList<>();
    Path dir = Files.createTempDirectory("firn-doctor");
    TrialSource source = new TrialSource(tables);
    try (Pipeline pipeline = new Pipeline(settings(dir)).withSource(source)) {
      topics.create(pipeline);
      try (PipelineRunner runner =
          PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class))) {
        watch(pipeline, runner, source)
            .ifPresent(
                problem -> findings.add(CheckupFinding.fault("The trial failed: " + problem)));
      }
      if (findings.isEmpty()) {
        findings.addAll(TrialStorage.refusals(pipeline.buffer(TrialSource.NAME).controlTopic()));
        storage.makeTransient(real, mergedTable()).ifPresent(findings::add);
        sendLargestBlock().ifPresent(findings::add);
        checkStaging().ifPresent(findings::add);
        proveAsync().ifPresent(findings::add);
        suspend().ifPresent(findings::add);
      }
    } finally {
      dropSchema(findings);
      Utils.delete(dir.toFile());
    }
    return findings;
  }

  private QualifiedName mergedTable() {
    String mode = tables.stream().filter(table -> !table.equals("log")).findFirst().orElse("log");
    return new QualifiedName(
        real.snowflake().account().database(), schema(), mode.toUpperCase(Locale.ROOT));
  }

  /**
   * The loader lands a chunk's rows one by one where it cannot stage it, so the trial passes
   * anyway.
   */
  private Optional<CheckupFinding> checkStaging() {
    if (!inChunks) {
      return Optional.empty();
    }
    ChangeLog log =
        ChangeLog.of(
            name, new TableId(TrialSource.NAME, TrialSource.NAME, tables.iterator().next()));
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      boolean staged =
          !StagingTable.of(log, real.snowflake().account().database())
              .name()
              .describe(session)
              .isEmpty();
      return staged
          ? Optional.empty()
          : Optional.of(
              CheckupFinding.warning(
                  "No file could be put on a stage, so large tables would load row by row, which is slower. The log above has Snowflake's answer. Let this machine reach the STAGE hosts that SYSTEM$ALLOWLIST() lists."));
    } catch (SQLException e) {
      return Optional.of(CheckupFinding.fault(real.snowflake().explain(e)));
    }
  }

  /** The trial's own tables are too few to fill one. */
  private Optional<CheckupFinding> sendLargestBlock() {
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      session.execute(ScriptingBlock.largest().sql(true));
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(
          CheckupFinding.fault(
              "The trial failed: Snowflake refused the largest block that Firn sends (%s). Please report this."
                  .formatted(SnowflakeFault.quote(e))));
    }
  }

  private Optional<CheckupFinding> proveAsync() {
    // Only merged tables have watermarks, and so the table that the proof writes to.
    if (!real.settings().apply().mayUseAsync() || tables.equals(Set.of("log"))) {
      return Optional.empty();
    }
    QualifiedName state =
        new QualifiedName(real.snowflake().account().database(), schema(), ApplyStateTable.NAME);
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      return new AsyncProof(state)
          .obstacle(session)
          .map(
              why ->
                  CheckupFinding.warning(
                      "MERGEs will run one after another, since %s. Split a source of many busy tables into groups, and set apply.async = false."
                          .formatted(why)));
    } catch (SQLException e) {
      return Optional.of(CheckupFinding.fault(real.snowflake().explain(e)));
    }
  }

  private Optional<CheckupFinding> suspend() {
    if (!real.settings().snowflake().suspends()) {
      return Optional.empty();
    }
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      DedicatedWarehouse warehouse =
          new DedicatedWarehouse(session, requireNonNull(real.snowflake().account().warehouse()));
      if (warehouse.otherUsers().isEmpty()) {
        warehouse.suspendIfIdle();
      }
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(CheckupFinding.warning(DedicatedWarehouse.failure(e)));
    }
  }

  private Settings settings(Path dir) {
    Map<String, String> settings = new HashMap<>(real.settings().properties());
    settings.keySet().removeIf(key -> !key.startsWith("snowflake.") && !key.equals("apply.with"));
    settings.replaceAll((key, value) -> value.replace("{{", "\\{{"));
    settings.put("name", name);
    settings.put(SettingKey.APPLY_ASYNC.pattern(), String.valueOf(real.settings().apply().async()));
    settings.put("data.dir", dir.toString());
    settings.put("snowflake.file-interval", "500ms");
    // Files in the user's own stage would outlast the scratch schema.
    settings.remove("snowflake.stage");
    settings.remove(SettingKey.SNOWFLAKE_SUSPEND.pattern());
    // Any engine will do, since made-up tables take the place of its server.
    String scheme = SourceEngine.installed().get(0).schemes().get(0);
    settings.put(
        "source." + TrialSource.NAME + ".url", scheme + "://nobody@nowhere.invalid/nothing");
    settings.put(
        SettingKey.SOURCE_SNAPSHOT_RECORDS.in(TrialSource.NAME), inChunks ? "chunks" : "rows");
    settings.put(SettingKey.SOURCE_SNAPSHOT_CHUNKS_FROM.in(TrialSource.NAME), "0");
    settings.put("snowflake.table-name", name + ".{table}");
    settings.put("apply.log-retention", "0s");
    settings.put("apply.live", Boolean.toString(real.settings().apply().hasLiveViews()));
    settings.put("apply.live-name", "{table}_LIVE");
    for (String table : tables) {
      settings.put("table." + table + ".match", "*." + table);
      settings.put("table." + table + ".mode", table);
    }
    topics.addSettings(settings, name);
    storage.addSettings(settings);
    TypedColumn.KEYS.forEach(
        (type, key) -> {
          if (real.settings().properties().keySet().stream()
              .anyMatch(given -> given.equals(key.in(SettingKey.blockOf(given))))) {
            settings.put("table.types.match", "*");
            settings.put(key.in("types"), TrialSource.columnFor(type));
          }
        });
    return Settings.of(settings);
  }

  /** A stage would try again for ever, so its first problem ends the trial. */
  private Optional<String> watch(Pipeline pipeline, PipelineRunner runner, TrialSource source)
      throws InterruptedException {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try {
      Future<?> script =
          thread.submit(
              () -> {
                runSteps(pipeline, source);
                return null;
              });
      while (!runner.refusal().isDone()) {
        TimeUnit.MILLISECONDS.sleep(WATCH_MILLIS);
        boolean ended = script.isDone();
        Optional<String> problem = problem(pipeline);
        if (problem.isPresent()) {
          return problem;
        } else if (ended) {
          script.get();
          return Optional.empty();
        }
      }
      return Optional.of(String.valueOf(runner.refusal().join().getMessage()));
    } catch (ExecutionException e) {
      return Optional.of(String.valueOf(requireNonNullElse(e.getCause(), e).getMessage()));
    } finally {
      thread.shutdownNow();
      thread.awaitTermination(10, TimeUnit.SECONDS);
    }
  }

  private Optional<String> problem(Pipeline pipeline) {
    return Stream.concat(Stream.of(TrialSource.NAME), topics.blocks().stream())
        .map(source -> SourceStatus.read(pipeline.buffer(source)))
        .flatMap(
            status ->
                Stream.concat(
                    status.stages().stream().map(StageStatus::problem),
                    status.tables().stream()
                        .filter(table -> table.state() == TableStatus.State.HELD)
                        .map(TableStatus::note)))
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** Throws what went wrong, in words for the user. */
  private void runSteps(Pipeline pipeline, TrialSource source) throws Exception {
    try (Verifier verifier = pipeline.verifier(pipeline.settings().source(TrialSource.NAME))) {
      check(verifier, "a first load");
      source.changeRows();
      if (pipeline.settings().apply().hasLiveViews()) {
        checkLiveViews(pipeline);
      }
      // Any other table would only be read again.
      source.changeInBulk(
          table -> inChunks && TargetKind.of(pipeline.settings(), table).isMerged());
      check(verifier, "changes to rows");
      if (inChunks) {
        // The chunks of a table that has rows go through its change log.
        new CaptureRequests(pipeline.buffer(TrialSource.NAME), "firn doctor").snapshot(List.of());
        check(verifier, "a second snapshot");
      }
      source.changeColumns();
      check(verifier, "changes to columns");
      requireInTime(topics.land(pipeline, schema(), STEP_LIMIT), "a topic's records");
    }
  }

  private static void checkLiveViews(Pipeline pipeline) throws Exception {
    try (Verifier verifier = pipeline.verifier(pipeline.settings().source(TrialSource.NAME))) {
      verifier.useLiveViews();
      check(verifier, "changes that only a live view shows");
    }
  }

  private static void check(Verifier verifier, String step) throws Exception {
    ApplyWaiter.Result wait = verifier.awaitApplied(table -> true, STEP_LIMIT);
    requireInTime(wait.inTime(), step);
    for (VerifyLevel level : List.of(VerifyLevel.CELLS, VerifyLevel.SAMPLE)) {
      for (TableFinding finding : verifier.verify(table -> true, level, false, wait)) {
        if (finding.result() != TableFinding.Result.EQUAL
            && finding.result() != TableFinding.Result.SKIPPED) {
          throw new IllegalStateException(
              "After %s, Snowflake does not hold what was sent: %s Please report this."
                  .formatted(step, requireNonNullElse(finding.note(), finding.examples() + ".")));
        }
      }
    }
  }

  private static void requireInTime(boolean inTime, String what) throws TimeoutException {
    if (!inTime) {
      throw new TimeoutException(
          "Snowflake did not show %s within %d minutes.".formatted(what, STEP_LIMIT.toMinutes()));
    }
  }

  private void dropSchema(List<CheckupFinding> findings) {
    String drop =
        "DROP SCHEMA IF EXISTS %s.%s CASCADE"
            .formatted(Sql.name(real.snowflake().account().database()), Sql.name(schema()));
    // An interrupt that has stopped the trial must not leave its schema behind.
    boolean interrupted = Thread.interrupted();
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      session.execute(drop);
    } catch (SQLException | SettingsException e) {
      findings.add(
          CheckupFinding.fault(
              "The trial's schema could not be removed (%s). Run:".formatted(e.getMessage()),
              drop + ";"));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
