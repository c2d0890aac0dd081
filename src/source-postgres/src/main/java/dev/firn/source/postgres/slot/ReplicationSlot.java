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

  public record State(long confirmed, boolean lost, int reader, boolean usable) {}

  private static final Logger LOG = LoggerFactory.getLogger(ReplicationSlot.class);
  private static final int HAS_FAILOVER = 17;

  /** The warning with which PostgreSQL 18 skips changes while their publication is missing. */
  private static final String NOT_IN_PREREQUISITE_STATE = "55000";

  /** The error with which earlier releases stop there. */
  private static final String UNDEFINED_OBJECT = "42704";

  private static final String STATE =
      """
      SELECT confirmed_flush_lsn - '0/0', wal_status = 'lost' OR (to_jsonb(s) ->> 'conflicting')::boolean
          OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
        active_pid, plugin = 'pgoutput' AND database = current_database()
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

  public BackendProcess walsender() {
    return walsender;
  }

  /**
   * Empty if there is no such slot. Throws if it is for something else or has a reader, unless that
   * is left from Firn's last connection and will not end.
   */
  public Optional<State> freeState() {
    Optional<State> state = usableState();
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
    if (session.server().debezium().wantsFailoverSlot() && session.majorVersion() >= HAS_FAILOVER) {
      replication.execute("ALTER_REPLICATION_SLOT %s (FAILOVER)".formatted(PostgresSql.name(name)));
    }
  }

  /** The present end of the log. */
  public WalOffset currentOffset() {
    return replication.queryOne(
        "IDENTIFY_SYSTEM",
        row -> {
          long end = LogSequenceNumber.valueOf(row.getString("xlogpos")).asLong();
          return new WalOffset(row.getString("systemid"), end, null);
        });
  }

  /**
   * Checks that the slot goes on from the position, and returns how far it has been confirmed.
   *
   * @param storedName the slot from which the position was read
   */
  public long require(WalOffset stored, String storedName) {
    WalOffset current = currentOffset();
    if (!current.system().equals(stored.system())) {
      throw SourceException.gap(
          "The server in %s is not the one that was being read. If that one is still up and is not to be read again, its slot keeps WAL until you run there: %s"
              .formatted(session.setting("url"), drop(storedName)));
    }
    State state =
        freeState()
            .orElseThrow(
                () -> SourceException.gap("The replication slot %s is gone.".formatted(name)));
    if (state.lost()) {
      throw SourceException.gap(invalidated(name));
    }
    if (current.lsn() < stored.lsn()) {
      throw serverRestored();
    }
    if (state.confirmed() > stored.lsn()) {
      throw SourceException.gap(
          "The replication slot %s is past what Kafka has: it was made again, or something else has read it."
              .formatted(name));
    }
    if (state.reader() != 0) {
      readCopy(state);
    }
    return state.confirmed();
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
      if (NOT_IN_PREREQUISITE_STATE.equals(warning.getSQLState())) {
        throw unpublished();
      }
    }
  }

  private SourceException unpublished() {
    InsertPublication publication = new InsertPublication(session);
    if (inserts != null && !publication.version().equals(Optional.of(inserts))) {
      return SourceException.outage(
          "The publication %s was dropped or renamed. Firn goes on without it, and reads its tables again."
              .formatted(publication.name()));
    }
    return SourceException.gap(
        "The log has changes from a time when the publication %s did not exist."
            .formatted(session.settings().publication()));
  }

  public static Optional<State> state(PostgresSession session, String slot) {
    return session.queryFirst(
        STATE,
        row -> new State(row.getLong(1), row.getBoolean(2), row.getInt(3), row.getBoolean(4)),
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

  public static String invalidated(String slot) {
    return "The server invalidated the replication slot %s, and removed log that had not been read."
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
