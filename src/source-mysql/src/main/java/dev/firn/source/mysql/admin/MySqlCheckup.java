package dev.firn.source.mysql.admin;

import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import dev.firn.source.CheckupResult.SizedTable;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.ServerCheckup;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.HiddenParentCascades;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Looks at all that capture will need of a server, and changes nothing. */
public final class MySqlCheckup extends ServerCheckup {
  /** Long enough for a fault on a Friday evening. */
  private static final Duration MIN_RETENTION = Duration.ofDays(3);

  private static final Duration GOOD_RETENTION = Duration.ofDays(7);
  private static final String SIZES =
      "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES WHERE TABLE_TYPE <> 'VIEW' AND TABLE_SCHEMA = ?";

  private static final String VIEWS =
      "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW'";

  private record Size(@Nullable Long rows, long bytes) {}

  private final MySqlSession session;
  private final SourceSettings settings;
  private final MySqlPrerequisites prerequisites;

  private MySqlCheckup(MySqlSession session) {
    this.session = session;
    this.settings = session.settings();
    this.prerequisites = new MySqlPrerequisites(session);
  }

  public static CheckupResult of(SourceSettings settings) {
    MySqlSession session = new MySqlSession(settings, Duration.ofMinutes(2));
    return new MySqlCheckup(session).run(session);
  }

  @Override
  protected void check() {
    findings.addAll(prerequisites.faults());
    checkRetention();
    settings.otherHosts().forEach(host -> checkReplica(settings.at(host)));
    checkTables(prerequisites.showsBinlog() ? BinlogFilter.of(session) : BinlogFilter.NONE);
    warnOfUncopied(
        settings,
        session.query(VIEWS, row -> new MySqlTableName(row.getString(1), row.getString(2))).stream()
            .filter(
                view ->
                    InformationSchemaReader.isSourceDatabase(settings, view.database())
                        && view.isSelectedBy(settings))
            .map(view -> view + " (view)")
            .toList());
  }

  /** What another of the URL's hosts needs before capture could go on there. */
  private void checkReplica(SourceSettings host) {
    try (MySqlSession replica = new MySqlSession(host, MySqlSession.NETWORK_TIMEOUT)) {
      new MySqlPrerequisites(replica)
          .faults()
          .forEach(fault -> findings.add(new CheckupFinding(false, fault.text(), fault.steps())));
      // MariaDB has no such variable, and always has GTIDs.
      if (replica
          .query("SHOW GLOBAL VARIABLES LIKE 'gtid\\_mode'", row -> row.getString(2))
          .stream()
          .anyMatch(mode -> !mode.equals("ON"))) {
        warn(
            "The server of %s does not have gtid_mode = ON, so after a failover to it every table is resynced."
                .formatted(host));
      }
    } catch (SourceException e) {
      warn(e.getMessage() + " So it was not checked as a replica.");
    }
  }

  private void checkRetention() {
    DatabaseHosting hosting = prerequisites.hosting();
    if (hosting.isAmazon()) {
      checkAmazonRetention();
      return;
    }
    long seconds = session.number("SELECT @@global.binlog_expire_logs_seconds");
    String wanted = Long.toString(GOOD_RETENTION.toSeconds());
    // Elsewhere 0 keeps the binlog for ever. Azure then deletes each file once it is closed.
    if (seconds < MIN_RETENTION.toSeconds() && (seconds > 0 || hosting == DatabaseHosting.AZURE)) {
      findings.add(
          hosting.setting(
              false,
              shortRetention(seconds == 0 ? "a few minutes" : seconds + " seconds"),
              "binlog_expire_logs_seconds",
              wanted,
              false,
              session.dialect().server().persist("binlog_expire_logs_seconds", wanted)));
    }
  }

  /** RDS and Aurora purge by a setting of their own; by default, as soon as they can. */
  private void checkAmazonRetention() {
    String set =
        "CALL mysql.rds_set_configuration('binlog retention hours', %d);"
            .formatted(GOOD_RETENTION.toHours());
    try {
      String hours =
          session.text(
              "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'");
      if (!hours.matches("\\d+") || Long.parseLong(hours) < MIN_RETENTION.toHours()) {
        warn(
            shortRetention(hours.isEmpty() ? "a few minutes" : hours + " hours")
                + " As an administrator, run:",
            set);
      }
    } catch (SourceException unreadable) {
      warn(
          "Firn may not see how long the binlog is kept, which on RDS and Aurora is by default a few minutes. As an administrator, run:",
          set,
          "GRANT SELECT ON mysql.rds_configuration TO %s;".formatted(MySqlGrants.account(session)));
    }
  }

  private void warn(String text, String... steps) {
    findings.add(CheckupFinding.warning(text, steps));
  }

  private String shortRetention(String time) {
    return "The server of %s deletes its binlog after %s, so after a longer stop every table has to be resynced."
        .formatted(settings, time);
  }

  private void checkTables(BinlogFilter filter) {
    InformationSchemaReader.Contents contents = new InformationSchemaReader(session).read();
    checkParents(contents);
    Map<MySqlTableName, Size> sizes = new HashMap<>();
    for (String database : contents.databases().keySet()) {
      session.query(
          SIZES,
          row ->
              sizes.put(
                  new MySqlTableName(row.getString(1), row.getString(2)),
                  new Size(row.getObject(3, Long.class), row.getLong(4))),
          database);
    }
    for (MySqlTable table : contents.tables().values()) {
      if (table.name().isSelectedBy(settings)) {
        SourceTable described = table.describe(settings.name(), filter);
        Size size = sizes.getOrDefault(table.name(), new Size(null, 0));
        tables.add(new SizedTable(described, size.rows(), size.bytes()));
        if (described.feed() == SourceTable.RowImage.NONE) {
          warn(
              "%s is synced by periodic snapshots, because %s"
                  .formatted(described.id(), described.advice()));
        }
      }
    }
  }

  private void checkParents(InformationSchemaReader.Contents contents) {
    contents.tables().values().stream()
        .flatMap(table -> table.cascades().stream())
        .map(Cascade::parent)
        .distinct()
        .filter(parent -> !contents.tables().containsKey(parent))
        .filter(parent -> !HiddenParentCascades.isDropped(session, parent))
        .forEach(
            parent ->
                warn(
                    "A foreign key cascades from %s, whose own foreign keys Firn may not see. It therefore reads the tables below it again after a change to any table of the server. As an administrator, run this, which shows definitions and no rows:"
                        .formatted(parent),
                    HiddenParentCascades.grant(session, parent)));
  }
}
