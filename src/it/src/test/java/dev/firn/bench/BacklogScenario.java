package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The scenarios backlog, catch-up and channel-limits. They share one backlog, which is written
 * while no contender runs.
 */
final class BacklogScenario {
  /** Each installation must load and verify the table off the clock, so that is kept small. */
  private static final int CHANGES_PER_ROW = 4;

  private static final String TO_KAFKA = ", source to Kafka";
  private static final String TO_LOG = ", Kafka to the change log";
  private static final String TO_TABLES = ", to finished tables";
  private static final String LIMITED = ", Kafka to the change log under channel limits";

  /** One that needs an installation for each pass. */
  private record Entrant(Contender firn, Scenario scenario, List<Installation> loaded) {}

  private final SharedServers lab;
  private final LocalEngine engine;
  private final TableProfile shape;
  private final String table;
  private final List<Scenario> chosen;
  private final List<Entrant> entrants = new ArrayList<>();
  private final RotatingPasses race = new RotatingPasses();

  /**
   * @param table what the report calls it
   */
  BacklogScenario(
      SharedServers lab,
      LocalEngine engine,
      TableProfile shape,
      String table,
      List<Scenario> chosen) {
    this.lab = lab;
    this.engine = engine;
    this.shape = shape;
    this.table = table;
    this.chosen = chosen;
    enter(Scenario.BACKLOG, Contender.RELEASE_ONE, Contender.FIRN);
    enter(Scenario.CATCH_UP, Contender.RELEASE_ONE, Contender.FIRN);
    // The limits are on bytes, so one table shows all there is to see.
    if (shape.name().equals(lab.options().tables.get(0).name())) {
      enter(Scenario.CHANNEL_LIMITS, Contender.FIRN);
    }
  }

  private void enter(Scenario scenario, Contender... firns) {
    if (chosen.contains(scenario)) {
      for (Contender firn : lab.options().among(firns)) {
        entrants.add(new Entrant(firn, scenario, new ArrayList<>()));
      }
    }
  }

  boolean hasWork() {
    return chosen.contains(Scenario.BACKLOG) || !entrants.isEmpty();
  }

  void run() throws Exception {
    BenchOptions options = lab.options();
    int size = shape.rows(options.rows);
    try (Dataset data = lab.dataset(engine, shape, size / CHANGES_PER_ROW)) {
      for (int pass = 0; pass < options.passes; pass++) {
        install(data);
      }
      Debezium debezium = Debezium.fromNow(data);
      long changes = data.change(size, 1);
      Report.note("The backlog has %,d changes to a table of %,d rows", changes, data.rows());
      if (chosen.contains(Scenario.BACKLOG)) {
        for (Contender peer : options.among(Contender.PEER, Contender.NEWEST_PEER)) {
          race.enter(pass -> race.note("" + peer, debezium.time(lab, peer, changes)));
        }
      }
      for (Entrant entrant : entrants) {
        race.enter(pass -> take(entrant, pass, data, changes));
      }
      race.run(options.passes);
    }
    report();
  }

  /** Side by side, since none of this is timed. */
  private void install(Dataset data) throws Exception {
    Map<Installation, ContenderProcess> runs = new LinkedHashMap<>();
    for (Entrant entrant : entrants) {
      Installation firn = new Installation(lab, entrant.firn(), data, Map.of());
      entrant.loaded().add(firn);
      runs.put(firn, firn.run());
    }
    for (Map.Entry<Installation, ContenderProcess> run : runs.entrySet()) {
      run.getKey().timeFirstLoad(run.getValue(), data.rows());
      run.getValue().stop();
    }
  }

  private void take(Entrant entrant, int pass, Dataset data, long changes) throws Exception {
    try (Installation firn = entrant.loaded().get(pass)) {
      if (entrant.scenario() == Scenario.CATCH_UP) {
        Stopwatch.Condition applied = firn.askToCatchUp();
        Stopwatch.Condition reading = data.hasNewLogReader();
        ContenderProcess run = firn.run();
        race.note(
            entrant.firn() + TO_TABLES,
            Stopwatch.startWhen(run, reading).stopWhen(applied, changes));
        firn.verify(run);
      } else {
        byStages(entrant, firn, data, changes);
      }
    }
  }

  private void byStages(Entrant entrant, Installation firn, Dataset data, long changes)
      throws Exception {
    boolean limited = entrant.scenario() == Scenario.CHANNEL_LIMITS;
    ProgressWatch progress = firn.progress();
    long goal = progress.inKafka() + changes;
    Stopwatch.Condition reading = data.hasNewLogReader();
    TimedWork capture =
        Stopwatch.startWhen(firn.run("capture"), reading)
            .stopWhen(() -> progress.inKafka() >= goal, changes);
    if (!limited) {
      race.note(entrant.firn() + TO_KAFKA, capture);
    }
    firn.standIn().faults().limitChannels(limited);
    Stopwatch.Condition assigned = firn.hasNewLoader();
    race.note(
        entrant.firn() + (limited ? LIMITED : TO_LOG),
        Stopwatch.startWhen(firn.run("load"), assigned).stopWhen(progress::isLanded, changes));
    if (limited) {
      Report.note("The stand-in refused %,d appends", firn.standIn().meter().limitedAppends());
    }
    firn.verify(firn.run("apply"));
  }

  private void report() {
    boolean narrow = shape == TableProfile.NARROW;
    Contender firn = Contender.FIRN;
    Contender one = Contender.RELEASE_ONE;
    TargetTable targets = lab.targets();
    targets.addAgainstPeers(
        "Backlog, source to Kafka: " + table,
        race,
        firn + TO_KAFKA,
        RatioTarget.atLeast(narrow ? 3 : 2.5));
    targets.addAgainstPeers(
        "Kafka to the change log: " + table,
        race,
        firn + TO_LOG,
        RatioTarget.atLeast(narrow ? 4 : 2));
    targets.add(
        "Load's own CPU for a change, against release one: " + table,
        race.ratio(firn + TO_LOG, one + TO_LOG, TimedWork::cpuMicros),
        RatioTarget.atMost(narrow ? 1 / 3.0 : 1 / 2.0));
    targets.add(
        "Backlog to finished tables, against release one: " + table,
        race.ratio(firn + TO_TABLES, one + TO_TABLES, TimedWork::rate),
        RatioTarget.atLeast(1.6));
    targets.add(
        "Kafka to the change log under channel limits, against none: " + table,
        race.ratio(firn + LIMITED, firn + TO_LOG, TimedWork::rate),
        null);
    race.reportRates();
  }
}
