package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The scenario tables: a few busy tables among many quiet ones, against the busy ones alone. */
final class ManyTablesScenario {
  static final int BUSY = 20;
  private static final int QUIET_ROWS = 100;

  private final SharedServers lab;
  private final LocalEngine engine;
  private final String source;
  private final RotatingPasses race = new RotatingPasses();

  ManyTablesScenario(SharedServers lab, LocalEngine engine, String source) {
    this.lab = lab;
    this.engine = engine;
    this.source = source;
  }

  /** Half of the usual changes, on tables that together have a tenth of the usual rows. */
  void run() throws Exception {
    BenchOptions options = lab.options();
    int busyRows = Math.max(QUIET_ROWS, options.rows / 10 / BUSY);
    String alone = BUSY + " tables";
    String among = Report.text("%,d tables", options.tableCount);
    try (Dataset data = dataset(options.tableCount, busyRows)) {
      List<Installation> few = new ArrayList<>();
      List<Installation> all = new ArrayList<>();
      race.enter(pass -> few.add(load(alone, data, "*.busy*", (long) BUSY * busyRows)));
      race.enter(pass -> all.add(load(among, data, "*", data.rows())));
      race.run(options.passes);
      long changes = data.change(options.rows / 2, BUSY);
      race.enter(pass -> catchUp(alone, data, few.get(pass), changes));
      race.enter(pass -> catchUp(among, data, all.get(pass), changes));
      race.run(options.passes);
    }
    lab.targets()
        .add(
            "%s against their %d busy ones, source to the change log: %s"
                .formatted(among, BUSY, source),
            race.ratio("backlog, " + among, "backlog, " + alone, TimedWork::rate),
            RatioTarget.atLeast(0.85));
    race.reportRates();
  }

  private Dataset dataset(int tables, int busyRows) throws IOException, SQLException {
    return new Dataset(
        lab.server(engine),
        IntStream.range(0, tables)
            .mapToObj(
                i ->
                    i < BUSY
                        ? new BenchTable("busy" + i, TableProfile.NARROW, busyRows)
                        : new BenchTable("quiet" + i, TableProfile.NARROW, QUIET_ROWS))
            .toList());
  }

  private Installation load(String name, Dataset data, String tables, long rows) throws Exception {
    Installation firn =
        new Installation(lab, Contender.FIRN, data, Map.of("source.src.tables", tables));
    ContenderProcess run = firn.run();
    try (Footprint footprint = Footprint.of(run)) {
      race.note("first load, " + name, firn.timeFirstLoad(run, rows));
      note(footprint);
    }
    run.stop();
    return firn;
  }

  private void catchUp(String name, Dataset data, Installation firn, long changes)
      throws Exception {
    try (firn) {
      ProgressWatch progress = firn.progress();
      long goal = progress.inKafka() + changes;
      Stopwatch.Condition reading = data.hasNewLogReader();
      ContenderProcess run = firn.run();
      try (Footprint footprint = Footprint.of(run)) {
        race.note(
            "backlog, " + name,
            Stopwatch.startWhen(run, reading)
                .stopWhen(() -> progress.inKafka() >= goal && progress.isLanded(), changes));
        firn.verify(run);
        note(footprint);
      }
    }
  }

  private static void note(Footprint footprint) throws IOException {
    Report.note(
        "It had at most %.0f threads, %.0f sockets, and %.0f MB of heap after a collection",
        footprint.threads(), footprint.sockets(), footprint.keptMegabytes());
  }
}
