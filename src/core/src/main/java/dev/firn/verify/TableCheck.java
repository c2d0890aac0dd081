package dev.firn.verify;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.ChangeScan;
import dev.firn.buffer.SourceBuffer;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.TableRule;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.Source;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.verify.Finding.Result;
import dev.firn.warehouse.PolicyProbe;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Verifies one table, also while it is being written to. A row may differ if Kafka has a change to
 * it after the warehouse's watermark, once capture has caught up with the end of the comparison.
 * Any other difference is real.
 */
final class TableCheck {

  /** What all of a source's checks share. */
  record Means(
      Source source,
      SteppedInspector inspector,
      SnowflakeSession session,
      SourceBuffer buffer,
      CaptureOrders orders,
      Level level,
      Duration patience) {}

  private static final int ATTEMPTS = 3;

  private final Means means;
  private final TableRule rule;
  private final TableId id;
  private @Nullable SourceTable table;

  TableCheck(Means means, SourceTable table, TableRule rule) {
    this.means = means;
    this.rule = rule;
    this.id = table.id();
    this.table = table;
  }

  Outcome run() throws SQLException, IOException, InterruptedException {
    int attempt = 1;
    int gaveWay = 0;
    while (table != null) {
      try {
        Outcome outcome = attempt(table, attempt == ATTEMPTS);
        if (outcome != null) {
          return outcome;
        }
        attempt++;
      } catch (SourceException e) {
        if (e.kind() != SourceException.Kind.GAVE_WAY) {
          throw e;
        } else if (!LockWaiterWatch.mayRetry(e, ++gaveWay)) {
          return Outcome.of(
              id,
              Result.UNFINISHED,
              "Each comparison gave way to a session that needed to lock the table. Verify it when no migration is running.");
        }
      }
      table = means.inspector().table(id).orElse(null);
    }
    return Outcome.of(id, Result.SKIPPED, "It was dropped meanwhile.");
  }

  /** Null where the table has moved in a way that calls for comparing it again. */
  private @Nullable Outcome attempt(SourceTable present, boolean last)
      throws SQLException, IOException, InterruptedException {
    Standing standing = Standing.read(present, rule, means.buffer(), means.inspector());
    Copy copy = standing.copy();
    if (copy == null) {
      return unlike(standing, standing.obstacle(), last);
    }
    if (standing.opaque().rows() || copy.columns().isEmpty()) {
      return Outcome.of(
          id,
          Result.SKIPPED,
          "No column could be compared: steps that verify cannot repeat decide %s."
              .formatted(standing.opaque().rows() ? "which rows it has" : "all of its values"));
    }
    Outcome outcome = compare(copy, standing, last);
    return outcome == null ? null : outcome.omitting(standing.opaque().columns());
  }

  private @Nullable Outcome compare(Copy copy, Standing standing, boolean last)
      throws SQLException, IOException, InterruptedException {
    try (Comparison comparison =
        new Comparison(copy, means.inspector(), new Warehouse(means.session(), copy))) {
      String failure = compare(comparison);
      // Afterwards, so that a policy which came during the comparison counts too.
      Optional<String> hidden = PolicyProbe.obstacle(copy.target(), 0, means.session());
      if (hidden.isPresent()) {
        return Outcome.of(id, Result.UNFINISHED, hidden.get());
      }
      if (failure != null) {
        return unlike(standing, failure, last);
      }
      Outcome outcome = comparison.outcome();
      return !outcome.differs() || !isMoving(standing)
          ? noted(outcome, standing)
          : excuse(comparison, standing, last);
    }
  }

  /** Returns what kept it from reading either end, where a schema change can have. */
  private @Nullable String compare(Comparison comparison) throws SQLException, IOException {
    try {
      // A sample is looked up by the source's keys, which steps may have changed.
      boolean sampled = means.level() == Level.SAMPLE && !means.inspector().hasSteps(id);
      if (means.level() != Level.COUNT && !sampled) {
        comparison.compareCells();
      } else {
        comparison.compareCounts();
      }
      if (sampled) {
        comparison.compareSample(means.source()::reader);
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

  private @Nullable Outcome unlike(Standing standing, String why, boolean last)
      throws InterruptedException {
    if (last || !isMoving(standing)) {
      return noted(Outcome.of(id, Result.DIFFERENT, why), standing);
    }
    Optional<Checkpoint> reached = means.orders().catchUp(List.of(id), patience());
    return reached.isPresent() && means.orders().awaitApplied(reached.get(), patience())
        ? null
        : behind();
  }

  private @Nullable Outcome excuse(Comparison comparison, Standing standing, boolean last)
      throws IOException, InterruptedException {
    Checkpoint reached = means.orders().catchUp(List.of(id), patience()).orElse(null);
    if (reached == null) {
      return means.orders().isCaptureUp() ? behind() : noted(comparison.outcome(), standing);
    }
    TableState state = requireNonNull(reached.tables().get(id));
    Snapshot baseline = state.baseline();
    // Rows that a snapshot sweeps or a truncation removes have no records of their own.
    boolean wholesale =
        state.phase() == Phase.LOADING
            || state.phase() == Phase.GONE
            || state.schemaVersion() > standing.watermark()
            || (baseline != null && baseline.endSeq() > standing.watermark());
    if (!wholesale) {
      new ChangeScan(means.buffer(), state).after(standing.watermark(), comparison::addPending);
    }
    // Steps may have touched a column for the first time since the comparison began.
    if (!wholesale
        && !comparison.hasPendingTruncation()
        && standing.copyStillHolds(means.inspector().opaque(id))) {
      return comparison.outcome();
    }
    if (last) {
      return Outcome.of(
          id,
          Result.UNFINISHED,
          "It was read again or truncated during each of three comparisons. Verify it while nothing writes to it.");
    }
    return means.orders().awaitApplied(reached, patience()) ? null : behind();
  }

  private boolean isMoving(Standing standing) {
    return standing.held() == null && means.orders().isCaptureUp();
  }

  private Outcome noted(Outcome outcome, Standing standing) {
    String why;
    if (standing.held() != null) {
      why = "It is held: " + standing.held();
    } else if (outcome.differs() && !means.orders().isCaptureUp()) {
      why = "Capture is not running, so recent changes count as differences.";
    } else {
      return outcome;
    }
    String note = outcome.finding().note();
    return outcome.noting(note == null ? why : note + " " + why);
  }

  private Outcome behind() {
    return Outcome.of(
        id,
        Result.UNFINISHED,
        "It is loading, or the pipeline is behind. Verify with --wait and a longer time.");
  }

  private BooleanSupplier patience() {
    Instant deadline = Instant.now().plus(means.patience());
    return () -> Instant.now().isBefore(deadline) && means.orders().isCaptureUp();
  }
}
