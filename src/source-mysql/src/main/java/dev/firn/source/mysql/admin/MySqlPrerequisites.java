package dev.firn.source.mysql.admin;

import static java.util.stream.Collectors.joining;

import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.ServerDialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the server and the user must allow before the binlog can be trusted. */
public final class MySqlPrerequisites {

  /** Of two lines that disagree, the later one holds. */
  private static final String CONFIGURE =
      " Put this at the end of [mysqld] in its configuration, and restart it:";

  private final MySqlSession session;
  private final SourceSettings settings;
  private final ServerDialect server;

  public MySqlPrerequisites(MySqlSession session) {
    this.session = session;
    this.settings = session.settings();
    this.server = session.dialect().server();
  }

  public List<CheckupFinding> faults() {
    return Stream.of(
            binlog(),
            variable("binlog_format", "ROW"),
            variable("binlog_row_image", "FULL"),
            variable("binlog_row_value_options", ""),
            variable("binlog_storage_engine", ""),
            grants().or(this::database),
            replicaUpdates(),
            binlogFilter())
        .flatMap(Optional::stream)
        .toList();
  }

  boolean showsBinlog() {
    return hasBinlog() && grants().isEmpty();
  }

  private boolean hasBinlog() {
    return session.isTrue("SELECT @@global.log_bin");
  }

  private Optional<CheckupFinding> binlog() {
    if (hasBinlog()) {
      return Optional.empty();
    }
    String problem = "The server of %s has log_bin = OFF.".formatted(settings);
    return Optional.of(
        switch (hosting()) {
          case OWN, NEON, SUPABASE -> CheckupFinding.fault(problem + CONFIGURE, "log_bin = binlog");
          case RDS ->
              CheckupFinding.fault(
                  problem
                      + " Give the RDS instance a backup retention period of a day or more, which turns the binlog on.");
          case AURORA ->
              session.isTrue("SELECT @@innodb_read_only")
                  ? CheckupFinding.fault(
                      problem
                          + " An Aurora reader has no binlog. Name the cluster's writer endpoint.")
                  : DatabaseHosting.AURORA.setting(true, problem, "binlog_format", "ROW", true);
          case AZURE -> DatabaseHosting.AZURE.setting(true, problem, "log_bin", "ON", true);
          case CLOUD_SQL ->
              CheckupFinding.fault(
                  problem
                      + " Turn on the Cloud SQL instance's point-in-time recovery, which restarts it with a binlog.");
        });
  }

  private Optional<CheckupFinding> variable(String variable, String wanted) {
    String value = session.variable(variable);
    if (value.equalsIgnoreCase(wanted)) {
      return Optional.empty();
    }
    DatabaseHosting hosting = hosting();
    return Optional.of(
        hosting.setting(
            true,
            "The server of %s has %s = %s, which each client keeps until it connects again."
                .formatted(settings, variable, value),
            variable,
            wanted,
            hosting == DatabaseHosting.AURORA,
            server.persist(variable, "'" + wanted + "'")));
  }

  public Optional<CheckupFinding> grants() {
    // SHOW GRANTS includes what active roles give.
    List<String> grants = session.query("SHOW GRANTS", row -> row.getString(1));
    List<String> global = lacking(server.globalPrivileges(), grants, "\\*\\.\\*");
    List<String> onTables =
        lacking(MySqlGrants.ON_TABLES, grants, "(?!`(performance_schema|mysql)`)");
    if (global.isEmpty() && onTables.isEmpty()) {
      return Optional.empty();
    }
    String account = MySqlGrants.account(session);
    List<String> steps = new ArrayList<>();
    if (!global.isEmpty()) {
      steps.add(MySqlGrants.grant(global, null, account));
    }
    if (!onTables.isEmpty()) {
      steps.add(MySqlGrants.grant(onTables, settings.database(), account));
    }
    String all = Stream.concat(global.stream(), onTables.stream()).collect(joining(", "));
    String text = "The user in %s lacks %s. As an administrator, run:";
    return Optional.of(new CheckupFinding(true, text.formatted(settings.key("url"), all), steps));
  }

  private static List<String> lacking(List<String> privileges, List<String> grants, String object) {
    return privileges.stream()
        .filter(
            privilege -> {
              Pattern granted =
                  Pattern.compile(
                      "GRANT [^`]*\\b(ALL PRIVILEGES|" + privilege + ")(,[^`]*)? ON " + object);
              return grants.stream().noneMatch(grant -> granted.matcher(grant).lookingAt());
            })
        .toList();
  }

  private Optional<CheckupFinding> database() {
    String database = settings.database();
    if (database == null
        || session.query("SHOW DATABASES", row -> row.getString(1)).stream()
            .anyMatch(database::equalsIgnoreCase)) {
      return Optional.empty();
    }
    return Optional.of(
        CheckupFinding.fault(
            "source.%s.url names the database %s, which does not exist or which %s may not read. Correct the name; or, as an administrator, run:"
                .formatted(settings.name(), database, settings.user()),
            MySqlGrants.grant(MySqlGrants.ON_TABLES, database, MySqlGrants.account(session))));
  }

  private Optional<CheckupFinding> replicaUpdates() {
    boolean logsReplicated =
        session
            .query("SHOW GLOBAL VARIABLES LIKE 'log\\_%\\_updates'", row -> row.getString(2))
            .contains("ON");

    if (logsReplicated || !showsBinlog() || server.replicationChannels(session).isEmpty()) {
      return Optional.empty();
    }
    String variable = server.replicaUpdatesVariable();
    String problem =
        "The server of %s is a replica with %s = OFF, so its binlog lacks what it replicates."
            .formatted(settings, variable);
    DatabaseHosting hosting = hosting();
    return Optional.of(
        hosting == DatabaseHosting.OWN
            ? CheckupFinding.fault(problem + CONFIGURE, variable + " = ON")
            : hosting.setting(true, problem, variable, "ON", true));
  }

  /**
   * Nothing that Firn's user may see shows that a table was emptied, so it cannot make up for it.
   */
  private Optional<CheckupFinding> binlogFilter() {
    if (settings.acceptsBinlogFilters()
        || !showsBinlog()
        || BinlogFilter.of(session).equals(BinlogFilter.NONE)) {
      return Optional.empty();
    }
    return Optional.of(
        CheckupFinding.fault(
            "The server of %s has binlog-do-db or binlog-ignore-db, which filter DDL by the session's default database and not by the table's. Firn does not notice a TRUNCATE that is left out in this way. Remove the option from the server's configuration, and restart it. Or, if every session selects a table's database before DDL on it, set source.%s.binlog-filters = accept."
                .formatted(settings, settings.name())));
  }

  public DatabaseHosting hosting() {
    if (server.isAurora(session)) {
      return DatabaseHosting.AURORA;
    }
    if (session.text("SELECT @@basedir").startsWith("/rdsdbbin/")) {
      return DatabaseHosting.RDS;
    }
    String version = session.text("SELECT @@version");
    if (version.contains("-google")) {
      return DatabaseHosting.CLOUD_SQL;
    }
    return version.contains("azure")
            || !session.text("SHOW GLOBAL VARIABLES LIKE 'aad\\_auth\\_only'").isEmpty()
        ? DatabaseHosting.AZURE
        : DatabaseHosting.ofHost(settings.host());
  }
}
