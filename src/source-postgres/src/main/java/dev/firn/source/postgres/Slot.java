package dev.firn.source.postgres;

import dev.firn.source.Concern;
import dev.firn.source.Jdbc;
import dev.firn.source.SourceException;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The replication slot, and Debezium's connection to it. */
final class Slot implements AutoCloseable {

  record State(long confirmed, boolean lost, int reader, boolean usable) {}

  private static final Logger LOG = LoggerFactory.getLogger(Slot.class);
  private static final int HAS_FAILOVER = 17;

  /** The warning with which PostgreSQL 18 skips changes while their publication is missing. */
  private static final String NOT_IN_PREREQUISITE_STATE = "55000";

  private static final String STATE =
      """
      SELECT confirmed_flush_lsn - '0/0', wal_status = 'lost' OR (to_jsonb(s) ->> 'conflicting')::boolean
          OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
        active_pid, plugin = 'pgoutput' AND database = current_database()
      FROM pg_replication_slots s WHERE slot_name = ?""";

  private final Server server;
  private final String name;
  private final ReplicationConnection debezium;
  private final Connection connection;
  private final Walsender walsender;
  private final PreviousWalsender previous;

  /** A temporary copy, which is read while a process that hangs keeps the slot itself. */
  private @Nullable String copy;

  Slot(Server server, PreviousWalsender previous) throws SQLException {
    this.previous = previous;
    this.server = server;
    this.name = server.settings().slot();
    this.debezium =
        ReplicationConnection.builder(server.config())
            .withSlot(name)
            .withPublication(server.settings().publication())
            .withPublicationAutocreateMode(PostgresConnectorConfig.AutoCreateMode.DISABLED)
            .withPlugin(server.config().plugin())
            .dropSlotOnClose(false)
            .createFailOverSlot(failsOver(server))
            .build();
    this.connection = ((JdbcConnection) debezium).connection(false);
    // With a timeout, the server frees the slot of a reader whose connection hangs.
    server.prepare(connection, "SET wal_sender_timeout = '30s'; SET client_min_messages = warning");
    this.walsender = Walsender.of(connection);
  }

  Walsender walsender() {
    return walsender;
  }

  /**
   * Empty if there is no such slot. Throws if it is for something else or has a reader, unless that
   * is left from Firn's last connection and will not end.
   */
  Optional<State> freeState(Connection sql) throws SQLException {
    Optional<State> state = usableState(sql);
    if (state.isEmpty() || state.get().reader() == 0) {
      return state;
    }
    if (!previous.terminate(sql, state.get().reader())) {
      throw busy(server, name, state.get());
    }
    state = usableState(sql);
    if (state.isPresent() && state.get().reader() != 0 && !previous.isOverdue()) {
      throw Server.outage(stuck(state.get()) + " Firn has asked it to end, and tries again.");
    }
    return state;
  }

  void create(Connection sql) throws SQLException {
    Prerequisites.refuse(new Prerequisites(server, sql).freeSlot());
    LOG.info("Making the replication slot {}, once running transactions have ended", name);
    debezium.createReplicationSlot();
  }

  void createAsCopyOf(Connection sql, String former) throws SQLException {
    Prerequisites.refuse(new Prerequisites(server, sql).freeSlot());
    copy(former, name, false);
    LOG.info("Made the replication slot {} as a copy of {}", name, former);
    if (failsOver(server) && sql.getMetaData().getDatabaseMajorVersion() >= HAS_FAILOVER) {
      Jdbc.execute(connection, "ALTER_REPLICATION_SLOT %s (FAILOVER)".formatted(Sql.name(name)));
    }
  }

