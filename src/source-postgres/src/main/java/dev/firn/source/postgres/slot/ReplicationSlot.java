package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.connection.BackendProcess;
import dev.firn.source.postgres.connection.DebeziumConnections;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The replication slot, and the replication connection to it. */
public final class ReplicationSlot implements AutoCloseable {

  /**
   * A row of pg_replication_slots.
   *
   * @param synced whether it is a standby's copy of the primary's slot, which cannot be read yet
   */
  public record State(
      long confirmed,
      boolean lost,
      int reader,
      boolean usable,
      boolean failover,
      boolean synced,
      boolean temporary) {}

  private static final Logger LOG = LoggerFactory.getLogger(ReplicationSlot.class);
  public static final int HAS_FAILOVER = 17;

  /** The warning with which PostgreSQL 18 skips changes while their publication is missing. */
  private static final String NOT_IN_PREREQUISITE_STATE = "55000";

  /** The error with which earlier releases stop there. */
  private static final String UNDEFINED_OBJECT = "42704";

  private static final String STATE =
      """
      SELECT confirmed_flush_lsn - '0/0', wal_status = 'lost' OR (to_jsonb(s) ->> 'conflicting')::boolean
          OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
        active_pid, plugin = 'pgoutput' AND database = current_database(), (to_jsonb(s) ->> 'failover')::boolean,
        (to_jsonb(s) ->> 'synced')::boolean AND pg_is_in_recovery(), temporary
      FROM pg_replication_slots s WHERE slot_name = ?""";

  private final String name;
  private final DebeziumConnections.Replication debezium;
  private final PostgresSession replication;
  private final Connection connection;
  private final PostgresSession session;
  private final BackendProcess walsender;
  private final PreviousWalsender previous;

  /** A temporary copy, which is read while a process that hangs keeps the slot itself. */
  private @Nullable String copy;

  /** The version of the publication of inserts, if the stream asks for that too. */
  private @Nullable String inserts;

  /**
   * Opens the replication connection.
   *
   * @param session an ordinary one, for all else
   */
  public ReplicationSlot(PostgresSession session, PreviousWalsender previous) {
    this.session = session;
    this.previous = previous;
    this.name = session.settings().slot();
    this.debezium = session.server().debezium().replication();
    // With a timeout, the server frees the slot of a reader whose connection hangs.
    this.replication =
        new PostgresSession(
            session.server(),
            debezium::connect,
            "SET wal_sender_timeout = '30s'; SET client_min_messages = warning");
    this.connection = replication.connection();
    this.walsender = BackendProcess.of(replication);
  }

  /** On the server that has the slot. */
  public PostgresSession session() {
    return session;
  }

  public BackendProcess walsender() {
    return walsender;
  }

  /**
   * Empty if there is no such slot. Throws if it is for something else or has a reader, unless that
   * is left from Firn's last connection and will not end.
   */
  public Optional<State> freeState() {
    Optional<State> state = usableState();
    if (state.filter(State::synced).isPresent()) {
      throw SourceException.outage(
          "The standby %s still has a copy of the primary's replication slot %s. It drops that while sync_replication_slots is on."
              .formatted(session.settings().address(), name));
    }
    if (state.isEmpty() || state.get().reader() == 0) {
      return state;
    }
    if (!previous.terminate(session, state.get().reader())) {
      throw busy(session, name, state.get());
    }
    state = usableState();
    if (state.isPresent() && state.get().reader() != 0 && !previous.isOverdue()) {
      throw SourceException.outage(
          stuck(state.get()) + " Firn has asked it to end, and tries again.");
    }
    return state;
  }

  public void create() {
    new PostgresPrerequisites(session).freeSlot().ifPresent(CheckupFinding::refuse);
    LOG.info("Making the replication slot {}, once running transactions have ended", name);
    replication.call(open -> debezium.createSlot());
  }

  void createAsCopyOf(String former) {
    new PostgresPrerequisites(session).freeSlot().ifPresent(CheckupFinding::refuse);
    copy(former, name, false);
    LOG.info("Made the replication slot {} as a copy of {}", name, former);
  }

  /** Makes it a failover slot, or none, as the settings ask. */
  public void alterFailover() {
    boolean wanted = session.server().debezium().wantsFailoverSlot();
    if (session.majorVersion() < HAS_FAILOVER || copy != null || isFailoverSlot() == wanted) {
      return;
    }
    try {
      replication.execute(
          "ALTER_REPLICATION_SLOT %s (FAILOVER %s)".formatted(PostgresSql.name(name), wanted));
    } catch (SourceException e) {
      if (!replication.isConnected()) {
        throw e;
      }
      // A managed service may forbid it, and the slot can be read all the same.
      LOG.warn(
          "Cannot set failover = {} on the replication slot {}. {}", wanted, name, e.getMessage());
    }
  }

