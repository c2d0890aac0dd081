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
import dev.firn.source.ServerCheckup;
import dev.firn.source.SourceException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Looks at all that capture will need of a database, and changes nothing. */
final class PostgresCheckup extends ServerCheckup {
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

  private final PostgresSession session;
  private final Set<String> slotsInUse;
  private final Set<String> schemaGrants = new TreeSet<>();
  private final Set<String> tableGrants = new TreeSet<>();
  private final Set<TableId> filtered = new TreeSet<>();

  private PostgresCheckup(PostgresSession session, Set<String> slotsInUse) {
    this.session = session;
    this.slotsInUse = slotsInUse;
  }

  /**
   * Checks one source.
   *
   * @param all the pipeline's sources, whose slots are not forgotten though nothing reads them now
   */
  static Checkup of(SourceSettings settings, List<SourceSettings> all) {
    try {
      PostgresSession session = new Server(settings, Map.of()).session("doctor");
      return new PostgresCheckup(session, all.stream().map(SourceSettings::slot).collect(toSet()))
          .run(session);
    } catch (SourceException wrongOption) {
      return new Checkup(List.of(Concern.of(wrongOption)), List.of(), Duration.ZERO);
    }
  }

  @Override
  protected void check() {
    session.execute("SET default_transaction_read_only = on; SET lock_timeout = '20s'");
    checkServer();
    concerns.addAll(SlotRetention.concerns(session, slotsInUse));
    List<Catalog.Entry> entries = new Catalog(session).read();
    concerns.addAll(new Publication(session).concerns(entries));
    checkAccess(entries.stream().map(Catalog.Entry::table).toList());
  }

  private void checkServer() {
    Prerequisites needs = new Prerequisites(session);
    needs.logicalLog().ifPresent(concerns::add);
    needs.standby().ifPresent(concerns::add);
    if (StaleDecoding.affects(session)) {
      concerns.add(StaleDecoding.warning(session));
    }
    needs.replicationRight().ifPresent(concerns::add);
    SynchronousStandby.check(session).ifPresent(concerns::add);
    Slot.State slot = Slot.state(session, session.settings().slot()).orElse(null);
    if (slot == null) {
      needs.freeSlot().ifPresent(concerns::add);
    } else if (!slot.usable()) {
      concerns.add(Slot.unusable(session));
    } else if (slot.lost()) {
      concerns.add(
          Concern.fault(
              "%s To have `firn run` make a new one and read every table again, run:"
                  .formatted(Slot.invalidated(session.settings().slot())),
              "firn snapshot '%s.*.*'".formatted(session.settings().name())));
    }
    if (slot == null || slot.reader() == 0) {
      needs.freeSender().ifPresent(concerns::add);
    }
    if (needs.show("max_slot_wal_keep_size").equals("-1")) {
      String problem =
          needs.aboutServer(
                  "has no max_slot_wal_keep_size, so a slot that nobody reads can fill its disk")
              + " Choose a limit in MB that the disk can hold.";
      concerns.add(
          needs.setting(false, problem, "max_slot_wal_keep_size", SLOT_LIMIT_MEGABYTES, false));
    }
  }

  private void checkAccess(List<Table> selected) {
    Map<Long, Table> byOid = selected.stream().collect(toMap(Table::oid, table -> table));
    session.query(
        ACCESS,
        row -> checkAccess(requireNonNull(byOid.get(row.getLong(1))), row),
        Sql.oids(byOid.keySet().stream()));
    List<String> grants = Stream.concat(schemaGrants.stream(), tableGrants.stream()).toList();
    if (!grants.isEmpty()) {
      String problem =
          "The user in %s may not read every selected table. As an administrator, run:";
      concerns.add(new Concern(true, problem.formatted(session.setting("url")), grants));
    }
    if (!filtered.isEmpty()) {
      String names = filtered.stream().map(TableId::toString).collect(joining(", "));
      concerns.add(
          Concern.fault(
              "Row security would hide rows of %s. Leave such tables out with %s; or, as an administrator, run:"
                  .formatted(names, session.setting("exclude-tables")),
              "ALTER ROLE %s BYPASSRLS;".formatted(Sql.name(session.settings().user()))));
    }
  }

  private Table checkAccess(Table table, ResultSet access) throws SQLException {
    String user = Sql.name(session.settings().user());
    Long rows = access.getObject("rows", Long.class);
    tables.add(new Sized(table.definition(session.settings()), rows, access.getLong("bytes")));
    if (!access.getBoolean("has_schema_privilege")) {
      schemaGrants.add(
          "GRANT USAGE ON SCHEMA %s TO %s;".formatted(Sql.name(table.id().schema()), user));
    }
    if (!access.getBoolean("has_table_privilege")) {
      tableGrants.add("GRANT SELECT ON %s TO %s;".formatted(Sql.name(table.id()), user));
    }
    if (access.getBoolean("row_security_active")) {
      filtered.add(table.id());
    }
    return table;
  }
}
