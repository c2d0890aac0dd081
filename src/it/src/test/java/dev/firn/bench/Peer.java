package dev.firn.bench;

import java.util.Map;

/** Kafka Connect standalone, with the Debezium connector that Firn has. */
enum Peer {
  TUNED("tuned peer"),
  DEFAULTS("peer at its defaults (sample)");

  private final String label;

  Peer(String label) {
    this.label = label;
  }

  String label() {
    return label;
  }

  /** Of the work, the peer at its defaults does only a sample. */
  TimedWork time(PeerWorker worker, long changes) throws Exception {
    if (this == DEFAULTS) {
      double share = share(worker);
      return Stopwatch.sample(worker.child(), worker::inKafka, Math.round(changes / share))
          .scaled(share);
    }
    TimedWork span = Stopwatch.time(worker.child(), worker::inKafka, 0, changes);
    worker.requireExactly(changes);
    return span;
  }

  double changesIn(PeerWorker worker) throws Exception {
    return worker.inKafka() * share(worker);
  }

  /** The changes among its records. By default a tombstone follows each delete, a fifth of them. */
  private double share(PeerWorker worker) {
    return this == DEFAULTS && worker.readsBacklog() ? 5 / 6.0 : 1;
  }

  Map<String, String> workerOptions() {
    return this == DEFAULTS
        ? Map.of()
        : Map.of(
            "key.converter.schemas.enable", "false",
            "value.converter.schemas.enable", "false",
            "producer.batch.size", "262144",
            "producer.linger.ms", "20",
            "producer.compression.type", "lz4");
  }
}
