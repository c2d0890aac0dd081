package dev.firn.bench;

import dev.firn.apply.ApplyReplay;
import dev.firn.standin.Meter;
import dev.firn.standin.SharedStandIn;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** The scenario bill: a day's warehouse time, against one scheduled MERGE for each table. */
final class Bill {
  private static final List<Integer> MINUTES = List.of(1, 5, 15, 60);

  /** A warehouse's default MAX_CONCURRENCY_LEVEL. */
  private static final int TASKS_AT_ONCE = 8;

  /** What a task runs. The range of SEQ stands for the stream that it would read. */
  private static final String MERGE =
      """
      MERGE INTO %s t USING (
        SELECT OP, DATA:c1::NUMBER AS ID, DATA:c2::VARCHAR AS NAME FROM %s WHERE SEQ > %s AND SEQ <= %s
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ROW_KEY ORDER BY SEQ DESC) = 1
      ) s ON t.ID = s.ID
      WHEN MATCHED AND s.OP = 'd' THEN DELETE
      WHEN MATCHED THEN UPDATE SET NAME = s.NAME
      WHEN NOT MATCHED AND s.OP <> 'd' THEN INSERT (ID, NAME) VALUES (s.ID, s.NAME)""";

  /** A day's warehouse time and statements. */
  private record Cost(double hours, long statements) {
    String text() {
      return Report.text("%.2f h, %,d", hours, statements);
    }
  }

  /** What is sent at the end of an interval, between two checkpoints. */
  private interface Cycle {
    void run(BillClock clock, int from, int to);
  }

  private final Meter meter = SharedStandIn.get().meter();

  void run() throws SQLException {
    Report.paragraph(
        "Hours of warehouse time and statements in a day, by the stand-in's meter. One hour of each kind is played, and counts as often as the day has it. "
            + "A statement takes %d s. The tasks all start on the same second, %d at a time. Each run ends with a comparison of every cell.",
        BillClock.STATEMENT.toSeconds(), TASKS_AT_ONCE);
    Report.table(
        "Interval",
        "Firn",
        "A task for each table",
        "The same, with WHEN",
        "Firn ÷ tasks",
        "Firn ÷ tasks with WHEN");
    for (int minutes : MINUTES) {
      try (ApplyReplay replay =
          new ApplyReplay(BillDay.TABLES, List.of("apply.interval=" + minutes + "m"))) {
        BillDay day = new BillDay(replay);
        Cost firn =
            play(
                minutes,
                (clock, from, to) -> {
                  replay.watch(clock::note);
                  replay.play(Duration.ofMinutes(minutes), to);
                });
        day.verify(replay, "T");
        Cost plain = tasks(replay, day, minutes, false);
        Cost guarded = tasks(replay, day, minutes, true);
        Report.row(
            minutes + "m",
            firn.text(),
            plain.text(),
            guarded.text(),
            Report.text("%.2f×", firn.hours / plain.hours),
            Report.text("%.2f×", firn.hours / guarded.hours));
      }
    }
  }

  /**
   * @param guarded as by WHEN SYSTEM$STREAM_HAS_DATA, which is taken to be free and never wrong
   */
  private Cost tasks(ApplyReplay replay, BillDay day, int minutes, boolean guarded) {
    String prefix = guarded ? "GUARDED" : "PLAIN";
    for (int table = 0; table < BillDay.TABLES; table++) {
      replay.sql("CREATE TABLE %s%s (ID NUMBER, NAME VARCHAR)".formatted(prefix, table));
    }
    Cost cost =
        play(
            minutes,
            (clock, from, to) -> {
              List<Integer> due =
                  IntStream.range(0, BillDay.TABLES)
                      .filter(
                          table ->
                              !guarded || replay.records(to, table) > replay.records(from, table))
                      .boxed()
                      .toList();
              clock.add((due.size() + TASKS_AT_ONCE - 1) / TASKS_AT_ONCE);
              due.forEach(
                  table ->
                      replay.sql(
                          MERGE.formatted(
                              prefix + table,
                              replay.log(table),
                              replay.seq(from),
                              replay.seq(to))));
            });
    day.verify(replay, prefix);
    return cost;
  }

  private Cost play(int minutes, Cycle cycle) {
    BillClock clock = new BillClock(meter);
    long seconds = 0;
    long statements = 0;
    int checkpoint = 0;
    for (BillDay.Hour hour : BillDay.Hour.values()) {
      long secondsBefore = meter.billedSeconds();
      long statementsBefore = meter.warehouseStatements();
      for (int played = 0; played < 60; played += minutes, checkpoint += minutes) {
        clock.startCycle(Duration.ofMinutes(minutes));
        cycle.run(clock, checkpoint, checkpoint + minutes);
      }
      // The last wait for auto-suspend can reach into the next hour.
      seconds += Math.min(3600, meter.billedSeconds() - secondsBefore) * hour.perDay;
      statements += (meter.warehouseStatements() - statementsBefore) * hour.perDay;
    }
    return new Cost(seconds / 3600.0, statements);
  }
}
