package dev.firn.bench;

import java.util.List;
import java.util.Optional;

/** A table's first load: as far as Kafka, and as far as the finished table. */
final class FirstLoad {
  private static final String TO_KAFKA = "Firn to Kafka";
  private static final String TO_TABLES = "Firn to finished tables";

  private final SharedServers lab;
  private final Dataset data;
  private final RotatingPasses race = new RotatingPasses();

  FirstLoad(SharedServers lab, Dataset data) {
    this.lab = lab;
    this.data = data;
  }

  /** From the first record in Kafka until the tables have all rows. */
  static TimedWork toTables(Installation firn, ContenderProcess run, long rows) throws Exception {
    ProgressWatch progress = firn.progress();
    TimedWork span =
        Stopwatch.start(run, progress::inKafka, 0, rows).stopAt(progress::inTables, rows);
    return span.scaled(rows / span.records());
  }

  /**
   * @param loaded if present, it gets each pass's installation to go on with, and to verify
   */
  void run(Optional<List<Installation>> loaded) throws Exception {
    long rows = data.rows();
    Debezium debezium = Debezium.fromSnapshot(data);
    race.enter(pass -> toKafka());
    race.enter(pass -> peer(Peer.TUNED, debezium));
    race.enter(pass -> whole(loaded));
    if (!lab.options().targetsOnly) {
      race.enter(pass -> peer(Peer.DEFAULTS, debezium));
      race.enter(pass -> race.note(Limits.ENGINE, Limits.engine(lab, debezium, rows)));
      race.enter(pass -> race.note(Limits.readLabel(data), Limits.read(lab, data)));
    }
    race.run(lab.options().passes);
    Report.ratios("Against the peer's defaults");
    race.reportAgainstPeers(
        "First load, source to Kafka",
        TO_KAFKA,
        RatioTarget.atLeast(data.database().isPostgres() ? 5 : 3));
    race.reportAgainstPeers(
        "First load, source to finished tables", TO_TABLES, RatioTarget.atLeast(1.5));
    race.reportRates();
  }

  private void toKafka() throws Exception {
    try (Installation firn = new Installation(lab, data)) {
      ContenderProcess capture = firn.run("capture");
      race.note(TO_KAFKA, Stopwatch.time(capture, firn.progress()::inKafka, 0, data.rows()));
      // Or the next run would read the table again, and verify would prove nothing of this one.
      Stopwatch.await(capture, firn.progress()::streaming, 1);
      capture.stop();
      firn.verify(firn.run());
    }
  }

  private void whole(Optional<List<Installation>> loaded) throws Exception {
    Installation firn = new Installation(lab, data);
    ContenderProcess run = firn.run();
    race.note(TO_TABLES, toTables(firn, run, data.rows()));
    if (loaded.isPresent()) {
      run.stop();
      loaded.get().add(firn);
    } else {
      firn.verify(run);
      firn.close();
    }
  }

  private void peer(Peer peer, Debezium debezium) throws Exception {
    try (PeerWorker worker = new PeerWorker(lab, peer, debezium)) {
      race.note(peer.label(), peer.time(worker, data.rows()));
    }
  }
}
