package dev.firn.bench;

import java.util.ArrayList;
import java.util.List;

/** Changes that were written, once, while no contender ran: to Kafka, then to the change log. */
final class BacklogScenario {
  private static final String TO_KAFKA = "Firn to Kafka";
  private static final String TO_LOG = "Firn from Kafka to the change log";

  private final SharedServers lab;
  private final Dataset data;
  private final RotatingPasses race = new RotatingPasses();
  private final List<Double> firnBytes = new ArrayList<>();
  private final List<Double> peerBytes = new ArrayList<>();
  private final List<Double> defaultBytes = new ArrayList<>();

  BacklogScenario(SharedServers lab, Dataset data) {
    this.lab = lab;
    this.data = data;
  }

  /**
   * @param loaded installations that have the table's rows; each pass uses one up
   */
  void run(List<Installation> loaded) throws Exception {
    while (loaded.size() < lab.options().passes) {
      Installation firn = new Installation(lab, data);
      ContenderProcess run = firn.run();
      FirstLoad.toTables(firn, run, data.rows());
      run.stop();
      loaded.add(firn);
    }
    Debezium debezium = Debezium.fromNow(data);
    long changes = data.change(data.rows(), 1);
    race.enter(pass -> firn(loaded.get(pass), changes));
    race.enter(pass -> peer(Peer.TUNED, debezium, changes, peerBytes));
    if (!lab.options().targetsOnly) {
      race.enter(pass -> peer(Peer.DEFAULTS, debezium, changes, defaultBytes));
      race.enter(pass -> race.note(Limits.ENGINE, Limits.engine(lab, debezium, changes)));
    }
    race.run(lab.options().passes);
    report();
  }

  private void firn(Installation firn, long changes) throws Exception {
    try (firn) {
      ProgressWatch progress = firn.progress();
      long before = progress.inKafka();
      long bytes = lab.storedBytes(firn.name());
      ContenderProcess capture = firn.run("capture");
      race.note(TO_KAFKA, Stopwatch.time(capture, progress::inKafka, before, before + changes));
      noteBytes(firnBytes, lab.storedBytes(firn.name()) - bytes, (double) changes);
      capture.stop();
      long landed = progress.inLog();
      ContenderProcess load = firn.run("load");
      race.note(TO_LOG, Stopwatch.time(load, progress::inLog, landed, before + changes));
      load.stop();
      firn.verify(firn.run());
    }
  }

  private void peer(Peer peer, Debezium debezium, long changes, List<Double> bytes)
      throws Exception {
    try (PeerWorker worker = new PeerWorker(lab, peer, debezium)) {
      race.note(peer.label(), peer.time(worker, changes));
      worker.child().close();
      noteBytes(bytes, worker.storedBytes(), peer.changesIn(worker));
    }
  }

  private static void noteBytes(List<Double> passes, long bytes, double changes) {
    passes.add(bytes / changes);
    Report.note("It stored %.0f bytes a change", bytes / changes);
  }

  private void report() {
    Report.ratios("Against the peer's defaults");
    race.reportAgainstPeers("Backlog, source to Kafka", TO_KAFKA, RatioTarget.atLeast(1.5));
    race.reportAgainstPeers("Kafka to the change log", TO_LOG, RatioTarget.atLeast(4));
    Report.ratio(
        Report.text(
            "Bytes in Kafka a change: %.0f against %.0f",
            Spread.of(firnBytes).median(), Spread.of(peerBytes).median()),
        Spread.ofRatios(firnBytes, peerBytes),
        RatioTarget.atMost(1),
        defaultBytes.isEmpty()
            ? "not run"
            : Spread.ofRatios(firnBytes, defaultBytes).text("%.2f×"));
    race.reportRates();
  }
}