  /** The present end of the log. */
  Position now() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("IDENTIFY_SYSTEM")) {
      row.next();
      return new Position(
          row.getString("systemid"),
          LogSequenceNumber.valueOf(row.getString("xlogpos")).asLong(),
          null);
    }
  }

  /**
   * Checks that the slot goes on from the position, and returns how far it has been confirmed.
   *
   * @param storedName the slot from which the position was read
   */
  long require(Connection sql, Position stored, String storedName) throws SQLException {
    Position now = now();
    if (!now.system().equals(stored.system())) {
      throw Server.gap(
          "The server in %s is not the one that was being read. If that one is still up and is not to be read again, its slot keeps WAL until you run there: %s"
              .formatted(server.setting("url"), drop(storedName)));
    }
    State state =
        freeState(sql)
            .orElseThrow(() -> Server.gap("The replication slot %s is gone.".formatted(name)));
    if (state.lost()) {
      throw Server.gap(invalidated(name));
    }
    if (now.lsn() < stored.lsn()) {
      throw restored();
    }
    if (state.confirmed() > stored.lsn()) {
      throw Server.gap(
          "The replication slot %s is past what Kafka has: it was made again, or something else has read it."
              .formatted(name));
    }
    if (state.reader() != 0) {
      readCopy(sql, state);
    }
    return state.confirmed();
  }

  /** The server drops the copy with this connection. The slot itself stays where it is. */
  private void readCopy(Connection sql, State held) throws SQLException {
    String fix =
        "The slot keeps WAL until that process has ended, so have an administrator look at it.";
    if (new Prerequisites(server, sql).freeSlot().isPresent()) {
      throw Server.outage(stuck(held) + " " + fix);
    }
    copy = "firn_copy_" + walsender.pid();
    copy(name, copy, true);
    LOG.warn("{} Firn reads a temporary copy meanwhile. {}", stuck(held), fix);
  }

  boolean readsCopy() {
    return copy != null;
  }

  private void copy(String from, String to, boolean temporary) throws SQLException {
    Jdbc.execute(
        connection,
        "SELECT pg_copy_logical_replication_slot(%s, %s, %s)"
            .formatted(Sql.literal(from), Sql.literal(to), temporary));
  }

  static SourceException restored() {
    return Server.gap(
        "The server's log lacks changes that were read from it: it was restored to an earlier point, or a replica that lagged took over.");
  }

  PGReplicationStream read(long from) throws SQLException {
    if (copy == null) {
      previous.remember(walsender);
    }
    ServerEncoding.stopConverting(connection);
    connection.clearWarnings();
    PGReplicationStream log =
        connection
            .unwrap(PGConnection.class)
            .getReplicationAPI()
            .replicationStream()
            .logical()
            .withSlotName(Sql.name(copy == null ? name : copy))
            .withStartPosition(LogSequenceNumber.valueOf(from))
            .withSlotOption("proto_version", 1)
            .withSlotOption("publication_names", Sql.name(server.settings().publication()))
            .withAutomaticFlush(false)
            .withStatusInterval(1, TimeUnit.SECONDS)
            .start();
    // The driver has set a timeout of a second, and would go on after it in the middle of a
    // message.
    connection.setNetworkTimeout(Runnable::run, 0);
    return log;
  }

  /** Whether the server has said, since the last call, that it left changes out. */
  boolean hasSkippedChanges() throws SQLException {
    SQLWarning first = connection.getWarnings();
    connection.clearWarnings();
    for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning()) {
      if (NOT_IN_PREREQUISITE_STATE.equals(warning.getSQLState())) {
        return true;
      }
    }
    return false;
  }

  static Optional<State> state(Server server, Connection sql) throws SQLException {
    return state(sql, server.settings().slot());
  }

  static Optional<State> state(Connection sql, String slot) throws SQLException {
    return Jdbc.query(
            sql,
            STATE,
            row -> new State(row.getLong(1), row.getBoolean(2), row.getInt(3), row.getBoolean(4)),
            slot)
        .stream()
        .findFirst();
  }

  static SourceException busy(Server server, String slot, State state) {
    return Server.outage(
        "The replication slot %s is being read by another process, which is %d on the server. If that goes on, stop it, or name another slot in %s."
            .formatted(slot, state.reader(), server.setting("slot")));
  }

  static Concern unusable(Server server) {
    return Concern.fault(
        "The replication slot %s is for another database or plugin than pgoutput. Name another in %s."
            .formatted(server.settings().slot(), server.setting("slot")));
  }

  static String invalidated(String slot) {
    return "The server invalidated the replication slot %s, and removed log that had not been read."
        .formatted(slot);
  }

  static String drop(String slot) {
    return "SELECT pg_drop_replication_slot(%s);".formatted(Sql.literal(slot));
  }

  static void drop(Connection sql, String slot) throws SQLException {
    Jdbc.execute(sql, drop(slot));
  }

  private Optional<State> usableState(Connection sql) throws SQLException {
    Optional<State> state = state(server, sql);
    if (state.isPresent() && !state.get().usable()) {
      throw new SourceException(unusable(server));
    }
    return state;
  }

  private String stuck(State held) {
    return "The last connection to the replication slot %s hangs: its process %d on the server still holds the slot."
        .formatted(name, held.reader());
  }

  private static boolean failsOver(Server server) {
    return server.options().getBoolean("slot.failover", false);
  }

  @Override
  public void close() {
    Sql.abort(connection);
  }
}
