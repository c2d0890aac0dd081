package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.demo.database.LocalDatabase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalMariaDb;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.standin.StandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.PostgresPair;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Seeded faults of every kind that needs no person, under load, against stages in processes of
 * their own. A longer run, for each engine: {@code -Dfirn.faults=100 -Dfirn.seed=7}. It has
 * failovers too.
 */
class FaultRunIT {
  private static final long SEED = Long.getLong("firn.seed", 1);

  /** Does something, and returns what undoes it once the pipeline has felt it. */
  private interface Fault {
    AutoCloseable strike() throws Exception;
  }

  @TempDir Path dir;

  private final Random random = new Random(SEED);
  private final Map<String, Fault> faults = new TreeMap<>();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private StandIn standIn;
  private EmbeddedBroker broker;

  @AfterEach
  void close() {
    opened.forEach(
        each -> org.apache.kafka.common.utils.Utils.closeQuietly(each, "a part of the test"));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL", "MARIADB"})
  void nothingIsLostDoubledOrTorn(LocalEngine engine) throws Exception {
    if (engine == LocalEngine.MYSQL) {
      Servers.assumeMySql();
    } else if (engine == LocalEngine.MARIADB) {
      Servers.assumeMariaDb();
    }
    boolean failsOver = engine == LocalEngine.POSTGRES && Integer.getInteger("firn.faults") != null;
    PostgresPair pair = failsOver ? open(new PostgresPair(dir)) : null;
    Database db = failsOver ? pair.db : new Database(open(start(engine)));
    LocalDatabase server = db.server();
    standIn = StandIn.start(dir.resolve("snowflake"));
    broker =
        EmbeddedBroker.start(
            dir.resolve("kafka"), Map.of("log.flush.interval.messages", "" + Long.MAX_VALUE));
    opened.push(() -> standIn.close());
    opened.push(() -> broker.close());
    Relay relay = open(new Relay(server.port()));
    Rig rig = open(new Rig(db));
    standIn.settings().forEach(rig::set);
    rig.set("kafka.brokers", broker.address())
        .set("kafka.topic.partitions", "2")
        .set("apply.interval", "1s")
        .set("source.src.debezium.max.batch.size", "500");
    rig.set(
        "source.src.url",
        server.url(rig.source.name()).replace(":" + server.port(), ":" + relay.port()));
    // So small that each snapshot is in chunks, and soon waits for them to be loaded.
    rig.set("source.src.snapshot-records", "chunks")
        .set("source.src.snapshot-chunks-from", "1")
        .set("source.src.snapshot-buffer-bytes", "50000");
    Bank bank = new Bank(rig.set("source.src.snapshot-rows-per-second", "4000"), SEED);
    bank.bulk(20_000);
    Path settings = Files.copy(rig.settingsFile(), dir.resolve("run.properties"));
    FirnProcess capture =
        open(
            new FirnProcess(
                dir.resolve("capture.log"),
                "run",
                "--only",
                "capture",
                "--config",
                settings.toString()));
    FirnProcess others =
        open(
            new FirnProcess(
                dir.resolve("others.log"),
                "run",
                "--only",
                "load,apply",
                "--config",
                settings.toString()));
    Rig.eventually(() -> assertThat(rig.captured("bulk").records()).isPositive());
    // In the middle of the first load.
    try (AutoCloseable startsOthers = kill(others)) {
      kill(capture).close();
    }
    rig.assertExact();

    sourceFaults(db, relay);
    if (failsOver) {
      failoverFault(pair, relay);
    }
    firnFaults(rig, capture, others);
    snowflakeFaults();
    Map<String, Integer> struck = new TreeMap<>();
    Set<String> totals = ConcurrentHashMap.newKeySet();
    try (Writer moves = new Writer(Duration.ofMillis(25), turn -> bank.move());
        Writer reads = new Writer(Duration.ofMillis(500), turn -> readTotal(rig, totals))) {
      for (String name : schedule(engine)) {
        bank.bulk(2_000);
        // So that each fault finds chunks on their way.
        if (rig.captured("bulk").phase() == CapturePhase.STREAMING) {
          assertThat(rig.firn("snapshot", rig.name("bulk")).code()).isZero();
        }
        moves.awaitTurns(1 + random.nextInt(20));
        System.out.println(Instant.now() + " " + name);
        try (AutoCloseable undo = faults.get(name).strike()) {
          moves.awaitTurns(10 + random.nextInt(40));
        }
        struck.merge(name, 1, Integer::sum);
        // Now and then the next fault finds the pipeline at work, and otherwise still recovering.
        if (random.nextInt(3) == 0) {
          awaitProgress(rig, capture, others);
        }
      }
      awaitProgress(rig, capture, others);
      reads.awaitTurns(2);
    }
    rig.assertExact();
    assertThat(rig.captured("bulk").chunks().rows())
        .as("read again in chunks")
        .isGreaterThan(20_000);
    assertThat(totals).as("totals that a reader saw").containsExactly("0");
    System.out.printf(
        "%s, seed %d: %d changes, none lost, doubled or torn, after %s%n",
        engine, SEED, bank.audit(), struck);
    assertThat(capture.terminate()).as(capture.output()).isZero();
    assertThat(others.terminate()).as(others.output()).isZero();
  }

  private LocalDatabase start(LocalEngine engine) throws IOException {
    return switch (engine) {
      case POSTGRES -> LocalPostgres.start(dir.resolve("source"), "fsync=off");
      case MYSQL -> LocalMySql.start(dir.resolve("source"), "innodb-flush-method=nosync");
      case MARIADB -> LocalMariaDb.start(dir.resolve("source"), "innodb-flush-method=nosync");
    };
  }

  /** Every kind in turn, in a new order each time. The short run gives each engine other ones. */
  private List<String> schedule(LocalEngine engine) {
    int count = Integer.getInteger("firn.faults", 6);
    List<String> schedule = new ArrayList<>();
    while (schedule.size() < count) {
      List<String> round = new ArrayList<>(faults.keySet());
      Collections.shuffle(round, random);
      schedule.addAll(round);
    }
    if (engine == LocalEngine.MYSQL) {
      Collections.reverse(schedule);
    } else if (engine == LocalEngine.MARIADB && System.getProperty("firn.faults") == null) {
      // The stages after capture do not know the engine.
      return List.of("source crashes", "source connections cut", "kill -9 capture");
    }
    return schedule.subList(0, count);
  }

  /** The relay stands for a DNS name that moves. */
  private void failoverFault(PostgresPair pair, Relay relay) {
    pair.syncSlots();
    pair.holdSlotsBack();
    faults.put(
        "source fails over",
        () -> {
          pair.awaitSyncedSlot();
          pair.primary.kill();
          pair.promote();
          relay.leadTo(pair.primary.port());
          return () -> {
            pair.addStandby();
            pair.holdSlotsBack();
          };
        });
  }

  private void sourceFaults(Database db, Relay relay) {
    faults.put("source crashes", () -> once(db.server()::restart));
    faults.put("source connections cut", () -> once(relay::cut));
    faults.put("source connections hang", () -> once(relay::hang));
    faults.put(
        "Kafka restarts",
        () -> {
          broker.close();
          return () ->
              broker =
                  EmbeddedBroker.start(
                      dir.resolve("kafka"),
                      Map.of("log.flush.interval.messages", "" + Long.MAX_VALUE));
        });
  }

  private void firnFaults(Rig rig, FirnProcess capture, FirnProcess others) {
    faults.put("kill -9 capture", () -> kill(capture));
    faults.put("kill -9 load and apply", () -> kill(others));
    faults.put("second loader", () -> rig.start(PipelineStage.LOAD));
    faults.put("second apply", () -> rig.start(PipelineStage.APPLY));
    faults.put("second capture", () -> rig.start(PipelineStage.CAPTURE));
    faults.put(
        "snapshot",
        () -> once(() -> assertThat(rig.firn("snapshot", rig.name("checking")).code()).isZero()));
  }

  private void snowflakeFaults() {
    faults.put(
        "Snowflake restarts",
        () -> {
          standIn.close();
          return () -> standIn = StandIn.start(dir.resolve("snowflake"));
        });
    faults.put(
        "Snowflake away",
        () -> {
          standIn.faults().outage(true);
          return () -> standIn.faults().outage(false);
        });
    faults.put(
        "Snowflake hangs",
        () -> {
          standIn.faults().hang(true);
          return () -> standIn.faults().hang(false);
        });
    faults.put("throttling", () -> once(() -> standIn.faults().throttleNext(8)));
    faults.put("tokens expire", () -> once(() -> standIn.faults().expireTokens()));
    faults.put("channels invalidated", () -> once(() -> standIn.faults().invalidateChannels()));
    faults.put("append's reply lost", () -> once(() -> standIn.faults().loseNextAppendReply()));
    faults.put("row skipped", () -> once(() -> standIn.faults().skipRowOfNextAppend()));
    faults.put("commit's reply lost", () -> once(() -> standIn.faults().loseNextCommitReply()));
  }

  private static AutoCloseable kill(FirnProcess process) {
    assertThat(process.isAlive()).as("it has survived so far").isTrue();
    process.close();
    return process::start;
  }

  private static AutoCloseable once(AutoCloseable action) throws Exception {
    action.close();
    return () -> {};
  }

  /** Until something that was committed after this call has reached the warehouse. */
  private static void awaitProgress(Rig rig, FirnProcess capture, FirnProcess others)
      throws IOException {
    Instant now = Instant.now();
    try {
      await()
          .pollInSameThread()
          .ignoreExceptions()
          .atMost(Duration.ofMinutes(5))
          .until(
              () ->
                  rig.buffer()
                      .controlTopic()
                      .read(ControlEntry.APPLIED)
                      .get(AppliedCheckpoint.KEY)
                      .sourceTime()
                      .isAfter(now));
    } catch (org.awaitility.core.ConditionTimeoutException e) {
      throw new AssertionError(rig.firn("status").out() + capture.output() + others.output(), e);
    }
  }

  private static void readTotal(Rig rig, Set<String> totals) {
    try {
      totals.addAll(rig.warehouse(Bank.TOTAL));
    } catch (IllegalStateException snowflakeIsAway) {
      // The next turn asks again.
    }
  }

  private <T extends AutoCloseable> T open(T resource) {
    opened.push(resource);
    return resource;
  }
}
