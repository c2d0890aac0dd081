package dev.firn.source.postgres.admin;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import dev.firn.source.CheckupResult.SizedTable;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.ServerCheckup;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.catalog.StaleDecodingBug;
import dev.firn.source.postgres.connection.PostgresHosting;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.slot.PostgresPrerequisites;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.SlotRetention;
import dev.firn.source.postgres.slot.SynchronousStandby;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Looks at all that capture will need of a database, and changes nothing. */
public final class PostgresCheckup extends ServerCheckup {
  private static final String SLOT_LIMIT_MEGABYTES = "51200";
  private static final String SLOT_LOST = " Every table then has to be resynced.";

  private static final String ACCESS =
      """
      SELECT c.oid, has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(c.oid, 'SELECT'),
        row_security_active(c.oid), size.rows, size.bytes,
        EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') AS of_extension
      FROM pg_class c, LATERAL (
        SELECT sum(reltuples) FILTER (WHERE reltuples >= 0)::bigint AS rows, coalesce(sum(pg_table_size(oid)), 0) AS bytes
        FROM pg_class WHERE relkind = 'r'
          AND oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) || c.oid)) size
      WHERE c.oid IN (SELECT unnest(?::oid[]))""";

  /** Nobody misses the views of the system, a managed service or an extension. */
  private static final String UNCOPIED =
      """
      SELECT {nspname} AS nspname, {relname} AS relname,
        CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'foreign table' END AS kind
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('v', 'm', 'f') AND NOT relispartition AND relpersistence <> 't'
        AND nspname NOT IN ('pg_catalog', 'information_schema') AND NOT %s
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')"""
          .formatted(PostgresHosting.IS_OWN_TABLE);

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
  public static CheckupResult of(SourceSettings settings, List<SourceSettings> all) {
    try {
      PostgresSession session = new PostgresServer(settings, Map.of()).session("doctor");
      return new PostgresCheckup(session, all.stream().map(SourceSettings::slot).collect(toSet()))
          .run(session);
    } catch (SourceException wrongOption) {
      return new CheckupResult(List.of(CheckupFinding.of(wrongOption)), List.of(), Duration.ZERO);
    }
  }

  @Override
  protected void check() {
    session.execute("SET default_transaction_read_only = on; SET lock_timeout = '20s'");
    checkServer();
    findings.addAll(SlotRetention.findings(session, slotsInUse));
    List<PostgresCatalog.Entry> entries = new PostgresCatalog(session).read();
    findings.addAll(new Publication(session).findings(entries));
    checkAccess(entries.stream().map(PostgresCatalog.Entry::table).toList());
    checkUncopied();
  }

  private void checkUncopied() {
    record Relation(TableId id, String kind) {
      String name() {
        return id.schema() + "." + id.table();
      }
    }
    SourceSettings settings = session.settings();
    List<Relation> all =
        session.queryEncoded(
            UNCOPIED,
            row ->
                new Relation(
                    session.encoding().tableId(settings.name(), row), row.getString("kind")));
    warnOfUncopied(
        settings,
        all.stream()
            .filter(each -> settings.includes(each.id.schema(), each.id.table()))
            .map(each -> each.name() + " (" + each.kind + ")")
            .toList());
  }

  private void checkServer() {
    PostgresPrerequisites prerequisites = new PostgresPrerequisites(session);
    prerequisites.walLevel().ifPresent(findings::add);
    prerequisites.sharedStorageReader().or(prerequisites::standby).ifPresent(findings::add);
    if (StaleDecodingBug.affects(session)) {
      findings.add(StaleDecodingBug.warning(session));
    }
    prerequisites.replicationRight().ifPresent(findings::add);
    if (session.settings().streamedReplica().isEmpty()) {
      checkSlot(session);
    }
    if (!session.isStandby()) {
      findings.addAll(new StandbyCheckup(session, this::checkSlot).findings());
    }
  }

  /** On the server that is to have the slot. */
  private void checkSlot(PostgresSession session) {
    PostgresPrerequisites prerequisites = new PostgresPrerequisites(session);

    SynchronousStandby.check(session).ifPresent(findings::add);
    ReplicationSlot.State slot =
        ReplicationSlot.state(session, session.settings().slot()).orElse(null);
    if (slot == null) {
      prerequisites.freeSlot().ifPresent(findings::add);
    } else if (!slot.usable()) {
      findings.add(ReplicationSlot.unusable(session));
    } else if (slot.lost()) {
      findings.add(
          CheckupFinding.fault(
              "%s To have `firn run` make a new one and resync every table, run:"
                  .formatted(ReplicationSlot.invalidated(session)),
              "firn snapshot '%s.*.*'".formatted(session.settings().name())));
    }
    if (slot == null || slot.reader() == 0) {
      prerequisites.freeSender().ifPresent(findings::add);
    }
    checkSlotLimits(prerequisites);
  }

