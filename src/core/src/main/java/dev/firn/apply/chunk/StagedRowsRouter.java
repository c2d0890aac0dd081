package dev.firn.apply.chunk;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.StagingTable;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.VarcharDecimals;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.StagedRows;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Readies the rows of a table's chunks for a round. Where they can be the first rows of an empty
 * table, they stay in the staging table for that. Any others move to the change log, where they are
 * applied like all records.
 */
public record StagedRowsRouter(CaptureState capture, ChunkCopier copier, TargetResolver resolver) {
  private record Counted(long schemaVersion, long rows, long overflows, long approximations) {}

  /**
   * Once the loaders have landed the checkpoint.
   *
   * @param plan null to have all rows in the change log
   * @return the rows that are not there
   */
  public Optional<StagedRows> route(
      ApplySession session, Checkpoint newest, TableState table, @Nullable MergePlan plan)
      throws SQLException {
    Checkpoint checkpoint = newest.of(table);
    copier.copy(session, table);
    StagingTable staging = resolver.stagingTable(table.table());
    List<String> columns = TableColumn.names(staging.name().describe(session));
    if (columns.isEmpty()) {
      return Optional.empty();
    }
    TableSnapshot snapshot = plan == null ? null : plan.window().sweep();
    if (plan == null || snapshot == null || !takesRowsDirectly(session, plan, snapshot, staging)) {
      moveToLog(session, table.table(), 0, checkpoint.seq());
      return Optional.empty();
    }
    if (table.chunks().seq() > snapshot.endSeq()) {
      // The next snapshot has begun. Its rows are no repeats: its sweep spares only what they
      // touch.
      moveToLog(session, table.table(), snapshot.endSeq(), checkpoint.seq());
    }
    List<Counted> counted = count(session, staging, snapshot.startSeq(), checkpoint.seq());
    long approximations = sum(counted, Counted::approximations);
    return Optional.of(
        new StagedRows(
            staging,
            columns,
            sum(counted, Counted::rows),
            sum(counted, Counted::overflows) - approximations,
            approximations));
  }

  private static boolean takesRowsDirectly(
      ApplySession session, MergePlan plan, TableSnapshot snapshot, StagingTable staging)
      throws SQLException {
    ApplyWindow window = plan.window();
    TableLayout layout = plan.evolution().merged();
    return window.past() == null
        && snapshot.startSeq() == window.changes().after()
        && plan.evolution().prepared().key().sameAs(layout.key())
        // Only a key that the source enforces is spelt alike whenever it is equal.
        && (layout.key().wholeRow() || !layout.key().nullable())
        && layout.slots().stream().noneMatch(VarcharDecimals::isOne)
        && (window.intoEmpty() || isEmpty(session, layout))
        && !TablePolicies.onTable(staging.name(), session).exist();
  }

  /** A policy that hides rows stops the transaction. */
  private static boolean isEmpty(ApplySession session, TableLayout layout) throws SQLException {
    String rows =
        "SELECT COUNT(*) FROM %s WHERE %s"
            .formatted(layout.target().sql(), layout.inShard("", "TRUE"));
    return session.queryOne(rows, row -> row.getLong(1)) == 0;
  }

  private void moveToLog(ApplySession session, TableId table, long after, long through)
      throws SQLException {
    StagingTable staging = resolver.stagingTable(table);
    ChangeLog log = resolver.log(table);
    List<String> statements = new ArrayList<>();
    for (Counted some : count(session, staging, after, through)) {
      capture
          .schema(table, some.schemaVersion)
          .ifPresent(
              schema ->
                  statements.add(
                      staging.insertInto(log, schema, after, through, some.overflows > 0)));
    }
    statements.add(staging.delete(after, through));
    session.execute(log.createTable());
    session.executeGuarded(staging.name(), 0, statements);
  }

  private static List<Counted> count(
      ApplySession session, StagingTable staging, long after, long through) throws SQLException {
    return session.query(
        staging.count(after, through),
        row -> new Counted(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4)));
  }

  private static long sum(List<Counted> counted, ToLongFunction<Counted> part) {
    return counted.stream().mapToLong(part).sum();
  }
}
