package dev.firn.source.mysql;

import static java.util.stream.Collectors.joining;

import dev.firn.config.SourceSettings;
import dev.firn.source.Concern;
import dev.firn.source.Hosting;
import dev.firn.source.SourceException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the server and the user must allow before the binlog can be trusted. */
final class Prerequisites {
  static final List<String> GLOBAL_GRANTS = List.of("REPLICATION SLAVE", "REPLICATION CLIENT");
  static final List<String> TABLE_GRANTS = List.of("SELECT", "LOCK TABLES");

  /** Of two lines that disagree, the later one holds. */
  private static final String CONFIGURE =
      " Put this at the end of [mysqld] in its configuration, and restart it:";

  private final Server server;
  private final SourceSettings settings;

  Prerequisites(Server server) {
    this.server = server;
    this.settings = server.settings();
  }

  static void requireMySql8(SourceSettings settings, DatabaseMetaData server) throws SQLException {
    String version = server.getDatabaseProductVersion();
    if (server.getDatabaseMajorVersion() < 8 || version.contains("MariaDB")) {
      throw new SourceException(
          Concern.fault(
              "source.%s.url names a server of version %s. Firn needs MySQL 8.0 or later."
                  .formatted(settings.name(), version)));
    }
  }

  static void check(Server server) {
    List<Concern> faults = new Prerequisites(server).faults();
    if (!faults.isEmpty()) {
      throw new SourceException(faults.get(0));
    }
  }

  List<Concern> faults() {
    return Stream.of(
            binlog(),
            variable("binlog_format", "ROW"),
            variable("binlog_row_image", "FULL"),
            variable("binlog_row_value_options", ""),
            grants().or(this::database),
            replicaUpdates(),
            binlogFilter())
        .flatMap(Optional::stream)
        .toList();
  }

  boolean showsBinlog() {
    return hasBinlog() && grants().isEmpty();
  }

  boolean hasBinlog() {
    return server.text("SELECT @@global.log_bin").equals("1");
  }

  private Optional<Concern> binlog() {
    if (hasBinlog()) {
      return Optional.empty();
    }
    String problem = "The server of %s has log_bin = OFF.".formatted(settings);
    return Optional.of(
        switch (hosting()) {
          case OWN -> Concern.fault(problem + CONFIGURE, "log_bin = binlog");
          case RDS ->
              Concern.fault(
                  problem
                      + " Give the RDS instance a backup retention period of a day or more, which turns the binlog on.");
          case AURORA -> Hosting.AURORA.setting(true, problem, "binlog_format", "ROW", true);
          case CLOUD_SQL ->
              Concern.fault(
                  problem
                      + " Turn on the Cloud SQL instance's point-in-time recovery, which restarts it with a binlog.");
        });
  }

  private Optional<Concern> variable(String variable, String wanted) {
    String value = server.text("SELECT @@global." + variable);
    if (value.equalsIgnoreCase(wanted)) {
      return Optional.empty();
    }
    Hosting hosting = hosting();
    return Optional.of(
        hosting.setting(
            true,
            "The server of %s has %s = %s, which each client keeps until it connects again."
                .formatted(settings, variable, value),
            variable,
            wanted,
            hosting == Hosting.AURORA,
            "SET PERSIST %s = '%s';".formatted(variable, wanted)));
  }

  private Optional<Concern> grants() {
    // SHOW GRANTS includes what active roles give.
    List<String> grants = server.query("SHOW GRANTS", row -> row.getString(1));
    List<String> global = lacking(GLOBAL_GRANTS, grants, "\\*\\.\\*");
    List<String> onTables = lacking(TABLE_GRANTS, grants, "(?!`(performance_schema|mysql)`)");
    if (global.isEmpty() && onTables.isEmpty()) {
      return Optional.empty();
    }
    List<String> steps = new ArrayList<>();
    if (!global.isEmpty()) {
      steps.add(grant(global, "*", account()));
    }
    if (!onTables.isEmpty()) {
      steps.add(grant(onTables, databases(settings), account()));
    }
    String all = Stream.concat(global.stream(), onTables.stream()).collect(joining(", "));
    return Optional.of(
        new Concern(
            true,
            "The user in source.%s.url lacks %s. As an administrator, run:"
                .formatted(settings.name(), all),
            steps));
  }