  /** What becomes of the slot, or of the disk, while capture is stopped. */
  private void checkSlotLimits(PostgresPrerequisites prerequisites) {
    PostgresSession session = prerequisites.session();
    String idleTimeout =
        session.text("SELECT current_setting('idle_replication_slot_timeout', true)");
    if (!idleTimeout.isEmpty() && !idleTimeout.equals("0")) {
      String problem =
          prerequisites.aboutServer("invalidates a slot that nothing has read for " + idleTimeout);
      findings.add(
          prerequisites.setting(
              false, problem + SLOT_LOST, "idle_replication_slot_timeout", "0", false));
    }
    if (session.hosting() == DatabaseHosting.NEON) {
      findings.add(
          CheckupFinding.warning(
              "%s So does restoring its branch.%s While capture runs, the compute does not scale to zero."
                  .formatted(session.hosting().idleSlotWarning().orElseThrow(), SLOT_LOST)));
    } else if (session.hosting() == DatabaseHosting.AZURE) {
      // Its max_slot_wal_keep_size cannot be set.
      findings.add(
          CheckupFinding.warning(
              "Azure lets a slot that nothing reads fill most of the storage, and then drops it.%s Set an alert on the server's used storage."
                  .formatted(SLOT_LOST)));
    } else if (prerequisites.show("max_slot_wal_keep_size").equals("-1")) {
      String problem =
          prerequisites.aboutServer(
                  "has no max_slot_wal_keep_size, so a slot that nobody reads can fill its disk")
              + " Choose a limit in MB that the disk can hold.";
      findings.add(
          prerequisites.setting(
              false, problem, "max_slot_wal_keep_size", SLOT_LIMIT_MEGABYTES, false));
    }
  }

  private void checkAccess(List<PostgresTable> selected) {
    Map<Long, PostgresTable> byOid =
        selected.stream().collect(toMap(PostgresTable::oid, table -> table));
    session.query(
        ACCESS,
        row -> checkAccess(requireNonNull(byOid.get(row.getLong(1))), row),
        PostgresSql.oids(byOid.keySet().stream()));
    List<String> grants = Stream.concat(schemaGrants.stream(), tableGrants.stream()).toList();
    if (!grants.isEmpty()) {
      String problem =
          "The user in %s may not read every selected table. As an administrator, run:";
      findings.add(new CheckupFinding(true, problem.formatted(session.setting("url")), grants));
    }
    if (!filtered.isEmpty()) {
      String names = filtered.stream().map(TableId::toString).collect(joining(", "));
      String problem =
          "Row security would hide rows of %s. Leave such tables out with %s; or, "
              .formatted(names, session.setting("exclude-tables"));
      findings.add(
          session.hosting() == DatabaseHosting.AZURE && session.majorVersion() < 16
              ? CheckupFinding.fault(
                  problem + "upgrade to PostgreSQL 16, before which Azure gives no user BYPASSRLS.")
              : CheckupFinding.fault(
                  problem + "as an administrator, run:",
                  "ALTER ROLE %s BYPASSRLS;"
                      .formatted(PostgresSql.name(session.settings().user()))));
    }
  }

  private PostgresTable checkAccess(PostgresTable table, ResultSet access) throws SQLException {
    String user = PostgresSql.name(session.settings().user());
    Long rows = access.getObject("rows", Long.class);
    tables.add(
        new SizedTable(
            table.definition(session.settings()),
            rows,
            access.getLong("bytes"),
            access.getBoolean("of_extension")));
    if (!access.getBoolean("has_schema_privilege")) {
      schemaGrants.add(
          "GRANT USAGE ON SCHEMA %s TO %s;".formatted(PostgresSql.name(table.id().schema()), user));
    }
    if (!access.getBoolean("has_table_privilege")) {
      tableGrants.add("GRANT SELECT ON %s TO %s;".formatted(PostgresSql.name(table.id()), user));
    }
    if (access.getBoolean("row_security_active")) {
      filtered.add(table.id());
    }
    return table;
  }
}
