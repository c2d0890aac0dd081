package dev.firn.verify;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.ReplicaInspector;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.verify.TableFinding.Result;
import dev.firn.warehouse.policy.PolicyProbe;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Verifies one table, also while it is being written to. A row may differ if Kafka has a change to
 * it after the warehouse's watermark, once capture has caught up with the end of the comparison.
 * Any other difference is real.
 */
final class TableVerification {

  /** What all of a source's checks share. */
  record SharedContext(
      ReplicaInspector source,
      TransformedSourceInspector inspector,
      SnowflakeSession session,
      SourceBuffer buffer,
      CaptureRequests requests,
      VerifyLevel level,
      boolean live,
      @Nullable String where,
      int readers,
      Duration timeout) {}

  private static final int ATTEMPTS = 3;
  private static final String BEHIND =
      "It is loading, or the pipeline is behind. Verify with --wait and a longer time.";

  private final SharedContext context;
  private final TableRule rule;
  private final TableId id;
  private @Nullable SourceTable table;

  /** Which rows the last comparison under a condition took in; null if there were too many. */
  private @Nullable String extent;

  TableVerification(SharedContext context, SourceTable table, TableRule rule) {
    this.context = context;
    this.rule = rule;
    this.id = table.id();
    this.table = table;
  }

  VerifyOutcome run() throws SQLException, IOException, InterruptedException {
    int attempt = 1;
    int gaveWay = 0;
    while (table != null) {
      try {
        VerifyOutcome outcome = attempt(table, attempt == ATTEMPTS);
        if (outcome != null) {
          return outcome;
        }
        attempt++;
      } catch (SourceException e) {
        if (e.kind() == SourceException.Kind.REPLICA_BEHIND) {
          return unfinished(e.getMessage() + " Verify with --wait and a longer time.");
        } else if (e.kind() != SourceException.Kind.GAVE_WAY) {
          throw e;
        } else if (!LockWaiterWatch.mayRetry(e, ++gaveWay)) {
          return unfinished(
              context.source().hasReplica()
                  ? "Each comparison was ended early. " + e.getMessage()
                  : "Each comparison gave way to a session that needed to lock the table. Verify it when no migration is running.");
        }
      }
      table = context.inspector().table(id).orElse(null);
    }
    return VerifyOutcome.of(id, Result.SKIPPED, "It was dropped meanwhile.");
  }

  /** Null where the table has moved in a way that calls for comparing it again. */
  private @Nullable VerifyOutcome attempt(SourceTable present, boolean isLastAttempt)
      throws SQLException, IOException, InterruptedException {
    ComparisonBaseline start =
        context.live()
            ? ComparisonBaseline.ofLiveView(present, rule, context.buffer(), context.inspector())
            : ComparisonBaseline.read(present, rule, context.buffer(), context.inspector());
    // Only changes after the baseline excuse a difference, so a replica must have all before it.
    context.source().refresh(context.timeout());
    ComparedTable compared = start.compared();
    if (compared == null) {
      return retryOrReportDifferent(start, start.obstacle(), isLastAttempt);
    }
    if (start.opaque().rows() || compared.columns().isEmpty()) {
      return VerifyOutcome.of(
          id,
          Result.SKIPPED,
          "No column could be compared: steps that verify cannot repeat decide %s."
              .formatted(start.opaque().rows() ? "which rows it has" : "all of its values"));
    }
    if (context.where() != null && !compared.hasPlainKey()) {
      return unfinished(
          "It has no key to find rows by, or a hashed one and no routes are given. Leave --where out.");
    }
    VerifyOutcome outcome = compare(compared, start, isLastAttempt);
    if (outcome != null && extent != null) {
      String note = outcome.finding().note();
      outcome = outcome.noting(note == null ? extent : note + " " + extent);
    }
    return outcome == null ? null : outcome.omitting(start.opaque().columns());
  }

  private @Nullable VerifyOutcome compare(
      ComparedTable compared, ComparisonBaseline start, boolean isLastAttempt)
      throws SQLException, IOException, InterruptedException {
    try (TableComparison comparison =
        new TableComparison(
            compared, context.inspector(), new TargetTableReader(context.session(), compared))) {
      String failure = compare(comparison, compared);
      // Afterwards, so that a policy which came during the comparison counts too.
      Optional<String> hidden = PolicyProbe.obstacle(stored(compared), 0, context.session());
      if (hidden.isPresent()) {
        return unfinished(hidden.get());
      }
      if (failure != null) {
        return retryOrReportDifferent(start, failure, isLastAttempt);
      }
      if (context.where() != null && extent == null) {
        return unfinished("More than 100,000 rows match. Narrow --where, or leave it out.");
      }
      VerifyOutcome outcome = comparison.outcome();
      return !outcome.differs() || !isMoving(start)
          ? withStallNote(outcome, start)
          : discountPendingChanges(comparison, start, isLastAttempt);
    }
  }

