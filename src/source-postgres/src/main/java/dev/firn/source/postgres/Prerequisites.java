package dev.firn.source.postgres;

import dev.firn.source.Concern;
import dev.firn.source.Hosting;
import dev.firn.source.SourceException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What the server and the user must allow before there can be a slot. */
final class Prerequisites {
  private static final String HOSTING =
      """
      SELECT CASE WHEN EXISTS (SELECT FROM pg_proc WHERE proname = 'aurora_version') THEN 'AURORA'
        WHEN to_regrole('rds_replication') IS NOT NULL THEN 'RDS'
        WHEN to_regrole('cloudsqlsuperuser') IS NOT NULL THEN 'CLOUD_SQL' ELSE 'OWN' END""";
  private static final String MAY_REPLICATE =
      """
      SELECT rolsuper OR rolreplication OR coalesce(pg_has_role(to_regrole('rds_replication'), 'USAGE'), false)
      FROM pg_roles WHERE rolname = current_user""";
  private static final int SPARE = 5;

  /** By major version, the first release whose decoding notices DDL that takes no strong lock. */
  private static final Map<Integer, Integer> FRESH_DECODING = Map.of(14, 18, 15, 13, 16, 9, 17, 5);

  private final Server server;
  private final Connection sql;

  Prerequisites(Server server, Connection sql) {
    this.server = server;
    this.sql = sql;
  }

  /** Refuses a server that cannot have a slot. */
  void require() throws SQLException {
    refuse(logicalLog());
    Optional<Concern> standby = standby();
    if (standby.isPresent()) {
      throw Server.outage(standby.get().toString());
    }
    refuse(replicationRight());
    SynchronousStandby.requireUnmatched(server, sql);
  }

  static void refuse(Optional<Concern> concern) {
    if (concern.isPresent()) {
      throw new SourceException(concern.get());
    }
  }

  Optional<Concern> logicalLog() throws SQLException {
    String level = show("wal_level");
    if (level.equals("logical")) {
      return Optional.empty();
    }
    String problem = aboutServer("has wal_level = " + level);
    Hosting hosting = hosting();
    return Optional.of(
        switch (hosting) {
          case OWN -> setting(true, problem, "wal_level", "logical", true);
          case RDS, AURORA -> hosting.setting(true, problem, "rds.logical_replication", "1", true);
          case CLOUD_SQL -> hosting.setting(true, problem, "cloudsql.logical_decoding", "on", true);
        });
  }

  Optional<Concern> standby() throws SQLException {
    return is("SELECT pg_is_in_recovery()")
        ? Optional.of(
            Concern.fault(aboutServer("is a standby") + " Promote it, or name the primary there."))
        : Optional.empty();
  }

  /** Whether a table must be added to a publication between its writers. */
  static boolean hasStaleDecoding(Connection sql) throws SQLException {
    DatabaseMetaData version = sql.getMetaData();
    return version.getDatabaseMinorVersion()
        < FRESH_DECODING.getOrDefault(version.getDatabaseMajorVersion(), 0);
  }

  /** The same as an SQL condition on {@code version}, which is server_version_num. */
  static String staleDecodingCondition() {
    return new TreeMap<>(FRESH_DECODING)
        .entrySet().stream()
            .map(
                fresh ->
                    "version BETWEEN %d AND %d"
                        .formatted(
                            fresh.getKey() * 10_000,
                            fresh.getKey() * 10_000 + fresh.getValue() - 1))
            .collect(Collectors.joining(" OR "));
  }

  Optional<Concern> staleDecoding() throws SQLException {
    if (!hasStaleDecoding(sql)) {
      return Optional.empty();
    }
    int major = sql.getMetaData().getDatabaseMajorVersion();
    int minor = sql.getMetaData().getDatabaseMinorVersion();
    return Optional.of(
        Concern.warning(
            aboutServer(
                    "is PostgreSQL %d.%d, which can leave out all changes to a table that was added to a publication while it was being written"
                        .formatted(major, minor))
                + " Upgrade it to %d.%d or later. Until then, add a table only in a transaction that also runs LOCK TABLE … IN SHARE MODE, as Firn does."
                    .formatted(major, FRESH_DECODING.get(major))));
  }

  Optional<Concern> replicationRight() throws SQLException {
    if (is(MAY_REPLICATE)) {
      return Optional.empty();
    }
    String grant =
        hosting().isAmazons() ? "GRANT rds_replication TO %s;" : "ALTER ROLE %s REPLICATION;";
    return Optional.of(
        Concern.fault(
            "The user in %s lacks REPLICATION. As an administrator, run:"
                .formatted(server.setting("url")),
            grant.formatted(Sql.name(server.settings().user()))));
  }

  Optional<Concern> freeSlot() throws SQLException {
    return room("pg_replication_slots", "max_replication_slots", "has no free replication slot");
  }

  Optional<Concern> freeSender() throws SQLException {
    return room(
        "pg_stat_replication", "max_wal_senders", "takes no further replication connection");
  }

  private Optional<Concern> room(String view, String limit, String problem) throws SQLException {
    int used = Sql.one(sql, "SELECT count(*) FROM " + view, row -> row.getInt(1));
    return used < Integer.parseInt(show(limit))
        ? Optional.empty()
        : Optional.of(
            setting(true, aboutServer(problem), limit, Integer.toString(used + SPARE), true));
  }

  Concern setting(boolean fault, String problem, String variable, String value, boolean restart)
      throws SQLException {
    String alter = "ALTER SYSTEM SET %s = %s;".formatted(variable, value);
    return restart
        ? hosting().setting(fault, problem, variable, value, true, alter)
        : hosting()
            .setting(fault, problem, variable, value, false, alter, "SELECT pg_reload_conf();");
  }

  String aboutServer(String what) {
    return "The server in %s %s.".formatted(server.setting("url"), what);
  }

  String show(String variable) throws SQLException {
    return Sql.one(sql, "SELECT current_setting(?)", row -> row.getString(1), variable);
  }

  private Hosting hosting() throws SQLException {
    return Hosting.valueOf(Sql.one(sql, HOSTING, row -> row.getString(1)));
  }

  private boolean is(String query) throws SQLException {
    return Sql.one(sql, query, row -> row.getBoolean(1));
  }
}
