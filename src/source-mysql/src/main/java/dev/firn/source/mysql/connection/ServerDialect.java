package dev.firn.source.mysql.connection;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A server's versions, variables and privileges. */
public interface ServerDialect {

  default String product() {
    return "MySQL";
  }

  default boolean isAurora(MySqlSession session) {
    return !session
        .text(
            "SELECT VARIABLE_VALUE FROM performance_schema.global_variables WHERE VARIABLE_NAME = 'aurora_version'")
        .isEmpty();
  }

  /** What to do about a server that this dialect cannot read, by the version that it announces. */
  default Optional<String> objection(String version) {
    if (version.contains("MariaDB")) {
      return Optional.of("Begin the URL with mariadb:// instead of mysql://.");
    }
    return version.matches("[0-7]\\..*")
        ? Optional.of("Firn needs MySQL 8.0 or later.")
        : Optional.empty();
  }

  /** Statements that lift time limits, and make the session's transactions REPEATABLE READ. */
  default List<String> sessionSettings() {
    return List.of(
        "SET max_execution_time = 0, transaction_isolation = 'REPEATABLE-READ' /*!80030 , show_gipk_in_create_table_and_information_schema = ON */");
  }

  /** Tells the server from its replicas. */
  default String identity(MySqlSession session) {
    return session.text("SELECT @@server_uuid");
  }

  /** For each channel by which the server replicates, whether it is applying changes. */
  default List<Boolean> replicationChannels(MySqlSession session) {
    return ReplicaStatus.ofChannels(session).stream().map(ReplicaStatus::isApplying).toList();
  }

  /** Unlike the tables of performance_schema, this needs only REPLICATION CLIENT. */
  default String showReplicaStatus(MySqlSession session) {
    return session.isAtLeast(8, 1) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
  }

  /** Both those that it has replicated and its own. */
  default String executedGtids(MySqlSession session) {
    return session.text("SELECT @@global.gtid_executed");
  }

  /**
   * Which of its source's transactions a snapshot on a replica sees, by {@link
   * #applierPositionTables}. Empty if they do not tell.
   */
  default Optional<Predicate<ChangeOrigin>> appliedIn(MySqlSession snapshot, ReplicaStatus status) {
    return status
        .lastCommit(snapshot)
        .map(
            end ->
                change -> !BinlogPosition.parse(requireNonNull(change.position())).hasReached(end));
  }

  /** Where a replica's appliers store their place in the source's binlog, with each transaction. */
  default List<String> applierPositionTables() {
    return List.of("mysql.slave_relay_log_info", "mysql.slave_worker_info");
  }

  /** The variable that has a replica log what it replicates. */
  default String replicaUpdatesVariable() {
    return "log_replica_updates";
  }

  /** The step that sets a variable for good. */
  default String persist(String variable, String literal) {
    return "SET PERSIST %s = %s;".formatted(variable, literal);
  }

  default List<String> globalPrivileges() {
    return List.of("REPLICATION SLAVE", "REPLICATION CLIENT");
  }

  /** The grants that Firn can do without, each under a comment. */
  default String optionalGrants(String account) {
    return """
        -- Shows which transactions are committing. Without it, snapshots take brief locks.
        GRANT SELECT ON performance_schema.threads TO %1$s;
        -- Names the triggers in use. Without it, a write in statement format has its whole database read again.
        GRANT SELECT ON performance_schema.events_statements_summary_by_program TO %1$s;"""
        .formatted(account);
  }

  /** Whether it can be trusted to name all committing threads, triggers and functions. */
  default boolean hasPerformanceSchema() {
    return true;
  }

  /** Waits a moment for the server's own word that reads see all that is in the binlog now. */
  default boolean confirmsCommits(MySqlSession session) {
    return false;
  }

  /** Keeps a table's writers out until UNLOCK TABLES. False if one of them has not ended. */
  default boolean tryLockingTable(MySqlSession session, MySqlTableName table) {
    return session.tryLocking("LOCK TABLES " + table.sql() + " READ");
  }
}
