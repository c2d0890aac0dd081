package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.util.List;
import java.util.Map;

/** The scenarios staged and first-load, which share a table and the peers' runs. */
final class FirstLoad {
  private static final String STAGED = "firn, until staged";
  private static final String FINISHED = "firn, to finished tables";
  private static final String VERIFY = "firn verify, with its start";
  private static final long LARGEST_BUFFER = 1_000_000_000;

  private final SharedServers lab;
  private final LocalEngine engine;
  private final TableProfile shape;
  private final String table;
  private final List<Scenario> chosen;
  private final RotatingPasses race = new RotatingPasses();

  /**
   * @param table what the report calls it
   */
  FirstLoad(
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
  }

  boolean hasWork() {
    return chosen.contains(Scenario.STAGED) || chosen.contains(Scenario.FIRST_LOAD);
  }

  void run() throws Exception {
    BenchOptions options = lab.options();
    try (Dataset data = lab.dataset(engine, shape, shape.rows(options.rows))) {
      Report.note("The table has %,d rows", data.rows());
      if (options.contenders.contains(Contender.LIMIT)) {
        race.enter(pass -> race.note(BareRead.label(data), BareRead.time(data)));
      }
      for (Contender peer : options.among(Contender.PEER, Contender.NEWEST_PEER)) {
        race.enter(
            pass -> race.note("" + peer, Debezium.fromSnapshot(data).time(lab, peer, data.rows())));
      }
      if (options.contenders.contains(Contender.FIRN)) {
        if (chosen.contains(Scenario.STAGED)) {
          race.enter(pass -> staged(data));
        }
        if (chosen.contains(Scenario.FIRST_LOAD)) {
          race.enter(pass -> finished(data));
        }
      }
      race.run(options.passes);
      report(BareRead.label(data));
    }
  }

  /** Apply starts afterwards, so that the stand-in's COPY takes no CPU from the others. */
  private void staged(Dataset data) throws Exception {
    Map<String, String> buffer = Map.of("source.src.snapshot-buffer-bytes", "" + LARGEST_BUFFER);
    try (Installation firn = new Installation(lab, Contender.FIRN, data, buffer)) {
      ProgressWatch progress = firn.progress();
      ContenderProcess run = firn.run("capture", "load");
      Stopwatch.Condition staged =
          () -> {
            if (progress.chunkBytes() > 0.95 * LARGEST_BUFFER) {
              throw run.failure("is about to wait for apply. Give staged fewer --rows");
            }
            return progress.hasRead(data.rows()) && progress.isLanded();
          };
      race.note(
          STAGED, Stopwatch.startWhen(run, progress::hasTables).stopWhen(staged, data.rows()));
      Report.note("Its chunks have %,d bytes", progress.chunkBytes());
      firn.verify(firn.run("apply"));
    }
  }

  private void finished(Dataset data) throws Exception {
    try (Installation firn = new Installation(lab, data)) {
      ContenderProcess run = firn.run();
      race.note(FINISHED, firn.timeFirstLoad(run, data.rows()));
      race.note(VERIFY, firn.timeVerify(run, data.rows()));
    }
  }

  private void report(String limit) {
    boolean narrow = shape == TableProfile.NARROW;
    TargetTable targets = lab.targets();
    targets.addAgainstPeers(
        "First load until every byte is staged: " + table,
        race,
        STAGED,
        RatioTarget.atLeast(!narrow ? 2 : engine == LocalEngine.POSTGRES ? 6 : 4));
    targets.add(
        "The same against " + limit + ": " + table,
        race.ratio(STAGED, limit, TimedWork::rate),
        null);
    targets.addAgainstPeers(
        "First load to finished tables: " + table,
        race,
        FINISHED,
        RatioTarget.atLeast(narrow ? 3 : 0.9));
    targets.add(
        "Time of `verify` against the load's, both from launch: " + table,
        race.ratio(VERIFY, FINISHED, TimedWork::secondsFromLaunch),
        RatioTarget.atMost(1));
    targets.add(
        "The same with only `verify` charged for its start: " + table,
        race.ratio(VERIFY, FINISHED, TimedWork::seconds),
        null);
    race.reportRates();
  }
}
