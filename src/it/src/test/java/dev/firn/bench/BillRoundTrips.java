package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.Faults;
import dev.firn.standin.Meter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The scenario round-trips: real processes, and a stand-in that is as slow as Snowflake. */
final class BillRoundTrips {
  private static final Duration REQUEST = Duration.ofMillis(100);
  private static final Duration STATEMENT = Duration.ofSeconds(1);

  private static final int GROUPS = 8;
  private static final int ROWS = 40;

  private final SharedServers lab;
  private final int tableCount;
  private final int changed;

  BillRoundTrips(SharedServers lab) {
    this.lab = lab;
    // 500 and 100 at the usual --rows.
    this.tableCount = Math.max(2 * GROUPS, lab.options().rows / 4000);
    this.changed = Math.min(100, tableCount);
  }

  void run() throws Exception {
    Report.paragraph(
        "Each request takes %d ms more, and each statement that needs a warehouse %d s more. One stage runs at a time, and is timed once, from its first statement after the check of its login. "
            + "The last column is the time over that of the least delays of one request after another: for each table a CREATE TABLE, an opening and an append to load; "
            + "a DESCRIBE, a CREATE TABLE and an INSERT to start; a MERGE in a cycle.",
        REQUEST.toMillis(), STATEMENT.toSeconds());
    Report.table(
        "Work", "Requests", "Warehouse statements", "Seconds", "One after another", "Ratio");
    List<BenchTable> tables =
        IntStream.range(0, tableCount)
            .mapToObj(
                i ->
                    new BenchTable(
                        "g" + i % GROUPS + "_" + i + (i < changed ? "_busy" : ""),
                        TableProfile.NARROW,
                        ROWS))
            .toList();
    try (Dataset data = new Dataset(lab.server(LocalEngine.POSTGRES), tables)) {
      Map<String, String> grouped = new HashMap<>(Map.of("apply.interval", "1s"));
      for (int group = 0; group < GROUPS; group++) {
        grouped.put("table.g" + group + ".match", "src.public.g" + group + "_*");
        grouped.put("table.g" + group + ".apply-group", "g" + group);
      }
      try (Installation firn = new Installation(lab, Contender.FIRN, data, grouped)) {
        ProgressWatch progress = firn.progress();
        long rows = data.rows();
        until(firn.run("capture"), () -> progress.hasRead(rows));
        time(
            "Start of load, " + tableCount + " tables",
            firn,
            "load",
            progress::isLanded,
            REQUEST.multipliedBy(3L * tableCount));
        time(
            "Start of apply, " + tableCount + " tables in 8 groups",
            firn,
            "apply",
            progress::isApplied,
            REQUEST.multipliedBy(3).plus(STATEMENT).multipliedBy(tableCount));
        cycle("A cycle over " + changed + " of them, in 8 groups", firn, data);
        firn.verify(firn.run());
      }
      try (Installation firn =
          new Installation(
              lab,
              Contender.FIRN,
              data,
              Map.of("apply.interval", "1s", "source.src.tables", "*_busy"))) {
        ContenderProcess run = firn.run();
        firn.timeFirstLoad(run, (long) changed * ROWS);
        run.stop();
        cycle("A cycle over " + changed + " tables in one group", firn, data);
        firn.verify(firn.run());
      }
    }
  }

  private void cycle(String work, Installation firn, Dataset data) throws Exception {
    ProgressWatch progress = firn.progress();
    long all =
        progress.inKafka()
            + data.change((long) changed * BenchTable.CHANGES_PER_TRANSACTION, changed);
    until(firn.run("capture", "load"), () -> progress.inKafka() == all && progress.isLanded());
    time(work, firn, "apply", progress::isApplied, REQUEST.plus(STATEMENT).multipliedBy(changed));
  }

  private static void time(
      String work, Installation firn, String stage, Stopwatch.Condition done, Duration inTurn)
      throws Exception {
    Meter meter = firn.standIn().meter();
    Faults faults = firn.standIn().faults();
    faults.requestDelay(REQUEST);
    faults.statementDelay(STATEMENT);
    meter.reset();
    ContenderProcess run = firn.run(stage);
    // Before that, the process only checks its login.
    Stopwatch.await(run, () -> meter.recentStatements().size() > 1);
    long start = System.nanoTime();
    Stopwatch.await(run, done);
    double seconds = (System.nanoTime() - start) / 1e9;
    Report.row(
        work,
        Report.text("%,d", meter.requests()),
        Report.text("%,d", meter.warehouseStatements()),
        Report.text("%.0f", seconds),
        Report.text("%d s", inTurn.toSeconds()),
        Report.text("%.2f×", seconds / inTurn.toSeconds()));
    faults.requestDelay(Duration.ZERO);
    faults.statementDelay(Duration.ZERO);
    run.stop();
  }

  private static void until(ContenderProcess run, Stopwatch.Condition done) throws Exception {
    Stopwatch.await(run, done);
    run.stop();
  }
}