  private boolean isFailoverSlot() {
    return state(session, name).filter(State::failover).isPresent();
  }

  /** Fails where the server would hold the log back for a standby that is not there. */
  public void requireStandbys() {
    if (isFailoverSlot()) {
      new SynchronizedStandbySlots(session).check().ifPresent(CheckupFinding::failAsOutage);
    }
  }

  /** The present end of the log. */
  public WalOffset currentOffset() {
    return identify().end();
  }

  /**
   * Fails once the server is on another timeline than this position. A standby's walsender goes on
   * across a promotion, so only a second connection can tell.
   */
  public void requireTimelineOf(WalOffset position) {
    long timeline = replication.queryOne("IDENTIFY_SYSTEM", row -> row.getLong(2));
    if (position.timeline() == null || position.timeline().id() != timeline) {
      throw SourceException.outage(
          "The standby %s has been promoted, or follows a new primary."
              .formatted(session.settings().address()));
    }
  }

  private record Identity(WalOffset end, TimelineHistory history) {}

  private Identity identify() {
    record Row(String system, long timeline, String end) {}
    Row row =
        replication.queryOne(
            "IDENTIFY_SYSTEM",
            found -> new Row(found.getString(1), found.getLong(2), found.getString(3)));
    TimelineHistory history = TimelineHistory.read(replication, row.timeline());
    long end = LogSequenceNumber.valueOf(row.end()).asLong();
    return new Identity(new WalOffset(row.system(), history.current(), end, null, end), history);
  }

  /**
   * Where the stream goes on.
   *
   * @param confirmed how far the slot has been; after a failover, often not as far as the position
   */
  public record Resumption(WalOffset position, long confirmed) {}

  /**
   * Checks that the slot goes on from the position.
   *
   * @param storedName the slot from which the position was read
   */
  public Resumption require(WalOffset stored, String storedName) {
    Identity server = identify();
    WalOffset current = server.end();
    if (!current.system().equals(stored.system())) {
      throw SourceException.gap(
          "The server in %s is not the one that was being read. If that one is still up and will not be read any more, its slot keeps WAL until you run there: %s"
              .formatted(session.setting("url"), drop(storedName)));
    }
    FailoverCheck failover = new FailoverCheck(session, server.history(), stored);
    WalOffset position = failover.position();
    State state =
        freeState()
            .orElseThrow(() -> failover.hasFailedOver() ? failover.slotLeftBehind() : gone());
    if (state.lost()) {
      throw SourceException.gap(invalidated(session));
    }
    if (current.lsn() < position.lsn()) {
      // After a restart, a standby replays some of its log again.
      throw session.isStandby()
          ? SourceException.outage(
              "The standby %s has not yet replayed all that Firn has read."
                  .formatted(session.settings().address()))
          : serverRestored();
    }
    if (state.confirmed() > position.lsn()) {
      throw SourceException.gap(
          "The replication slot %s is past what Kafka has: it was made again, or something else has read it."
              .formatted(name));
    }
    if (state.reader() != 0) {
      readCopy(state);
    }
    return new Resumption(position, state.confirmed());
  }

  private SourceException gone() {
    String onStandby =
        session.settings().replica() == null
            ? ""
            : " If the stream came from the standby, set %s = replica again, or drop the slot there."
                .formatted(session.setting("stream-from"));
    return SourceException.gap("The replication slot %s is gone.%s".formatted(name, onStandby));
  }

  /** The server drops the copy with this connection. The slot itself stays where it is. */
  private void readCopy(State held) {
    String fix =
        "The slot keeps WAL until that process has ended, so have an administrator look at it.";
    if (new PostgresPrerequisites(session).freeSlot().isPresent()) {
      throw SourceException.outage(stuck(held) + " " + fix);
    }
    copy = "firn_copy_" + walsender.pid();
    copy(name, copy, true);
    LOG.warn("{} Firn reads a temporary copy meanwhile. {}", stuck(held), fix);
  }

  public boolean readsCopy() {
    return copy != null;
  }

  private void copy(String from, String to, boolean temporary) {
    replication.execute(
        "SELECT pg_copy_logical_replication_slot(%s, %s, %s)"
            .formatted(PostgresSql.literal(from), PostgresSql.literal(to), temporary));
  }

  public static SourceException serverRestored() {
    return SourceException.gap(
        "The server's log lacks changes that were read from it: it was restored to an earlier point, or a replica that lagged took over.");
  }

