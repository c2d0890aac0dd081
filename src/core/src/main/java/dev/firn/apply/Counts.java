package dev.firn.apply;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Batches;
import dev.firn.change.TableId;
import dev.firn.snowflake.SnowflakeSession.RowHandler;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Probe;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Window;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks about many change logs in few requests, each group's on the session that will merge it. */
record Counts(Lanes lanes, Destinations destinations) {
  private static final int TABLES_PER_QUERY = 100;

  /** A part of a query, which has one row that starts with the label. */
  private record Part(TableId table, IntFunction<String> sql, RowHandler reader) {}

  /** Returns the windows with what their logs have. A table whose log cannot be read is held. */
  Map<TableId, Window> count(TableAttempts attempts, Map<TableId, Window> wanted)
      throws SQLException {
    Round round = attempts.round();
    Map<TableId, Window> found = new ConcurrentHashMap<>(wanted);
    List<Part> parts = new ArrayList<>();
    wanted.forEach(
        (id, window) -> {
          // A span that should be empty is not asked about.
          if (window.past() != null && window.past().records() != 0) {
            Probe probe = probe(round, id, window.past());
            parts.add(
                new Part(
                    id,
                    probe::sql,
                    row ->
                        found.put(id, withPast(requireNonNull(found.get(id)), probe.read(row)))));
          }
          if (window.changes().records() != 0) {
            Probe probe = probe(round, id, window.changes());
            parts.add(
                new Part(
                    id,
                    probe::sql,
                    row ->
                        found.put(
                            id, withChanges(requireNonNull(found.get(id)), probe.read(row)))));
          }
        });
    for (Part part : ask(parts)) {
      Session session = lanes.session(destinations.group(part.table));
      attempts.run(
          requireNonNull(round.checkpoint().tables().get(part.table)),
          () -> {
            // A log that was dropped is an empty one, and a rewind fills it again.
            session.execute(destinations.log(part.table).createTable());
            query(session, List.of(part));
          });
    }
    return found;
  }

  private static Window withPast(Window window, Probe.Finding past) {
    return new Window(
        past.span(), window.changes(), window.sweep(), window.intoEmpty(), window.keys());
  }

  private static Window withChanges(Window window, Probe.Finding changes) {
    return new Window(
        window.past(), changes.span(), window.sweep(), window.intoEmpty(), changes.keys());
  }

  /** Ranges are for a table whose shape stays as it is. */
  private Probe probe(Round round, TableId table, Span span) {
    Probe probe = new Probe(destinations.log(table), span);
    Plan plan = round.plans().get(table);
    return plan == null || !plan.isRoutine() ? probe : probe.bounding(plan.evolution().merged());
  }

  /**
   * Finds the plans that only add keys, and so need no MERGE. That the source created a key is not
   * proof: its delete may have been filtered out or set aside.
   */
  Round findInserts(Round round) throws SQLException {
    List<Part> parts = new ArrayList<>();
    Map<TableId, Plan> inserts = new ConcurrentHashMap<>();
    for (Plan plan : round.plans().values()) {
      Window window = plan.window();
      if (plan.isRoutine() && window.keys().created()) {
        ChangeLog log = destinations.log(plan.id());
        RowHandler reader =
            row -> {
              if (row.getLong(2) == 0) {
                inserts.put(plan.id(), plan.with(window.with(window.keys().foundUnmatched())));
              }
            };
        parts.add(
            new Part(
                plan.id(),
                label -> Probe.matches(log, plan.evolution().merged(), window, label),
                reader));
      }
    }
    // Where the query fails, so does the MERGE, which knows whose fault it is.
    ask(parts);
    return round.withPlans(inserts);
  }

  /** Returns the parts of the queries that failed. A table's parts run on one thread. */
  private List<Part> ask(List<Part> parts) throws SQLException {
    List<List<Part>> queries =
        parts.stream().collect(Collectors.groupingBy(this::lane)).values().stream()
            .flatMap(share -> Batches.of(share, TABLES_PER_QUERY).stream())
            .toList();
    List<Part> failed = Collections.synchronizedList(new ArrayList<>());
    lanes.run(
        queries,
        query -> lane(query.get(0)),
        (session, query) -> {
          try {
            query(session, query);
          } catch (SQLException e) {
            Failures.rethrowUnlessOfStatement(e);
            failed.addAll(query);
          }
        });
    return failed;
  }

  private int lane(Part part) {
    return lanes.of(destinations.group(part.table));
  }

  private static void query(Session session, List<Part> query) throws SQLException {
    session.forEachRow(
        IntStream.range(0, query.size())
            .mapToObj(i -> query.get(i).sql.apply(i))
            .collect(Collectors.joining("\nUNION ALL\n")),
        row -> query.get(row.getInt(1)).reader.accept(row));
  }
}
