package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.postgres.connection.PostgresHosting;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.Optional;

/** What the server and the user must allow before there can be a slot. */
public record PostgresPrerequisites(PostgresSession session) {
  private static final String MAY_REPLICATE =
      """
      SELECT rolsuper OR rolreplication OR coalesce(pg_has_role(to_regrole('rds_replication'), 'USAGE'), false)
      FROM pg_roles WHERE rolname = current_user""";
  private static final int SPARE = 5;

  /** Refuses a server that cannot have a slot. */
  public void require() {
    sharedStorageReader().ifPresent(CheckupFinding::failAsOutage);
    walLevel().ifPresent(CheckupFinding::refuse);
    standby().ifPresent(CheckupFinding::failAsOutage);
    replicationRight().ifPresent(CheckupFinding::refuse);
  }

  public Optional<CheckupFinding> walLevel() {
    String level = show("wal_level");
    if (level.equals("logical")) {
      return Optional.empty();
    }
    return Optional.of(
        PostgresHosting.logicalReplication(
            session.hosting(), aboutServer("has wal_level = " + level)));
  }

  /** These services' replicas share the primary's storage, and decode no log. */
  public Optional<CheckupFinding> sharedStorageReader() {
    String reader =
        switch (session.hosting()) {
          case AURORA ->
              "is an Aurora reader, which cannot stream. Name the cluster's writer endpoint";
          case NEON -> "is a Neon read replica, which cannot stream. Name the read-write compute";
          case OWN, RDS, CLOUD_SQL, AZURE, SUPABASE -> null;
        };
    return reader != null && session.isTrue("SELECT pg_is_in_recovery()")
        ? Optional.of(CheckupFinding.fault(aboutServer(reader)))
        : Optional.empty();
  }

  public Optional<CheckupFinding> standby() {
    return session.isStandby()
        ? Optional.of(
            CheckupFinding.fault(
                aboutServer("is a standby") + " Promote it, or name the primary there."))
        : Optional.empty();
  }

  public Optional<CheckupFinding> replicationRight() {
    if (session.isTrue(MAY_REPLICATE)) {
      return Optional.empty();
    }
    String grant =
        session.hosting().isAmazon()
            ? "GRANT rds_replication TO %s;"
            : "ALTER ROLE %s REPLICATION;";
    return Optional.of(
        CheckupFinding.fault(
            "The user in %s lacks REPLICATION.%s As an administrator, run:"
                .formatted(
                    session.setting("url"),
                    PostgresHosting.ifReplicationIsRefused(session.hosting())),
            grant.formatted(PostgresSql.name(session.settings().user()))));
  }

  public Optional<CheckupFinding> freeSlot() {
    return capacity(
        "pg_replication_slots", "max_replication_slots", "has no free replication slot");
  }

  public Optional<CheckupFinding> freeSender() {
    return capacity(
        "pg_stat_replication", "max_wal_senders", "takes no further replication connection");
  }

  private Optional<CheckupFinding> capacity(String view, String limit, String problem) {
    long used = session.number("SELECT count(*) FROM " + view);
    return used < Integer.parseInt(show(limit))
        ? Optional.empty()
        : Optional.of(
            setting(true, aboutServer(problem), limit, Long.toString(used + SPARE), true));
  }

  public CheckupFinding setting(
      boolean fault, String problem, String variable, String value, boolean restart) {
    String alter = "ALTER SYSTEM SET %s = %s;".formatted(variable, value);
    String[] steps =
        restart ? new String[] {alter} : new String[] {alter, "SELECT pg_reload_conf();"};
    return session.hosting().setting(fault, problem, variable, value, restart, steps);
  }

  public String aboutServer(String what) {
    return "The server in %s %s.".formatted(session.setting("url"), what);
  }

  public String show(String variable) {
    return session.text("SELECT current_setting(?)", variable);
  }
}
