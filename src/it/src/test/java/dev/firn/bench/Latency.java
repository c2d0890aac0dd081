package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.testing.Accounts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;

/** How long a commit takes to show, while changes are written at a steady rate. */
final class Latency {
  private static final int ROWS = 10_000;
  private static final int SECONDS = 20;
  private static final double FLAT_OUT = Double.POSITIVE_INFINITY;
  private static final String PEER = "the peer has it in Kafka";
  private static final String IN_KAFKA = "Firn has it in Kafka";
  private static final String LIVE = "a live view shows it";
  private static final String RECEIVED = "the stand-in has received it";

  /** In milliseconds, and the changes a second that came through. */
  private record Delays(double median, double p99, double rate) {
    static Delays between(long[] committed, long[] visible) {
      List<Double> millis =
          IntStream.range(0, visible.length)
              .mapToObj(i -> (visible[i] - committed[i]) / 1e6)
              .toList();
      double seconds = (visible[visible.length - 1] - committed[0]) / 1e9;
      return new Delays(
          Spread.percentile(millis, 0.5),
          Spread.percentile(millis, 0.99),
          visible.length * BenchTable.CHANGES_PER_TRANSACTION / seconds);
    }
  }

  private final SharedServers lab;
  private final LocalEngine engine;
  private final boolean withPeer;
  private final Map<String, List<Delays>> delays = new LinkedHashMap<>();

  Latency(SharedServers lab, LocalEngine engine) {
    this.lab = lab;
    this.engine = engine;
    this.withPeer = lab.options().contenders.contains(Contender.PEER);
  }

  void run() throws Exception {
    double rate = lab.options().rate > 0 ? lab.options().rate : topSpeed() / 2;
    RotatingPasses race = new RotatingPasses();
    race.enter(pass -> firn(rate).forEach(this::note));
    if (withPeer) {
      race.enter(pass -> peer(rate).forEach(this::note));
    }
    report(race);
  }

  void runLive() throws Exception {
    double rate =
        lab.options().rate > 0 ? lab.options().rate : firn(FLAT_OUT).get(RECEIVED).rate() / 2;
    RotatingPasses race = new RotatingPasses();
    race.enter(pass -> live(rate).forEach(this::note));
    report(race);
  }

  private void report(RotatingPasses race) throws Exception {
    race.run(lab.options().passes);
    Report.table("From commit until", "Median, ms", "99th percentile, ms", "Changes a second");
    for (String point : delays.keySet()) {
      Report.row(
          point,
          Spread.of(each(point, Delays::median)).text("%,.0f"),
          Spread.of(each(point, Delays::p99)).text("%,.0f"),
          Spread.of(each(point, Delays::rate)).text("%,.0f"));
    }
  }

  /** What the slower side sustains beside the writer, which needs its share of the machine. */
  private double topSpeed() throws Exception {
    double firn = firn(FLAT_OUT).get(RECEIVED).rate();
    if (!withPeer) {
      return firn;
    }
    double peer = peer(FLAT_OUT).get(PEER).rate();
    Report.paragraph(
        "Beside the writer, top speed is %,.0f changes a second for Firn and %,.0f for the peer.",
        firn, peer);
    return Math.min(firn, peer);
  }

  /** Polling the log itself would take a quarter of two cores, and time the stand-in's commits. */
  private Map<String, Delays> firn(double rate) throws Exception {
    try (Dataset data = lab.dataset(engine, TableProfile.NARROW, ROWS);
        Installation firn = new Installation(lab, data)) {
      ContenderProcess run = firn.run();
      firn.timeFirstLoad(run, ROWS);
      long expected = firn.standIn().meter().streamedRows() + changes(rate);
      Map<String, Callable<Long>> points = new LinkedHashMap<>();
      points.put(IN_KAFKA, firn.progress()::inKafka);
      points.put(RECEIVED, firn.standIn().meter()::streamedRows);
      Map<String, Delays> measured = measureWarm(data, run, rate, points);
      firn.verify(run);
      // Rows that were sent twice would have made later ones look early. A few are heartbeats.
      long extra = firn.standIn().meter().streamedRows() - expected;
      if (extra < 0 || extra >= BenchTable.CHANGES_PER_TRANSACTION) {
        throw run.failure(
            "sent " + firn.standIn().meter().streamedRows() + " rows for " + expected);
      }
      return measured;
    }
  }

