package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.Checkup;
import dev.firn.source.Checkup.Sized;
import dev.firn.source.Concern;
import dev.firn.source.Jdbc;
import dev.firn.source.SourceException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at all that capture will need of a database, and changes nothing. */
public final class PostgresCheckup {
  private static final String SLOT_LIMIT_MEGABYTES = "51200";

  private static final String ACCESS =
      """
      SELECT c.oid, has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(c.oid, 'SELECT'),
        row_security_active(c.oid), size.rows, size.bytes
      FROM pg_class c, LATERAL (
        SELECT sum(reltuples) FILTER (WHERE reltuples >= 0)::bigint AS rows, coalesce(sum(pg_table_size(oid)), 0) AS bytes
        FROM pg_class WHERE relkind = 'r'
          AND oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) || c.oid)) size
      WHERE c.oid IN (SELECT unnest(?::oid[]))""";

  private record Access(
      long oid, boolean usage, boolean select, boolean filtered, @Nullable Long rows, long bytes) {}

  private final Server server;
  private final List<Concern> concerns = new ArrayList<>();
  private final List<Sized> tables = new ArrayList<>();

  private PostgresCheckup(SourceSettings settings) {
    this.server = new Server(settings, Map.of());
  }

  /**
   * Checks one source.
   *
   * @param all the pipeline's sources, whose slots are not forgotten though nothing reads them now
   */
  public static Checkup of(SourceSettings settings, List<SourceSettings> all) {
    try {
      return new PostgresCheckup(settings)
          .run(all.stream().map(SourceSettings::slot).collect(toSet()));
    } catch (SourceException wrongOption) {
      return new Checkup(List.of(Concern.of(wrongOption)), List.of(), Duration.ZERO);
    }
  }

  private Checkup run(Set<String> slotsInUse) {
    Duration ahead = Duration.ZERO;
    try (Connection sql = server.connect("doctor")) {
      Jdbc.execute(sql, "SET default_transaction_read_only = on; SET lock_timeout = '20s'");
      Instant there =
          Sql.one(
              sql,
              "SELECT clock_timestamp()",
              row -> row.getObject(1, OffsetDateTime.class).toInstant());
      ahead = Duration.between(Instant.now(), there);
      checkServer(sql);
      concerns.addAll(SlotRetention.concerns(server, sql, slotsInUse));
      List<Catalog.Entry> entries = new Catalog(server, sql).read();
      concerns.addAll(new Publication(server, sql).concerns(entries));
      checkAccess(sql, entries.stream().map(Catalog.Entry::table).toList());
    } catch (SQLException | RuntimeException e) {
      concerns.add(Concern.of(server.explain(e)));
    }
    return new Checkup(concerns, tables, ahead);
  }

  private void checkServer(Connection sql) throws SQLException {
    Prerequisites needs = new Prerequisites(server, sql);
    needs.logicalLog().ifPresent(concerns::add);
    needs.standby().ifPresent(concerns::add);
    needs.staleDecoding().ifPresent(concerns::add);
    needs.replicationRight().ifPresent(concerns::add);
    SynchronousStandby.check(server, sql).ifPresent(concerns::add);
    Slot.State slot = Slot.state(server, sql).orElse(null);
    if (slot == null) {
      needs.freeSlot().ifPresent(concerns::add);
    } else if (!slot.usable()) {
      concerns.add(Slot.unusable(server));
    } else if (slot.lost()) {
      concerns.add(
          Concern.fault(
              "%s To have `firn run` make a new one and read every table again, run:"
                  .formatted(Slot.invalidated(server.settings().slot())),
              "firn snapshot '%s.*.*'".formatted(server.settings().name())));
    }
    if (slot == null || slot.reader() == 0) {
      needs.freeSender().ifPresent(concerns::add);
    }
    if (needs.show("max_slot_wal_keep_size").equals("-1")) {
      concerns.add(
          needs.setting(
              false,
              needs.aboutServer(
                      "has no max_slot_wal_keep_size, so a slot that nobody reads can fill its disk")
                  + " Choose a limit in MB that the disk can hold.",
              "max_slot_wal_keep_size",
              SLOT_LIMIT_MEGABYTES,
              false));
    }
  }

  private void checkAccess(Connection sql, List<Table> selected) throws SQLException {
    Map<Long, Table> byOid = selected.stream().collect(toMap(Table::oid, table -> table));
    String oids = Sql.oids(byOid.keySet().stream());
    String user = Sql.name(server.settings().user());
    Set<String> schemas = new TreeSet<>();
    Set<String> unreadable = new TreeSet<>();
    Set<TableId> filtered = new TreeSet<>();
    for (Access access : Jdbc.query(sql, ACCESS, PostgresCheckup::access, oids)) {
      Table table = requireNonNull(byOid.get(access.oid()));
      tables.add(new Sized(table.definition(server.settings()), access.rows(), access.bytes()));
      if (!access.usage()) {
        schemas.add(
            "GRANT USAGE ON SCHEMA %s TO %s;".formatted(Sql.name(table.id().schema()), user));
      }
      if (!access.select()) {
        unreadable.add("GRANT SELECT ON %s TO %s;".formatted(Sql.name(table.id()), user));
      }
      if (access.filtered()) {
        filtered.add(table.id());
      }
    }
    List<String> grants = Stream.concat(schemas.stream(), unreadable.stream()).toList();
    if (!grants.isEmpty()) {
      concerns.add(
          new Concern(
              true,
              "The user in %s may not read every selected table. As an administrator, run:"
                  .formatted(server.setting("url")),
              grants));
    }
    if (!filtered.isEmpty()) {
      concerns.add(
          Concern.fault(
              "Row security would hide rows of %s. Leave such tables out with %s; or, as an administrator, run:"
                  .formatted(
                      filtered.stream().map(TableId::toString).collect(joining(", ")),
                      server.setting("exclude-tables")),
              "ALTER ROLE %s BYPASSRLS;".formatted(user)));
    }
  }

  private static Access access(ResultSet row) throws SQLException {
    return new Access(
        row.getLong(1),
        row.getBoolean(2),
        row.getBoolean(3),
        row.getBoolean(4),
        row.getObject(5, Long.class),
        row.getLong(6));
  }
}
