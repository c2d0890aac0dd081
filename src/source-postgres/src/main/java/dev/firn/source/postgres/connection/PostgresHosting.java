package dev.firn.source.postgres.connection;

import dev.firn.source.CheckupFinding;
import dev.firn.source.DatabaseHosting;

/** How the managed services' PostgreSQL differs. */
public final class PostgresHosting {

  /** Each service has a role or a function of its own, whatever name it is reached by. */
  private static final String RECOGNISE =
      """
      SELECT CASE WHEN EXISTS (SELECT FROM pg_proc WHERE proname = 'aurora_version') THEN 'AURORA'
        WHEN to_regrole('rds_replication') IS NOT NULL THEN 'RDS'
        WHEN to_regrole('cloudsqlsuperuser') IS NOT NULL THEN 'CLOUD_SQL'
        WHEN to_regrole('azure_pg_admin') IS NOT NULL THEN 'AZURE'
        WHEN to_regrole('neon_superuser') IS NOT NULL THEN 'NEON'
        WHEN to_regrole('supabase_admin') IS NOT NULL THEN 'SUPABASE' ELSE ? END""";

  /**
   * Whether the pg_class row is a service's own table. Some hold passwords, tokens and keys. A name
   * that anyone might choose counts only with the service's role as the owner.
   */
  public static final String IS_OWN_TABLE =
      """
      (nspname IN ('apg_plan_mgmt', 'google_vacuum_mgmt', 'neon_auth', 'neon_migration', 'pgsodium',
          'supabase_functions', 'supabase_migrations')
        OR pg_get_userbyid(relowner) = 'cloud_admin' AND (nspname = 'neon' OR nspname = 'public' AND relname = 'health_check')
        OR starts_with(pg_get_userbyid(relowner), 'supabase_')
          AND nspname IN ('auth', 'vault', 'realtime', '_realtime', 'storage', 'net', 'cron', 'graphql', 'pgbouncer'))""";

  private PostgresHosting() {}

  static DatabaseHosting of(PostgresSession session) {
    DatabaseHosting byName = DatabaseHosting.ofHost(session.settings().host());
    return DatabaseHosting.valueOf(session.text(RECOGNISE, byName.name()));
  }

  /** Says, after the problem, how to get {@code wal_level = logical}. */
  public static CheckupFinding logicalReplication(DatabaseHosting hosting, String problem) {
    return switch (hosting) {
      case RDS, AURORA -> hosting.setting(true, problem, "rds.logical_replication", "1", true);
      case CLOUD_SQL -> hosting.setting(true, problem, "cloudsql.logical_decoding", "on", true);
      case NEON ->
          CheckupFinding.fault(
              problem
                  + " Enable logical replication in the Neon project's settings, which restarts its computes and cannot be undone.");
      case OWN, AZURE, SUPABASE ->
          hosting.setting(
              true, problem, "wal_level", "logical", true, "ALTER SYSTEM SET wal_level = logical;");
    };
  }

  /** A further sentence where the service may refuse {@code ALTER ROLE … REPLICATION}. */
  public static String ifReplicationIsRefused(DatabaseHosting hosting) {
    return switch (hosting) {
      case CLOUD_SQL, AZURE ->
          " The administrator may first have to give its own role REPLICATION.";
      case NEON -> " If Neon refuses, make the role in its console, which gives it REPLICATION.";
      case OWN, RDS, AURORA, SUPABASE -> "";
    };
  }
}
