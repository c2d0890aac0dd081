package dev.firn.source.mariadb;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.connection.ReplicaStatus;
import dev.firn.source.mysql.connection.ServerDialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** MariaDB's versions, variables and privileges. */
final class MariaDbServer implements ServerDialect {

  /** Before 11.0, the version follows one that old clients accept. */
  private static final Pattern TOO_OLD = Pattern.compile("(5\\.5\\.5-)?+(5|10\\.[0-5])\\..*");

  private static final Duration COMMIT_WAIT = Duration.ofSeconds(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  /** More than the checkpoints in a binlog take, which are all that can overtake a commit. */
  private static final int CHECKPOINT_BYTES = 1024;

  @Override
  public String product() {
    return "MariaDB";
  }

  @Override
  public boolean isAurora(MySqlSession session) {
    return false;
  }

  @Override
  public Optional<String> objection(String version) {
    if (!version.contains("MariaDB")) {
      return Optional.of(
          "That is not MariaDB. For MySQL, begin the URL with mysql:// instead of mariadb://.");
    }
    return TOO_OLD.matcher(version).matches()
        ? Optional.of("Firn needs MariaDB 10.6 or later.")
        : Optional.empty();
  }

  /** The query cache would answer a probe that should wait for a lock. */
  @Override
  public List<String> sessionSettings() {
    return List.of(
        "SET max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, innodb_table_locks = ON, innodb_lock_wait_timeout = 0, query_cache_type = OFF, sql_quote_show_create = ON",
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }

  @Override
  public String identity(MySqlSession session) {
    return session.text("SELECT @@global.server_id");
  }

  /**
   * A Galera node counts as a replica, since it too leaves the others' writes out of its binlog.
   */
  @Override
  public List<Boolean> replicationChannels(MySqlSession session) {
    List<Boolean> channels = new ArrayList<>();
    int refusal =
        MySqlSession.errorCodeOf(
            () -> channels.addAll(ServerDialect.super.replicationChannels(session)));
    // Without SLAVE MONITOR, a replica shows by its threads or by GTIDs that its binlog lacks.
    if (refusal != 0 && !status(session, "Slaves\\_running").equals(List.of("0"))) {
      channels.add(true);
    } else if ((refusal != 0 && session.isTrue("SELECT @@gtid_current_pos <> @@gtid_binlog_pos"))
        || session.variable("wsrep_on").equals("ON")) {
      channels.add(false);
    }
    return channels;
  }

  @Override
  public String showReplicaStatus(MySqlSession session) {
    return "SHOW ALL SLAVES STATUS";
  }

  /** In gtid_current_pos, the next replicated transaction would hide one of its own. */
  @Override
  public String executedGtids(MySqlSession session) {
    long own = Long.parseLong(identity(session));
    return MariaDbGtid.join(
        Stream.concat(
                MariaDbGtid.ofVariable(session, "gtid_slave_pos").stream(),
                MariaDbGtid.ofVariable(session, "gtid_binlog_state").stream()
                    .filter(gtid -> gtid.server() == own))
            .toList());
  }

  @Override
  public List<String> applierPositionTables() {
    return List.of("mysql.gtid_slave_pos");
  }

  /** Each domain commits in order. In another engine, the table may not be the one in use. */
  @Override
  public Optional<Predicate<ChangeOrigin>> appliedIn(MySqlSession snapshot, ReplicaStatus status) {
    String engine =
        "SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME = 'gtid_slave_pos'";
    if (!snapshot.text(engine).equals("InnoDB")) {
      return Optional.empty();
    }
    Map<Long, MariaDbGtid> last = new HashMap<>();
    snapshot
        .query(
            "SELECT CONCAT_WS('-', domain_id, server_id, seq_no) FROM mysql.gtid_slave_pos ORDER BY sub_id",
            row -> MariaDbGtid.parse(row.getString(1)))
        .forEach(gtid -> last.put(gtid.domain(), gtid));
    return Optional.of(
        change -> {
          MariaDbGtid gtid = MariaDbGtid.parse(requireNonNull(change.transaction()));
          MariaDbGtid end = last.get(gtid.domain());
          return end != null && Long.compareUnsigned(gtid.sequence(), end.sequence()) <= 0;
        });
  }

  @Override
  public String replicaUpdatesVariable() {
    return "log_slave_updates";
  }

  @Override
  public String persist(String variable, String literal) {
    return "SET GLOBAL %1$s = %2$s; -- To outlast a restart, put %1$s = %2$s under [mysqld] too."
        .formatted(variable, literal);
  }

  @Override
  public List<String> globalPrivileges() {
    return List.of("REPLICATION SLAVE", "BINLOG MONITOR");
  }

  @Override
  public String optionalGrants(String account) {
    return "-- Shows whether the server is a replica, even while it is stopped.\nGRANT SLAVE MONITOR ON *.* TO %s;"
        .formatted(account);
  }

  @Override
  public boolean hasPerformanceSchema() {
    return false;
  }

  /** An XA COMMIT counts as visible too early, so all that are prepared must have ended. */
  @Override
  public boolean confirmsCommits(MySqlSession session) {
    BinlogPosition end = session.binlogEnd();
    Set<String> prepared = preparedXids(session);
    long deadline = System.nanoTime() + COMMIT_WAIT.toNanos();
    while (!prepared.isEmpty() || !isVisible(session, end)) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      TableReader.pause(POLL_INTERVAL);
      prepared.retainAll(preparedXids(session));
    }
    return true;
  }

  /**
   * A new file or a checkpoint moves the visible end past a commit that waits for a replica. While
   * any waits, only a later commit is proof.
   */
  private static boolean isVisible(MySqlSession session, BinlogPosition end) {
    boolean noneWaits = status(session, "Rpl_semi_sync_master_wait_sessions").equals(List.of("0"));
    List<String> shown = status(session, "Binlog\\_snapshot\\_%");
    BinlogPosition visible = new BinlogPosition(shown.get(0), Long.parseLong(shown.get(1)));
    return noneWaits
        ? visible.hasReached(end)
        : visible.file().equals(end.file()) && visible.offset() > end.offset() + CHECKPOINT_BYTES;
  }

  /**
   * A prepared XA transaction that has lost its session holds only InnoDB's locks, which LOCK
   * TABLES asks for only within a transaction. It does not wait for them, since writers would have
   * to.
   */
  @Override
  public boolean tryLockingTable(MySqlSession session, MySqlTableName table) {
    session.execute("SET autocommit = OFF");
    try {
      return ServerDialect.super.tryLockingTable(session, table);
    } finally {
      session.execute("SET autocommit = ON");
    }
  }

  private static Set<String> preparedXids(MySqlSession session) {
    return new HashSet<>(session.query("XA RECOVER FORMAT = 'SQL'", row -> row.getString("data")));
  }

  private static List<String> status(MySqlSession session, String pattern) {
    return session.query("SHOW STATUS LIKE ?", row -> row.getString(2), pattern);
  }
}
