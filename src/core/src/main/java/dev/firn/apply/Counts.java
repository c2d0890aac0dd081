package dev.firn.apply;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Batches;
import dev.firn.change.TableId;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Probe;
import dev.firn.warehouse.Span;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks about many change logs in few requests, each group's on the session that will merge it. */
record Counts(Lanes lanes, Destinations destinations) {
  private static final int TABLES_PER_QUERY = 100;

  /** One span of one table's log. */
  record Question(TableId table, Span span) {}

  /** A part of a query, which has one row that starts with the label. */
  private record Part(Question question, IntFunction<String> sql) {}

  private interface Reader {
    void read(Question question, ResultSet row) throws SQLException;
  }

  /** A table whose log cannot be read is held. */
  Map<Question, Probe.Finding> probe(TableAttempts attempts, List<Question> questions)
      throws SQLException {
    Round round = attempts.round();

    Map<Question, Probe> probes = new HashMap<>();
    questions.forEach(question -> probes.put(question, probe(round, question)));
    Map<Question, Probe.Finding> found = new ConcurrentHashMap<>();
    Reader reader =
        (question, row) -> found.put(question, requireNonNull(probes.get(question)).read(row));
    List<Part> asked =
        questions.stream()
            .map(question -> new Part(question, requireNonNull(probes.get(question))::sql))
            .toList();
    for (Part part : ask(asked, reader)) {
      TableId id = part.question.table;
      Session session = lanes.session(destinations.group(id));
      attempts.run(
          requireNonNull(round.checkpoint().tables().get(id)),
          () -> {
            // A log that was dropped is an empty one, and a rewind fills it again.
            session.execute(destinations.log(id).createTable());
            query(session, List.of(part), reader);
          });
    }
    return found;
  }

  /** Ranges are for a table whose shape stays as it is. */
  private Probe probe(Round round, Question question) {
    Probe probe = new Probe(destinations.log(question.table), question.span);
    Plan plan = round.plans().get(question.table);
    return plan == null || !plan.isRoutine() ? probe : probe.bounding(plan.evolution().merged());
  }

  /**
   * Finds the plans that only add keys, and so need no MERGE. That the source created a key is not
   * proof: its delete may have been filtered out or set aside.
   */
  Round findInserts(Round round) throws SQLException {
    List<Part> asked = new ArrayList<>();
    for (Plan plan : round.plans().values()) {
      if (plan.isRoutine() && plan.window().keys().created()) {
        ChangeLog log = destinations.log(plan.id());
        asked.add(
            new Part(
                new Question(plan.id(), plan.window().changes()),
                label -> Probe.matches(log, plan.evolution().merged(), plan.window(), label)));
      }
    }
    Set<TableId> unmatched = ConcurrentHashMap.newKeySet();
    // Where the query fails, so does the MERGE, which knows whose fault it is.
    ask(
        asked,
        (question, row) -> {
          if (row.getLong(2) == 0) {
            unmatched.add(question.table);
          }
        });
    Map<TableId, Plan> inserts = new HashMap<>();
    for (TableId id : unmatched) {
      Plan plan = requireNonNull(round.plans().get(id));
      inserts.put(id, plan.with(plan.window().with(plan.window().keys().foundUnmatched())));
    }
    return round.withPlans(inserts);
  }

  /** Returns the parts of the queries that failed. */
  private List<Part> ask(List<Part> asked, Reader reader) throws SQLException {
    List<List<Part>> queries = new ArrayList<>();
    asked.stream()
        .collect(Collectors.groupingBy(this::lane))
        .values()
        .forEach(share -> queries.addAll(Batches.of(share, TABLES_PER_QUERY)));
    List<Part> failed = Collections.synchronizedList(new ArrayList<>());
    lanes.run(
        queries,
        query -> lane(query.get(0)),
        (session, query) -> {
          try {
            query(session, query, reader);
          } catch (SQLException e) {
            Failures.rethrowUnlessOfStatement(e);
            failed.addAll(query);
          }
        });
    return failed;
  }

  private int lane(Part part) {
    return lanes.of(destinations.group(part.question.table));
  }

  private static void query(Session session, List<Part> query, Reader reader) throws SQLException {
    session.forEachRow(
        IntStream.range(0, query.size())
            .mapToObj(i -> query.get(i).sql.apply(i))
            .collect(Collectors.joining("\nUNION ALL\n")),
        row -> reader.read(query.get(row.getInt(1)).question, row));
  }
}
