package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.util.concurrent.Callable;

/** The scenario memory: work that is far larger than the heap. Each step runs once. */
final class MemoryScenario {
  private static final int TIMES_THE_ROWS = 10;

  /** What happens between the first load and verify. It returns the {@code run} that is up. */
  private interface Changes {
    ContenderProcess make(Dataset data, Installation firn) throws Exception;
  }

  private final SharedServers lab;
  private final LocalEngine engine;

  MemoryScenario(SharedServers lab, LocalEngine engine) {
    this.lab = lab;
    this.engine = engine;
  }

  /** A process that runs out of its heap ends the benchmark. */
  void run() throws Exception {
    int rows = lab.options().rows;
    Report.table(
        "Work, in a heap of 512 MB",
        "Seconds from launch",
        "Live heap, MB",
        "Heap after any collection, MB",
        "RSS, MB");
    load(TableProfile.HUGE, TableProfile.HUGE.rows(rows), this::hugeChanges);
    load(TableProfile.NARROW, rows * TIMES_THE_ROWS, MemoryScenario::manyChanges);
  }

  private void load(TableProfile shape, int rows, Changes changes) throws Exception {
    String table = Report.text(shape == TableProfile.HUGE ? "%,d rows of 1 MB" : "%,d rows", rows);
    try (Dataset data = lab.dataset(engine, shape, rows);
        Installation firn = new Installation(lab, data)) {
      ContenderProcess first = firn.run();
      step("First load of " + table, first, () -> firn.timeFirstLoad(first, rows));
      first.stop();
      ContenderProcess last = changes.make(data, firn);
      ContenderProcess verify = firn.command("verify");
      step("`verify` of " + table, verify, () -> Stopwatch.command(verify, last, rows));
    }
  }

  private ContenderProcess hugeChanges(Dataset data, Installation firn) throws Exception {
    // Either is more than fits the heap. PostgreSQL logs the large value only for the fifth of the
    // changes that are inserts. MySQL logs it for each, and twice for an update.
    long changes = data.change(engine == LocalEngine.POSTGRES ? 3_000 : 400, 1);
    return catchUp(firn, changes, "A backlog of %,d changes to rows of 1 MB");
  }

  private static ContenderProcess manyChanges(Dataset data, Installation firn) throws Exception {
    int changes = data.table().rows() / 4;
    data.database().execute(data.table().update(changes));
    catchUp(firn, changes, "One transaction of %,d rows").stop();
    return catchUp(firn, data.change(changes, 1), "A backlog of %,d changes");
  }

  private static ContenderProcess catchUp(Installation firn, long changes, String work)
      throws Exception {
    Stopwatch.Condition applied = firn.askToCatchUp();
    ContenderProcess run = firn.run();
    step(Report.text(work, changes), run, () -> Stopwatch.startNow(run).stopWhen(applied, changes));
    return run;
  }

  private static void step(String work, ContenderProcess child, Callable<TimedWork> timed)
      throws Exception {
    Footprint footprint = Footprint.collecting(child);
    double seconds;
    try (footprint) {
      seconds = timed.call().secondsFromLaunch();
    }
    Report.row(
        work,
        Report.text("%.1f", seconds),
        Report.text("%.0f", footprint.liveMegabytes()),
        Report.text("%.0f", footprint.keptMegabytes()),
        Report.text("%.0f", footprint.residentMegabytes()));
  }
}