  /** The table that has the rows, also where they are read through its live view. */
  private QualifiedName stored(ComparedTable compared) {
    AppliedTable applied =
        context.live()
            ? context.buffer().controlTopic().get(ControlEntry.APPLIED_TABLES, id.key())
            : null;
    return applied == null ? compared.target() : QualifiedName.of(applied.target());
  }

  /** Returns what kept it from reading either end, where a schema change can have. */
  private @Nullable String compare(TableComparison comparison, ComparedTable compared)
      throws SQLException, IOException, InterruptedException {
    try {
      String where = context.where();
      if (where != null) {
        boolean oneWay = context.inspector().hasOneWayKey(id);
        extent = comparison.compareWhere(where, oneWay ? null : keys -> lookUp(compared, keys));
        return null;
      }
      // A sample is looked up by the source's keys, which steps may have changed.
      boolean sampled = context.level() == VerifyLevel.SAMPLE && !context.inspector().hasSteps(id);
      if (context.level() != VerifyLevel.COUNT && !sampled) {
        comparison.compareCells(context.readers());
      } else {
        comparison.compareCounts();
      }
      if (sampled) {
        comparison.compareSample(() -> context.source().reader(requireNonNull(table)));
      }
      return null;
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.TABLE_CHANGED) {
        throw e;
      }
      return e.getMessage() + ".";
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      return "Its warehouse table cannot be read: "
          + String.valueOf(e.getMessage()).replace('\n', ' ');
    }
  }

  private List<Map<String, @Nullable Object>> lookUp(
      ComparedTable compared, List<Map<String, @Nullable Object>> keys) {
    try (TableReader reader =
        context.source().reader(context.inspector().inputOf(compared.source()))) {
      return context.inspector().readByKey(reader, compared.source(), keys);
    }
  }

  private @Nullable VerifyOutcome retryOrReportDifferent(
      ComparisonBaseline start, String why, boolean isLastAttempt) throws InterruptedException {
    if (isLastAttempt || !isMoving(start)) {
      return withStallNote(VerifyOutcome.of(id, Result.DIFFERENT, why), start);
    }
    Optional<Checkpoint> reached = context.requests().catchUp(List.of(id), keepWaiting());
    return reached.isPresent() && context.requests().awaitApplied(reached.get(), keepWaiting())
        ? null
        : unfinished(BEHIND);
  }

  private @Nullable VerifyOutcome discountPendingChanges(
      TableComparison comparison, ComparisonBaseline start, boolean isLastAttempt)
      throws IOException, InterruptedException {
    Checkpoint reached = context.requests().catchUp(List.of(id), keepWaiting()).orElse(null);
    if (reached == null) {
      return context.requests().isCaptureUp()
          ? unfinished(BEHIND)
          : withStallNote(comparison.outcome(), start);
    }
    TableState state = requireNonNull(reached.tables().get(id));
    // Rows that a snapshot sweeps or a truncation removes have no records of their own.
    boolean wasRewritten =
        state.phase() == CapturePhase.LOADING
            || state.phase() == CapturePhase.GONE
            || state.schemaVersion() > start.watermark()
            || state.partialReads().running() != null
            || state.lastReadEnd() > start.watermark();
    if (!wasRewritten) {
      new ChangeTopicScan(context.buffer(), state).after(start.watermark(), comparison::addPending);
    }
    // Steps may have touched a column for the first time since the comparison began.
    if (!wasRewritten
        && !comparison.hasPendingTruncation()
        && start.isStillComparable(context.inspector().opaque(id))) {
      return comparison.outcome();
    }
    if (isLastAttempt) {
      return unfinished(
          "It was resynced or truncated during each of three comparisons. Verify it while nothing writes to it.");
    }
    return context.requests().awaitApplied(reached, keepWaiting()) ? null : unfinished(BEHIND);
  }

  private boolean isMoving(ComparisonBaseline start) {
    return start.held() == null && context.requests().isCaptureUp();
  }

  private VerifyOutcome withStallNote(VerifyOutcome outcome, ComparisonBaseline start) {
    String why;
    if (start.held() != null) {
      why = "It is held: " + start.held();
    } else if (outcome.differs() && !context.requests().isCaptureUp()) {
      why = "Capture is not running, so recent changes count as differences.";
    } else {
      return outcome;
    }
    String note = outcome.finding().note();
    return outcome.noting(note == null ? why : note + " " + why);
  }

  private VerifyOutcome unfinished(String why) {
    return VerifyOutcome.of(id, Result.UNFINISHED, why);
  }

  private BooleanSupplier keepWaiting() {
    Instant deadline = Instant.now().plus(context.timeout());
    return () -> Instant.now().isBefore(deadline) && context.requests().isCaptureUp();
  }
}
