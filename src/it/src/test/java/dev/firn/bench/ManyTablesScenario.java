package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The scenarios tables and many-tables: a few busy tables among many quiet ones. */
final class ManyTablesScenario {
  private static final int BUSY = 20;
  private static final int SOME = 500;
  private static final int MANY = 5000;
  private static final int QUIET_ROWS = 100;

  /** What "does not grow" allows: pools fill and empty, and the JVM has threads of its own. */
  private static final RatioTarget NO_GROWTH = RatioTarget.atMost(1.25);

  private final SharedServers lab;
  private final LocalEngine engine;
  private final RotatingPasses race = new RotatingPasses();
  private final Map<String, List<Footprint>> footprints = new LinkedHashMap<>();

  ManyTablesScenario(SharedServers lab, LocalEngine engine) {
    this.lab = lab;
    this.engine = engine;
  }

  /** A quarter of the usual changes, on tables that together have a tenth of the usual rows. */
  void some() throws Exception {
    int busyRows = Math.max(QUIET_ROWS, lab.options().rows / 10 / BUSY);
    String alone = BUSY + " tables alone";
    String among = SOME + " tables";
    try (Dataset data = dataset(SOME, busyRows)) {
      List<Installation> few = new ArrayList<>();
      List<Installation> all = new ArrayList<>();
      RotatingPasses loads = new RotatingPasses();
      loads.enter(pass -> few.add(load(alone, data, "*.busy*", (long) BUSY * busyRows)));
      loads.enter(pass -> all.add(load(among, data, "*", data.rows())));
      loads.run(lab.options().passes);
      long changes = data.change(lab.options().rows / 4, BUSY);
      race.enter(pass -> catchUp(alone, few.get(pass), changes));
      race.enter(pass -> catchUp(among, all.get(pass), changes));
      race.run(lab.options().passes);
    }
    Report.ratios();
    Report.ratio(
        "Backlog on the 20 busy tables, source to change log",
        race.ratio("Backlog, " + among, "Backlog, " + alone),
        RatioTarget.atLeast(0.7));
    Report.ratio(
        "Most threads",
        Spread.ofRatios(peaks(among, Footprint::threads), peaks(alone, Footprint::threads)),
        NO_GROWTH);
    Report.ratio(
        "Most connections",
        Spread.ofRatios(peaks(among, Footprint::sockets), peaks(alone, Footprint::sockets)),
        NO_GROWTH);
    race.reportRates();
  }

  void many() throws Exception {
    String name = Report.text("%,d tables", MANY);
    try (Dataset data = dataset(MANY, QUIET_ROWS);
        Installation firn = load(name, data, "*", data.rows())) {
      catchUp(name, firn, data.change(lab.options().rows / 4, BUSY));
    }
    race.reportRates();
    Report.paragraph(
        "Target met: Firn started with %s, and `verify` found them equal after changes.", name);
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
    Installation firn = new Installation(lab, data, Map.of("source.src.tables", tables));
    ContenderProcess run = firn.run();
    try (Footprint footprint = Footprint.of(run)) {
      race.note("First load, " + name, FirstLoad.toTables(firn, run, rows));
      note("First load, " + name, footprint);
    }
    run.stop();
    return firn;
  }

  private void catchUp(String name, Installation firn, long changes) throws Exception {
    try (firn) {
      ProgressWatch progress = firn.progress();
      long before = progress.inKafka();
      ContenderProcess run = firn.run();
      try (Footprint footprint = Footprint.of(run)) {
        TimedWork span =
            Stopwatch.start(run, progress::inKafka, before, before + changes)
                .stopAt(progress::inLog, before + changes);
        race.note("Backlog, " + name, span.scaled(changes / span.records()));
        firn.verify(run);
        note("Backlog, " + name, footprint);
      }
    }
  }

  private void note(String work, Footprint footprint) throws IOException {
    footprints.computeIfAbsent(work, name -> new ArrayList<>()).add(footprint);
    Report.note(
        "It had at most %.0f threads, %.0f sockets, and %.0f MB of heap after a collection",
        footprint.threads(), footprint.sockets(), footprint.keptMegabytes());
  }

  /** For each pass, the higher of its first load and its backlog. */
  private List<Double> peaks(String name, ToDoubleFunction<Footprint> figure) {
    List<Footprint> loads = footprints.get("First load, " + name);
    List<Footprint> backlogs = footprints.get("Backlog, " + name);
    return IntStream.range(0, loads.size())
        .mapToObj(
            i ->
                Math.max(figure.applyAsDouble(loads.get(i)), figure.applyAsDouble(backlogs.get(i))))
        .toList();
  }
}
