package dev.firn.source.mariadb;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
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
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** MariaDB's versions, variables and privileges. */
final class MariaDbServer implements ServerDialect {

  /** Before 11.0, the version follows one that old clients accept. */
  private static final Pattern TOO_OLD = Pattern.compile("(5\\.5\\.5-)?+(5|10\\.[0-5])\\..*");

  private static final Duration COMMIT_WAIT = Duration.ofSeconds(2);
  private static final Duration XA_COMMIT_WAIT = Duration.ofSeconds(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  @Override
  public String product() {
    return "MariaDB";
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
        "SET max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, query_cache_type = OFF, sql_quote_show_create = ON",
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

  @Override
  public String executedGtids(MySqlSession session) {
    return session.text("SELECT @@global.gtid_current_pos");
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
  public boolean listsPrograms() {
    return false;
  }

  /**
   * The server tells up to where in the binlog commits are visible, but counts an XA COMMIT a
   * moment early. An XA transaction that stays prepared beyond that moment is not committing.
   */
  @Override
  public boolean awaitCommits(MySqlSession session, BooleanSupplier byThreads) {
    BinlogPosition end = session.binlogEnd();
    boolean visible = await(COMMIT_WAIT, () -> visibleEnd(session).hasReached(end));
    Set<String> prepared = preparedXids(session);
    await(
        XA_COMMIT_WAIT,
        () -> {
          prepared.retainAll(prepared.isEmpty() ? Set.of() : preparedXids(session));
          return prepared.isEmpty();
        });
    return visible;
  }

  private static BinlogPosition visibleEnd(MySqlSession session) {
    List<String> fileAndOffset = status(session, "Binlog\\_snapshot\\_%");
    return new BinlogPosition(fileAndOffset.get(0), Long.parseLong(fileAndOffset.get(1)));
  }

  private static Set<String> preparedXids(MySqlSession session) {
    return new HashSet<>(session.query("XA RECOVER FORMAT = 'SQL'", row -> row.getString("data")));
  }

  private static List<String> status(MySqlSession session, String pattern) {
    return session.query("SHOW STATUS LIKE ?", row -> row.getString(2), pattern);
  }

  private static boolean await(Duration limit, BooleanSupplier condition) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      TableReader.pause(POLL_INTERVAL);
    }
    return true;
  }
}
