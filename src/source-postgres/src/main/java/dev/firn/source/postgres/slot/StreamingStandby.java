package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The standby that is to hold the slot and decode the log. The catalog, the publication and the
 * marks stay with the primary, whose LSNs mean the same on both.
 */
public record StreamingStandby(PostgresSession primary, PostgresSession session) {
  private static final Logger LOG = LoggerFactory.getLogger(StreamingStandby.class);
  private static final int OLDEST_VERSION = 16;
  private static final Duration REPLAY_STALL = Duration.ofSeconds(20);
  private static final String SYSTEM = "SELECT system_identifier::text FROM pg_control_system()";

  /** Empty once it has been promoted, and so is the primary. */
  public static Optional<StreamingStandby> of(PostgresSession primary, PostgresSession standby) {
    return standby.instance().equals(primary.instance())
        ? Optional.empty()
        : Optional.of(new StreamingStandby(primary, standby));
  }

  /** What only a person can mend. */
  public List<CheckupFinding> faults() {
    if (session.majorVersion() < OLDEST_VERSION) {
      return List.of(
          CheckupFinding.fault(
              about(
                      "is PostgreSQL %d, which cannot decode there. Upgrade to %d or later, or remove %s.")
                  .formatted(
                      session.majorVersion(), OLDEST_VERSION, primary.setting("stream-from"))));
    }
    if (!session.text(SYSTEM).equals(primary.text(SYSTEM))) {
      return List.of(CheckupFinding.fault(about("is no physical replica of the primary.")));
    }
    PostgresPrerequisites standby = new PostgresPrerequisites(session);
    List<CheckupFinding> faults = new ArrayList<>();
    if (!standby.show("wal_level").equals("logical")) {
      faults.add(
          standby.setting(
              true, about("needs wal_level = logical too."), "wal_level", "logical", true));
    }
    if (!standby.show("hot_standby_feedback").equals("on")) {
      String problem =
          about(
              "has hot_standby_feedback off, so a vacuum on the primary would invalidate the slot.");
      faults.add(standby.setting(true, problem, "hot_standby_feedback", "on", false));
    }
    return faults;
  }

  /** Either way, the stream would look like that of a quiet database. */
  public Optional<CheckupFinding> detached() {
    if (!session.isStandby()) {
      return Optional.of(
          CheckupFinding.fault(
              about("has been promoted. Name it in %s.").formatted(primary.setting("url"))));
    }
    return session.isTrue("SELECT EXISTS (SELECT FROM pg_stat_wal_receiver)")
        ? Optional.empty()
        : Optional.of(
            CheckupFinding.fault(
                about("is not receiving WAL from the primary. Its log says why.")));
  }

  /** Refuses a standby whose log is not the primary's. */
  public void requireFollowing(WalOffset end) {
    if (end.timeline() == null || end.timeline().id() != primary.timeline()) {
      throw SourceException.outage(
          about("is on another timeline than the primary %s.")
              .formatted(primary.settings().address()));
    }
  }

  /**
   * Whether the slot is to be read here. A primary that has one is read until the stream has come
   * to where the standby's begins, so that the move needs no snapshot.
   */
  public boolean holdsSlot(@Nullable WalOffset stored) {
    ReplicationSlot.State old = slotOn(primary);
    ReplicationSlot.State own = slotOn(session);
    return old == null
        || (own != null
            && !own.synced()
            && !own.lost()
            && own.confirmed() > 0
            && own.confirmed() <= Math.max(old.confirmed(), stored == null ? 0 : stored.lsn()));
  }

  /** While the primary is read. A synchronized copy of its slot has to vanish first. */
  public void prepareMove(ReplicationSlot unmade) {
    ReplicationSlot.State own = slotOn(session);
    if (own == null) {
      createSlot(unmade);
    } else if (own.lost() && !own.synced()) {
      session.execute(ReplicationSlot.drop(session.settings().slot()));
    } else if (holdsSlot(null)) {
      throw SourceException.outage("Firn connects again, to stream from the standby.");
    }
  }

  /** Once the slot here is known to go on from the stored position. */
  public void retirePrimarySlot(boolean madeByFirn) {
    String name = primary.settings().slot();
    ReplicationSlot.State old = slotOn(primary);
    if (old == null) {
      return;
    }
    if (!madeByFirn) {
      LOG.warn(
          "The primary's replication slot {} is no longer read, and keeps WAL. Run there: {}",
          name,
          ReplicationSlot.drop(name));
    } else if (old.reader() != 0) {
      throw ReplicationSlot.busy(primary, name, old);
    } else {
      primary.execute(ReplicationSlot.drop(name));
      LOG.info("Dropped the primary's replication slot {}, since the standby has taken over", name);
    }
  }

  /**
   * A slot begins at the primary's next record of running transactions, which a quiet one omits.
   */
  public void createSlot(ReplicationSlot slot) {
    // It must not be older than the publications.
    awaitReplay();
    ScheduledExecutorService thread =
        Executors.newSingleThreadScheduledExecutor(
            task -> KafkaThread.daemon("standby snapshots", task));
    try {
      var unused =
          thread.scheduleWithFixedDelay(
              this::logRunningTransactions, 200, 1000, TimeUnit.MILLISECONDS);
      slot.create();
    } finally {
      thread.shutdown();
    }
  }

  private void logRunningTransactions() {
    if (primary.isTrue("SELECT has_function_privilege('pg_log_standby_snapshot()', 'EXECUTE')")) {
      primary.execute("SELECT pg_log_standby_snapshot()");
    }
    // This flushes the record, or else has the server write one within 15 seconds.
    primary.emitMessage();
  }

  /** Until the standby has all that the primary has committed so far. */
  public void awaitReplay() {
    long target = primary.emitMessage();
    long before = -1;
    Instant deadline = Instant.MAX;
    for (long replayed;
        (replayed = session.number("SELECT pg_last_wal_replay_lsn() - '0/0'")) < target;
        before = replayed) {
      if (replayed > before) {
        deadline = Instant.now().plus(REPLAY_STALL);
      } else if (Instant.now().isAfter(deadline)) {
        throw SourceException.outage(about("has stopped replaying the primary's WAL."));
      }
      TableReader.pause(Duration.ofMillis(20));
    }
  }

  private static ReplicationSlot.@Nullable State slotOn(PostgresSession server) {
    return ReplicationSlot.state(server, server.settings().slot())
        .filter(ReplicationSlot.State::usable)
        .orElse(null);
  }

  private String about(String what) {
    return "The standby %s %s".formatted(session.settings().address(), what);
  }
}