  private static List<String> lacking(List<String> privileges, List<String> grants, String object) {
    return privileges.stream()
        .filter(
            privilege -> {
              Pattern granted =
                  Pattern.compile(
                      "GRANT [^`]*\\b(ALL PRIVILEGES|" + privilege + ")\\b[^`]* ON " + object);
              return grants.stream().noneMatch(grant -> granted.matcher(grant).lookingAt());
            })
        .toList();
  }

  private Optional<Concern> database() {
    String database = settings.database();
    if (database == null
        || server.query("SHOW DATABASES", row -> row.getString(1)).stream()
            .anyMatch(database::equalsIgnoreCase)) {
      return Optional.empty();
    }
    return Optional.of(
        Concern.fault(
            "source.%s.url names the database %s, which does not exist or which %s may not read. Correct the name; or, as an administrator, run:"
                .formatted(settings.name(), database, settings.user()),
            grant(TABLE_GRANTS, databases(settings), account())));
  }

  private Optional<Concern> replicaUpdates() {
    boolean logsReplicated =
        server
            .query("SHOW GLOBAL VARIABLES LIKE 'log\\_%\\_updates'", row -> row.getString(2))
            .contains("ON");
    // Unlike the tables of performance_schema, these need only REPLICATION CLIENT.
    String sources = server.isAtLeast(8, 2) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
    if (logsReplicated || !showsBinlog() || server.query(sources, row -> true).isEmpty()) {
      return Optional.empty();
    }
    String problem =
        "The server of %s is a replica with log_replica_updates = OFF, so its binlog lacks what it replicates."
            .formatted(settings);
    Hosting hosting = hosting();
    return Optional.of(
        hosting == Hosting.OWN
            ? Concern.fault(problem + CONFIGURE, "log_replica_updates = ON")
            : hosting.setting(true, problem, "log_replica_updates", "ON", true));
  }

  /**
   * Nothing that Firn's user may see shows that a table was emptied, so it cannot make up for it.
   */
  private Optional<Concern> binlogFilter() {
    if (settings.acceptsBinlogFilters() || !showsBinlog() || !BinlogFilter.of(server).isSet()) {
      return Optional.empty();
    }
    return Optional.of(
        Concern.fault(
            "The server of %s has binlog-do-db or binlog-ignore-db, which filter DDL by the session's default database and not by the table's. Firn does not notice a TRUNCATE that is left out in this way. Remove the option from the server's configuration, and restart it. Or, if every session selects a table's database before DDL on it, set source.%s.binlog-filters = accept."
                .formatted(settings, settings.name())));
  }

  Hosting hosting() {
    if (!server
        .text(
            "SELECT VARIABLE_VALUE FROM performance_schema.global_variables WHERE VARIABLE_NAME = 'aurora_version'")
        .isEmpty()) {
      return Hosting.AURORA;
    }
    if (server.text("SELECT @@basedir").startsWith("/rdsdbbin/")) {
      return Hosting.RDS;
    }
    return server.text("SELECT @@version").contains("-google") ? Hosting.CLOUD_SQL : Hosting.OWN;
  }

  /** Azure's servers have variables of their own, and say so in their version or their name. */
  boolean isOnAzure() {
    return settings.host().toLowerCase(Locale.ROOT).contains(".mysql.database.")
        || server.text("SELECT @@version").contains("azure")
        || !server.text("SHOW GLOBAL VARIABLES LIKE 'aad\\_auth\\_only'").isEmpty();
  }

  /** As a GRANT spells it. */
  String account() {
    String account = server.text("SELECT CURRENT_USER()");
    int at = account.lastIndexOf('@');
    return TableName.quote(account.substring(0, at))
        + "@"
        + TableName.quote(account.substring(at + 1));
  }

  static String databases(SourceSettings settings) {
    String database = settings.database();
    return database == null ? "*" : TableName.quote(database);
  }

  static String grantAdvice(String account) {
    return "As an administrator, run: "
        + grant(
            Stream.concat(TABLE_GRANTS.stream(), GLOBAL_GRANTS.stream()).toList(), "*", account);
  }

  static String grant(List<String> privileges, String databases, String account) {
    return "GRANT %s ON %s.* TO %s;".formatted(String.join(", ", privileges), databases, account);
  }
}
