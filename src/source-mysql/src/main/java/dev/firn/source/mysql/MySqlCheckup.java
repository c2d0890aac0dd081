package dev.firn.source.mysql;

import static java.util.stream.Collectors.joining;

import dev.firn.config.SourceSettings;
import dev.firn.source.Checkup;
import dev.firn.source.Checkup.Sized;
import dev.firn.source.Concern;
import dev.firn.source.Hosting;
import dev.firn.source.ServerCheckup;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.TableDefinition.Cascade;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at all that capture will need of a server, and changes nothing. */
final class MySqlCheckup extends ServerCheckup {
  /** Long enough for a fault on a Friday evening. */
  private static final Duration LEAST_RETENTION = Duration.ofDays(3);

  private static final Duration GOOD_RETENTION = Duration.ofDays(7);
  private static final String SIZES =
      "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA = ?";

  private record Size(@Nullable Long rows, long bytes) {}

  private final Server server;
  private final SourceSettings settings;
  private final Prerequisites needs;

  private MySqlCheckup(Server server) {
    this.server = server;
    this.settings = server.settings();
    this.needs = new Prerequisites(server);
  }

  static Checkup of(SourceSettings settings) {
    Server server = new Server(settings, Duration.ofMinutes(2));
    return new MySqlCheckup(server).run(server);
  }

  @Override
  protected void check() {
    concerns.addAll(needs.faults());
    checkRetention();
    checkTables(needs.showsBinlog() ? BinlogFilter.of(server) : BinlogFilter.NONE);
  }

  private void checkRetention() {
    Hosting hosting = needs.hosting();
    if (hosting.isAmazons()) {
      checkAmazonsRetention();
      return;
    }
    long seconds = server.number("SELECT @@global.binlog_expire_logs_seconds");
    String wanted = Long.toString(GOOD_RETENTION.toSeconds());
    if (seconds < LEAST_RETENTION.toSeconds() && needs.isOnAzure()) {
      // Elsewhere 0 keeps the binlog for ever. Azure then deletes each file once it is closed.
      warn(
          "%s Set the Azure server's parameter binlog_expire_logs_seconds to %s."
              .formatted(
                  shortRetention(seconds == 0 ? "a few minutes" : seconds + " seconds"), wanted));
    } else if (seconds > 0 && seconds < LEAST_RETENTION.toSeconds()) {
      concerns.add(
          hosting.setting(
              false,
              shortRetention(seconds + " seconds"),
              "binlog_expire_logs_seconds",
              wanted,
              false,
              "SET PERSIST binlog_expire_logs_seconds = %s;".formatted(wanted)));
    }
  }

  /** RDS and Aurora purge by a setting of their own; by default, as soon as they can. */
  private void checkAmazonsRetention() {
    String set =
        "CALL mysql.rds_set_configuration('binlog retention hours', %d);"
            .formatted(GOOD_RETENTION.toHours());
    try {
      String hours =
          server.text(
              "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'");
      if (!hours.matches("\\d+") || Long.parseLong(hours) < LEAST_RETENTION.toHours()) {
        warn(
            shortRetention(hours.isEmpty() ? "a few minutes" : hours + " hours")
                + " As an administrator, run:",
            set);
      }
    } catch (SourceException unreadable) {
      warn(
          "Firn may not see how long the binlog is kept, which on RDS and Aurora is by default a few minutes. As an administrator, run:",
          set,
          "GRANT SELECT ON mysql.rds_configuration TO %s;".formatted(MySqlGrants.account(server)));
    }
  }

  private void warn(String text, String... steps) {
    concerns.add(Concern.warning(text, steps));
  }

  private String shortRetention(String time) {
    return "The server of %s deletes its binlog after %s, so after a longer stop every table has to be read again."
        .formatted(settings, time);
  }

  private void checkTables(BinlogFilter filter) {
    LiveCatalog.Contents contents = new LiveCatalog(server).read();
    checkParents(contents);
    Map<TableName, Size> sizes = new HashMap<>();
    for (String database : contents.databases().keySet()) {
      server.query(
          SIZES,
          row ->
              sizes.put(
                  new TableName(row.getString(1), row.getString(2)),
                  new Size(row.getObject(3, Long.class), row.getLong(4))),
          database);
    }
    for (TableDefinition table : contents.tables().values()) {
      if (table.name().isSelectedBy(settings)) {
        SourceTable described = table.describe(settings.name(), filter);
        Size size = sizes.getOrDefault(table.name(), new Size(null, 0));
        tables.add(new Sized(described, size.rows(), size.bytes()));
        if (described.feed() == SourceTable.Feed.NONE) {
          warn("%s is kept by snapshots, because %s".formatted(described.id(), described.advice()));
        } else if (described.advice() != null) {
          warn(
              "%s: %s Once it does, run:".formatted(described.id(), described.advice()),
              table.cascades().stream()
                  .flatMap(key -> restrict(table.name(), key))
                  .toArray(String[]::new));
        }
      }
    }
  }

  private void checkParents(LiveCatalog.Contents contents) {
    contents.tables().values().stream()
        .flatMap(table -> table.cascades().stream())
        .map(Cascade::parent)
        .distinct()
        .filter(parent -> !contents.tables().containsKey(parent))
        .filter(parent -> !UnseenCascades.isDropped(server, parent))
        .forEach(
            parent ->
                warn(
                    "A foreign key cascades from %s, whose own foreign keys Firn may not see. It therefore reads the tables below it again after a change to any table of the server. As an administrator, run this, which shows definitions and no rows:"
                        .formatted(parent),
                    UnseenCascades.grant(server, parent)));
  }

  /** One statement cannot drop a foreign key and add another of its name. */
  private static Stream<String> restrict(TableName table, Cascade key) {
    String alter = "ALTER TABLE " + table.sql();
    return Stream.of(
        "%s DROP FOREIGN KEY %s;".formatted(alter, TableName.quote(key.name())),
        "%s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s);"
            .formatted(
                alter,
                TableName.quote(key.name()),
                names(key.columns()),
                key.parent().sql(),
                names(key.parentColumns())));
  }

  private static String names(List<String> columns) {
    return columns.stream().map(TableName::quote).collect(joining(", "));
  }
}
