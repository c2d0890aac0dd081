package dev.firn.apply.plan;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.ListPartitions;
import dev.firn.change.TableId;
import dev.firn.snowflake.sql.SnowflakeSession.RowHandler;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogProbe;
import dev.firn.warehouse.merge.ChangeLogProbe.Finding;
import dev.firn.warehouse.merge.ChangeLogRange;
import dev.firn.warehouse.merge.KeyStatistics;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Asks about many change logs in few requests, each group's on the session that will merge it. */
record ChangeLogCounter(ApplySessionPool sessions, TargetResolver resolver) {
  private static final int TABLES_PER_QUERY = 100;

  /** A part of a query, which has one row that starts with the label. */
  private record Subquery(TableId table, IntFunction<String> sql, RowHandler reader) {}

  /** A range of one table's change log. */
  record TableRange(TableId table, ChangeLogRange range) {}

  /** A range that should be empty is not asked about. A table whose log cannot be read is held. */
  Map<TableRange, Finding> count(TableAttempts attempts, Map<TableId, ApplyWindow> wanted)
      throws SQLException {
    Round round = attempts.round();
    Map<TableRange, Finding> found = new ConcurrentHashMap<>();
    List<Subquery> parts = new ArrayList<>();
    for (var table : wanted.entrySet()) {
      TableId id = table.getKey();
      for (ChangeLogRange range : table.getValue().ranges()) {
        TableRange key = new TableRange(id, range);
        if (range.records() == 0) {
          found.put(key, new Finding(range, KeyStatistics.UNKNOWN, false));
        } else {
          ChangeLogProbe probe = probe(round.plans().get(id), resolver.log(id), range);
          parts.add(new Subquery(id, probe::sql, row -> found.put(key, probe.read(row))));
        }
      }
    }
    for (Subquery part : queryAll(parts)) {
      ApplySession session = sessions.session(resolver.group(part.table));
      attempts.run(
          requireNonNull(round.checkpoint().tables().get(part.table)),
          () -> {
            // A log that was dropped is an empty one, and a rewind fills it again.
            session.execute(resolver.log(part.table).createTable());
            query(session, List.of(part));
          });
    }
    for (var entry : found.entrySet()) {
      TableId id = entry.getKey().table();
      if (entry.getValue().hasBulkChanges()) {
        ApplySession session = sessions.session(resolver.group(id));
        attempts.run(
            requireNonNull(round.checkpoint().tables().get(id)),
            () -> entry.setValue(entry.getValue().withBulkChanges(resolver.log(id), session)));
      }
    }
    return found;
  }

  /** Ranges of keys are for a table that keeps its layout. */
  private ChangeLogProbe probe(@Nullable MergePlan plan, ChangeLog log, ChangeLogRange range) {
    return plan == null || !plan.keepsLayout()
        ? new ChangeLogProbe(log, range, List.of(), null)
        : ChangeLogProbe.bounding(
            log, range, plan.evolution().merged(), resolver.rule(plan.id()).storage().pruneBy());
  }

  /**
   * Finds the plans that only add keys, and so need no MERGE. That the source created a key is not
   * proof: its delete may have been filtered out or set aside.
   */
  Round findInserts(Round round) throws SQLException {
    List<Subquery> parts = new ArrayList<>();
    Map<TableId, MergePlan> inserts = new ConcurrentHashMap<>();
    for (MergePlan plan : round.plans().values()) {
      ApplyWindow window = plan.window();
      if (plan.keepsLayout() && window.keys().created()) {
        ChangeLog log = resolver.log(plan.id());
        TableLayout layout = plan.evolution().merged();
        RowHandler reader =
            row -> {
              if (row.getLong(2) == 0) {
                inserts.put(plan.id(), plan.with(window.with(window.keys().foundUnmatched())));
              }
            };
        IntFunction<String> sql = label -> ChangeLogProbe.matches(log, layout, window, label);
        parts.add(new Subquery(plan.id(), sql, reader));
      }
    }
    // Where the query fails, so does the MERGE, which knows whose fault it is.
    queryAll(parts);
    return round.withPlans(inserts);
  }

  /** Returns the parts of the queries that failed. A table's parts run on one thread. */
  private List<Subquery> queryAll(List<Subquery> parts) throws SQLException {
    List<List<Subquery>> queries =
        parts.stream().collect(Collectors.groupingBy(this::sessionIndex)).values().stream()
            .flatMap(share -> ListPartitions.of(share, TABLES_PER_QUERY).stream())
            .toList();
    List<Subquery> failed = Collections.synchronizedList(new ArrayList<>());
    sessions.run(
        queries,
        query -> sessionIndex(query.get(0)),
        (session, query) -> {
          try {
            query(session, query);
          } catch (SQLException e) {
            StatementFailures.rethrowUnlessOfStatement(e);
            failed.addAll(query);
          }
        });
    return failed;
  }

  private int sessionIndex(Subquery part) {
    return sessions.indexOf(resolver.group(part.table));
  }

  private static void query(ApplySession session, List<Subquery> query) throws SQLException {
    session.forEachRow(
        IntStream.range(0, query.size())
            .mapToObj(i -> query.get(i).sql.apply(i))
            .collect(Collectors.joining("\nUNION ALL\n")),
        row -> query.get(row.getInt(1)).reader.accept(row));
  }
}
