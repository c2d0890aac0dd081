package dev.firn.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyReplay;
import dev.firn.standin.Meter;
import dev.firn.standin.SharedStandIn;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** The scenario bill: a day's warehouse time, against one scheduled MERGE for each table. */
final class Bill {
  private static final List<Integer> MINUTES = List.of(1, 5, 15, 60);

  private static final int MANY_TABLES = 100;
  private static final int READER_MINUTES = 15;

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
    void run(int from, int to) throws SQLException;
  }

  private final Meter meter = SharedStandIn.get().meter();

  void run() throws SQLException {
    Report.paragraph(
        "Hours of warehouse time and statements in a day, by the stand-in's meter. One hour of each kind is played, and counts as often as the day has it. "
            + "A statement takes %d s. The tasks all start on the same second; they and ASYNC child jobs run %d at a time. Each run ends with a comparison of every cell.",
        BillClock.STATEMENT.toSeconds(), BillClock.AT_ONCE);
    Report.table(
        "Interval",
        "Firn",
        "Firn without suspending",
        "A task for each table",
        "The same, with WHEN",
        "Firn ÷ tasks with WHEN");
    double worst = 0;
    double tasksEachMinute = 0;
    for (int minutes : MINUTES) {
      Cost unsuspended;
      try (ApplyReplay replay = replay(BillDay.TABLES, "apply.interval=" + minutes + "m")) {
        unsuspended = firn(replay, new BillDay(replay), minutes, false);
      }
      try (ApplyReplay replay = replay(BillDay.TABLES, "apply.interval=" + minutes + "m")) {
        BillDay day = new BillDay(replay);
        Cost firn = firn(replay, day, minutes, true);
        Cost plain = tasks(replay, day, minutes, false);
        Cost guarded = tasks(replay, day, minutes, true);
        tasksEachMinute = minutes == 1 ? guarded.hours : tasksEachMinute;
        worst = Math.max(worst, firn.hours / guarded.hours);
        Report.row(
            minutes + "m",
            firn.text(),
            unsuspended.text(),
            plain.text(),
            guarded.text(),
            Report.text("%.3f×", firn.hours / guarded.hours));
      }
    }

    Report.paragraph(
        "Data under a minute old, and a reader every %d minutes of the busy hours. With tasks the reader is free, since it shares their warehouse, which is awake then. Firn's pays for its own wakes.",
        READER_MINUTES);
    Cost live = live();
    Report.table("Way", "A day");
    Report.row("Live views, merged every hour", live.text());
    Report.row("Tasks with WHEN, each minute", Report.text("%.2f h", tasksEachMinute));

    long tasks = tasksOfOneRound();
    Report.table("One round of " + MANY_TABLES + " changed tables", "Seconds billed", "÷ tasks");
    Report.row("A task for each", String.valueOf(tasks), "");
    double async = oneRound("Firn", true, true, tasks);
    oneRound("Firn without suspending", true, false, tasks);
    oneRound("Firn where child jobs are outside the transaction", false, true, tasks);

    Report.table("Target", "Bound", "Ratio", "Met");
    target("Data under a minute old, against tasks with WHEN", 0.15, live.hours / tasksEachMinute);
    target("At the same interval, against tasks with WHEN; the worst", 1, worst);
    target("One round of " + MANY_TABLES + " changed tables, with ASYNC", 1, async);
  }

  private static void target(String what, double most, double ratio) {
    Report.row(
        what,
        RatioTarget.atMost(most).text(),
        Report.text("%.3f×", ratio),
        ratio <= most ? "yes" : "no");
  }

  private static ApplyReplay replay(int tables, String... settings) {
    return new ApplyReplay(tables, List.of(settings));
  }

  private Cost firn(ApplyReplay replay, BillDay day, int minutes, boolean suspends)
      throws SQLException {
    BillClock clock = new BillClock(meter, replay.now());
    Cost cost = play(clock, minutes, rounds(replay, clock, minutes, suspends));
    day.verify(replay, "T");
    return cost;
  }

  private static Cycle rounds(ApplyReplay replay, BillClock clock, int minutes, boolean suspends) {
    Duration interval = Duration.ofMinutes(minutes);
    Runnable suspending = replay.suspending(clock);
    replay.watch(clock::note);
    return (from, to) -> {
      replay.play(interval, to);
      if (suspends) {
        clock.idleUntil(interval, suspending);
      }
    };
  }

  /**
   * Live views over hourly merges. The readers come between rounds, and so pay for wakes of their
   * own, as on their own warehouse.
   */
  private Cost live() throws SQLException {
    try (ApplyReplay replay = replay(BillDay.TABLES, "apply.interval=1h", "apply.live=true")) {
      BillDay day = new BillDay(replay);
      BillClock clock = new BillClock(meter, replay.now());
      Runnable suspending = replay.suspending(clock);
      replay.watch(clock::note);
      Cost cost =
          play(
              clock,
              1,
              (from, to) -> {
                replay.playLive(Duration.ofMinutes(1), to);
                if (BillDay.hourOf(to) == BillDay.Hour.BUSY
                    && to % READER_MINUTES == READER_MINUTES / 2) {
                  clock.expectSideBySide(1);
                  day.read(replay, to);
                }
                clock.idleUntil(Duration.ofMinutes(1), suspending);
              });
      day.verify(replay, "T");
      return cost;
    }
  }

  /** The second round after a start, since the first also proves ASYNC and looks for policies. */
  private double oneRound(String who, boolean jobsJoin, boolean suspends, long tasks)
      throws SQLException {
    int minutes = 15;
    try (ApplyReplay replay = replay(MANY_TABLES, "apply.interval=" + minutes + "m")) {
      SharedStandIn.get().faults().detachChildJobs(!jobsJoin);
      IntStream.range(0, MANY_TABLES).forEach(table -> replay.insert(table, 1, "old"));
      replay.commit();
      IntStream.range(0, MANY_TABLES).forEach(table -> replay.update(table, 1, "new"));
      replay.commit();
      replay.land();
      BillClock clock = new BillClock(meter, replay.now());
      Cycle round = rounds(replay, clock, minutes, suspends);
      for (int checkpoint = 1; checkpoint <= 2; checkpoint++) {
        meter.reset();
        clock.startCycle(Duration.ofMinutes(minutes));
        round.run(checkpoint - 1, checkpoint);
      }
      long seconds = meter.billedSeconds();
      for (int table = 0; table < MANY_TABLES; table++) {
        assertThat(replay.sql("SELECT ID, NAME FROM T" + table)).containsExactly("1 new");
      }
      Report.row(who, String.valueOf(seconds), Report.text("%.2f×", (double) seconds / tasks));
      return (double) seconds / tasks;
    }
  }

  private long tasksOfOneRound() {
    BillClock clock = new BillClock(meter, Instant.EPOCH);
    clock.expectSideBySide(MANY_TABLES);
    meter.warehouseStarted();
    meter.warehouseFinished();
    return meter.billedSeconds();
  }

  /**
   * @param guarded as by WHEN SYSTEM$STREAM_HAS_DATA, which is taken to be free and never wrong
   */
  private Cost tasks(ApplyReplay replay, BillDay day, int minutes, boolean guarded)
      throws SQLException {
    String prefix = guarded ? "GUARDED" : "PLAIN";
    for (int table = 0; table < BillDay.TABLES; table++) {
      replay.sql("CREATE TABLE %s%s (ID NUMBER, NAME VARCHAR)".formatted(prefix, table));
    }
    BillClock clock = new BillClock(meter, Instant.EPOCH);
    Cost cost =
        play(
            clock,
            minutes,
            (from, to) -> {
              List<Integer> due =
                  IntStream.range(0, BillDay.TABLES)
                      .filter(
                          table ->
                              !guarded || replay.records(to, table) > replay.records(from, table))
                      .boxed()
                      .toList();
              clock.expectSideBySide(due.size());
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

  private Cost play(BillClock clock, int minutes, Cycle cycle) throws SQLException {
    long seconds = 0;
    long statements = 0;
    int checkpoint = 0;
    for (BillDay.Hour hour : BillDay.Hour.values()) {
      long secondsBefore = meter.billedSeconds();
      long statementsBefore = meter.warehouseStatements();
      for (int played = 0; played < 60; played += minutes, checkpoint += minutes) {
        clock.startCycle(Duration.ofMinutes(minutes));
        cycle.run(checkpoint, checkpoint + minutes);
      }
      // The last wait for auto-suspend can reach into the next hour.
      seconds += Math.min(3600, meter.billedSeconds() - secondsBefore) * hour.perDay;
      statements += (meter.warehouseStatements() - statementsBefore) * hour.perDay;
    }
    return new Cost(seconds / 3600.0, statements);
  }
}