  /**
   * It polls the checkpoint up to which a view reads, since reading the view itself so often would
   * take the cores. At the end, the view must equal the source without a merge.
   */
  private Map<String, Delays> live(double rate) throws Exception {
    try (Dataset data = lab.dataset(engine, TableProfile.NARROW, ROWS);
        Installation firn =
            new Installation(lab, Contender.FIRN, data, Map.of("apply.live", "true"));
        SnowflakeSession reader =
            new SnowflakeSession(() -> Accounts.of(firn.standIn().settings()).connect("bench"))) {
      ContenderProcess run = firn.run();
      firn.timeFirstLoad(run, ROWS);
      String schema = firn.ownSchema();
      String table =
          reader.queryOne(
              "SELECT TABLE_KEY FROM %s.APPLY_STATE WHERE SOURCE_TABLE IS NOT NULL"
                  .formatted(schema),
              row -> row.getString(1));
      String shown =
          "SELECT COALESCE(MAX(GET(RECORDS, %s)::NUMBER), %s) FROM %s.CHECKPOINTS"
              .formatted(Sql.text(table), ROWS, schema);
      Map<String, Callable<Long>> points = new LinkedHashMap<>();
      points.put(IN_KAFKA, firn.progress()::inKafka);
      points.put(LIVE, () -> reader.queryOne(shown, row -> row.getLong(1)));
      Map<String, Delays> measured = measureWarm(data, run, rate, points);
      firn.command("verify", "--live", "--wait", "1h").requireSuccessBeside(run);
      return measured;
    }
  }

  private Map<String, Delays> peer(double rate) throws Exception {
    try (Dataset data = lab.dataset(engine, TableProfile.NARROW, ROWS);
        PeerWorker worker = new PeerWorker(lab, Contender.PEER, Debezium.fromSnapshot(data))) {
      Stopwatch.await(worker.child(), () -> worker.inKafka() >= ROWS);
      Map<String, Delays> measured =
          measureWarm(data, worker.child(), rate, Map.of(PEER, worker::inKafka));
      worker.requireExactly(ROWS + changes(rate));
      return measured;
    }
  }

  private long changes(double rate) {
    return (long) (transactions(FLAT_OUT) + transactions(rate))
        * BenchTable.CHANGES_PER_TRANSACTION;
  }

  private int transactions(double rate) {
    double changes = Math.min(lab.options().rows / 5.0, rate * SECONDS);
    return (int) Math.max(4, changes / BenchTable.CHANGES_PER_TRANSACTION);
  }

  /** A burst comes first and is waited for, so that the compiler has done its work. */
  private Map<String, Delays> measureWarm(
      Dataset data, ContenderProcess child, double rate, Map<String, Callable<Long>> points)
      throws Exception {
    measure(data, child, FLAT_OUT, points);
    return measure(data, child, rate, points);
  }

  /** Each point has a thread of its own, so that a slow look at one does not delay another. */
  private Map<String, Delays> measure(
      Dataset data, ContenderProcess child, double rate, Map<String, Callable<Long>> points)
      throws Exception {
    int transactions = transactions(rate);
    ExecutorService watchers = Executors.newCachedThreadPool();
    try {
      Map<String, Future<long[]>> seen = new LinkedHashMap<>();
      for (Map.Entry<String, Callable<Long>> point : points.entrySet()) {
        long before = point.getValue().call();
        seen.put(
            point.getKey(),
            watchers.submit(() -> watch(child, point.getValue(), before, transactions)));
      }
      long[] committed = write(data, transactions, rate);
      Map<String, Delays> measured = new LinkedHashMap<>();
      for (Map.Entry<String, Future<long[]>> point : seen.entrySet()) {
        measured.put(point.getKey(), Delays.between(committed, point.getValue().get()));
      }
      return measured;
    } finally {
      watchers.shutdownNow();
    }
  }

  /** Returns when the count first showed each transaction. */
  private static long[] watch(
      ContenderProcess child, Callable<Long> count, long before, int transactions)
      throws Exception {
    long[] visible = new long[transactions];
    AtomicInteger seen = new AtomicInteger();
    Stopwatch.await(
        child,
        () -> {
          int whole =
              (int)
                  Math.min(
                      transactions, (count.call() - before) / BenchTable.CHANGES_PER_TRANSACTION);
          Arrays.fill(visible, seen.getAndSet(whole), whole, System.nanoTime());
          return whole == transactions;
        });
    return visible;
  }

  /** Keeps to its timetable however the contender fares, and returns when each commit returned. */
  private static long[] write(Dataset data, int transactions, double rate)
      throws InterruptedException {
    long[] committed = new long[transactions];
    long start = System.nanoTime();
    for (int i = 0; i < transactions; i++) {
      TimeUnit.NANOSECONDS.sleep(
          start + (long) (1e9 * i * BenchTable.CHANGES_PER_TRANSACTION / rate) - System.nanoTime());
      data.change(BenchTable.CHANGES_PER_TRANSACTION, 1);
      committed[i] = System.nanoTime();
    }
    return committed;
  }

  private void note(String point, Delays pass) {
    delays.computeIfAbsent(point, name -> new ArrayList<>()).add(pass);
    Report.note(
        "Pass %d, %s: median %,.0f ms, 99th percentile %,.0f ms, at %,.0f a second",
        delays.get(point).size(), point, pass.median(), pass.p99(), pass.rate());
  }

  private List<Double> each(String point, Function<Delays, Double> figure) {
    return delays.get(point).stream().map(figure).toList();
  }
}