  /** Has {@link #read} ask for this version of the publication of inserts; null for none. */
  public void followInserts(@Nullable String version) {
    inserts = version;
  }

  public PGReplicationStream read(long from) {
    if (copy == null) {
      previous.remember(walsender);
    }
    if (!session.encoding().isUtf8()) {
      // It then sends the database's own bytes.
      replication.execute("SET client_encoding = SQL_ASCII");
    }
    PGReplicationStream log = replication.call(open -> startStream(from));
    // The driver has set a timeout of a second, and would go on after it in the middle of a
    // message.
    replication.setNetworkTimeout(Duration.ZERO);
    return log;
  }

  private PGReplicationStream startStream(long from) throws SQLException {
    String publications = PostgresSql.name(session.settings().publication());
    if (inserts != null) {
      publications += "," + PostgresSql.name(InsertPublication.nameOf(session.settings()));
    }
    connection.clearWarnings();
    return connection
        .unwrap(PGConnection.class)
        .getReplicationAPI()
        .replicationStream()
        .logical()
        .withSlotName(PostgresSql.name(copy == null ? name : copy))
        .withStartPosition(LogSequenceNumber.valueOf(from))
        .withSlotOption("proto_version", 1)
        .withSlotOption("publication_names", publications)
        .withAutomaticFlush(false)
        .withStatusInterval(1, TimeUnit.SECONDS)
        .start();
  }

  /** Null if no message has come. */
  public @Nullable ByteBuffer readPending(PGReplicationStream log) {
    try {
      return log.readPending();
    } catch (SQLException e) {
      throw UNDEFINED_OBJECT.equals(e.getSQLState()) ? unpublished() : session.explain(e);
    }
  }

  /** Fails if the server has said, since the last call, that it left changes out. */
  public void requireNothingSkipped() throws SQLException {
    SQLWarning first = connection.getWarnings();
    connection.clearWarnings();
    for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning()) {
      // It has the same code for a standby that it waits for.
      if (NOT_IN_PREREQUISITE_STATE.equals(warning.getSQLState())
          && !String.valueOf(warning.getMessage()).contains(SynchronizedStandbySlots.SETTING)) {
        throw unpublished();
      }
    }
  }

  private SourceException unpublished() {
    InsertPublication publication = new InsertPublication(session);
    if (inserts != null && !publication.version().equals(Optional.of(inserts))) {
      return SourceException.outage(
          "The publication %s was dropped or renamed. Firn goes on without it, and resyncs its tables."
              .formatted(publication.name()));
    }
    return SourceException.gap(
        "The log has changes from a time when the publication %s did not exist."
            .formatted(session.settings().publication()));
  }

  public static Optional<State> state(PostgresSession session, String slot) {
    return session.queryFirst(
        STATE,
        row ->
            new State(
                row.getLong(1),
                row.getBoolean(2),
                row.getInt(3),
                row.getBoolean(4),
                row.getBoolean(5),
                row.getBoolean(6),
                row.getBoolean(7)),
        slot);
  }

  public static SourceException busy(PostgresSession session, String slot, State state) {
    return SourceException.outage(
        "The replication slot %s is being read by another process, which is %d on the server. If that goes on, stop it, or name another slot in %s."
            .formatted(slot, state.reader(), session.setting("slot")));
  }

  public static CheckupFinding unusable(PostgresSession session) {
    return CheckupFinding.fault(
        "The replication slot %s is for another database or plugin than pgoutput. Name another in %s."
            .formatted(session.settings().slot(), session.setting("slot")));
  }

  public static String invalidated(PostgresSession session) {
    String slot = session.settings().slot();
    return session.isTrue(
            "SELECT (to_jsonb(s) ->> 'conflicting')::boolean FROM pg_replication_slots s WHERE slot_name = ?",
            slot)
        ? "The standby invalidated the replication slot %s in a conflict with recovery. It needs hot_standby_feedback and a primary_slot_name."
            .formatted(slot)
        : "The server invalidated the replication slot %s, and removed log that had not been read."
            .formatted(slot);
  }

  public static String drop(String slot) {
    return "SELECT pg_drop_replication_slot(%s);".formatted(PostgresSql.literal(slot));
  }

  private Optional<State> usableState() {
    Optional<State> state = state(session, name);
    if (state.isPresent() && !state.get().usable()) {
      throw new SourceException(unusable(session));
    }
    return state;
  }

  private String stuck(State held) {
    return "The last connection to the replication slot %s hangs: its process %d on the server still holds the slot."
        .formatted(name, held.reader());
  }

  @Override
  public void close() {
    replication.close();
  }
}
