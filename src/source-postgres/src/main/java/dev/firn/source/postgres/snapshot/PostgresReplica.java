package dev.firn.source.postgres.snapshot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A hot standby, whose replay position is compared with the end of the primary's WAL. */
public final class PostgresReplica extends ReadReplica {
  /** A standby gets only what is flushed, which without a commit can take 15 seconds. */
  private static final String END_OF_LOG =
      """
      SELECT system_identifier, CASE WHEN written > pg_current_wal_flush_lsn()
        THEN pg_logical_emit_message(true, 'firn', '') ELSE written END - '0/0'
      FROM pg_control_system(), pg_current_wal_insert_lsn() written""";

  private static final String REPLAYED =
      "SELECT system_identifier, pg_last_wal_replay_lsn() - '0/0', pg_is_in_recovery() FROM pg_control_system()";

  private static final String HAS_UNLOGGED =
      """
      WITH RECURSIVE tree (oid) AS (
        SELECT to_regclass(?)::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
      SELECT EXISTS (SELECT FROM pg_class JOIN tree USING (oid) WHERE relpersistence = 'u')""";

  private static final String WHY_BEHIND =
      """
      SELECT CASE WHEN NOT pg_is_in_recovery() THEN 'It has been promoted.'
        WHEN pg_is_wal_replay_paused() THEN 'Its replay is paused: SELECT pg_wal_replay_resume() there lets it go on.'
        WHEN NOT EXISTS (SELECT FROM pg_stat_wal_receiver) THEN 'It is not streaming from the primary.'
        WHEN delay <> '0' THEN 'It has recovery_min_apply_delay = ' || delay || '.'
        ELSE 'The last commit that it has replayed is '
          || coalesce(extract(epoch FROM now() - pg_last_xact_replay_timestamp())::bigint || ' seconds old.', 'from before it started.') END
      FROM current_setting('recovery_min_apply_delay') delay""";

  private static final String UNREADABLE =
      "SELECT name FROM unnest(?::text[]) name WHERE NOT has_table_privilege(to_regclass(name), 'SELECT')";

  private record WalPosition(long cluster, long lsn, long timeline) {}

  private final PostgresSession primary;
  private final PostgresSession standby;
  private final Predicate<PostgresTable> isAheadOfStream;
  private final TableReader ofPrimary;
  private volatile WalPosition replayed = new WalPosition(0, 0, 0);

  public PostgresReplica(
      PostgresSession primary, PostgresSession standby, Predicate<PostgresTable> isAheadOfStream) {
    super(standby.settings(), primary, standby);
    this.primary = primary;
    this.standby = standby;
    this.isAheadOfStream = isAheadOfStream;
    this.ofPrimary = new PostgresTableReader(primary.server(), isAheadOfStream);
  }

  @Override
  public boolean canHave(SourceTable table) {
    return table.feed() != SourceTable.RowImage.NONE
        || !primary.isTrue(HAS_UNLOGGED, PostgresSql.name(table.id()));
  }

  @Override
  public boolean awaitWriters(SourceTable table) {
    return ofPrimary.awaitWriters(table);
  }

  @Override
  public Fence fence(List<SourceTable> tables) {
    if (primary.isStandby()) {
      // The other could be ahead of the stream by any amount.
      throw refusal(
          "cannot be read while the one in %s is a standby too. Remove the setting, and Firn reads that one."
              .formatted(primary.setting("url")));
    }
    if (standby.hosting() == DatabaseHosting.AURORA) {
      throw refusal(
          "is Aurora's, which does not show how far it has replayed. Remove the setting.");
    }
    long timeline = primary.timeline();
    WalPosition end =
        primary.queryOne(
            END_OF_LOG, row -> new WalPosition(row.getLong(1), row.getLong(2), timeline));
    return () -> {
      if (!hasReplayed(standby, end)) {
        return false;
      } else if (timeline != replayed.timeline()) {
        requireTimeline(timeline);
      }
      replayed = end;
      return true;
    };
  }

  private boolean hasReplayed(PostgresSession session, WalPosition position) {
    return session.queryOne(
        REPLAYED,
        row -> {
          if (row.getLong(1) != position.cluster()) {
            throw refusal(
                "is no replica of the source: it has another system identifier. Name a hot standby of it.");
          } else if (!row.getBoolean(3)) {
            throw refusal(
                "is not a standby: it is the primary, or has been promoted. Name a hot standby, or remove the setting.");
          }
          return row.getLong(2) >= position.lsn();
        });
  }

  /** After a promotion, one LSN stands for different records. SQL shows the timeline too late. */
  private void requireTimeline(long wanted) {
    PostgresServer server = standby.server();
    try (PostgresSession replication =
        new PostgresSession(server, server.debezium().replication()::connect, "")) {
      long timeline = replication.queryOne("IDENTIFY_SYSTEM", row -> row.getLong("timeline"));
      if (timeline != wanted) {
        throw refusal(
            "has diverged from the source: it is on timeline %d, and the source on %d. Rewind it, or name another standby."
                .formatted(timeline, wanted));
      }
    }
  }

  private void requireReplayed(PostgresSession session) {
    if (!hasReplayed(session, replayed)) {
      throw wentBack();
    }
  }

  @Override
  protected String whyBehind() {
    return standby.text(WHY_BEHIND);
  }

  @Override
  protected List<CheckupFinding> checkSettings(List<SourceTable> tables) {
    List<CheckupFinding> findings = new ArrayList<>();
    String user = PostgresSql.name(standby.settings().user());
    String[] names =
        tables.stream().map(table -> PostgresSql.name(table.id())).toArray(String[]::new);
    List<String> grants =
        standby.query(
            UNREADABLE,
            row -> "GRANT SELECT ON %s TO %s;".formatted(row.getString(1), user),
            (Object) names);
    if (!grants.isEmpty()) {
      String problem = "The user in %s may not read every selected table. On the primary, run:";
      findings.add(new CheckupFinding(true, problem.formatted(standby.setting("url")), grants));
    }
    if (standby.text("SHOW hot_standby_feedback").equals("off")) {
      findings.add(
          CheckupFinding.warning(
              "The standby has hot_standby_feedback = off, so `verify` and the snapshot of a table without a key start over whenever the primary vacuums. On the standby, run:",
              "ALTER SYSTEM SET hot_standby_feedback = on;",
              "SELECT pg_reload_conf();"));
    }
    return findings;
  }

  @Override
  public TableReader reader() {
    return new PostgresTableReader(standby.server(), isAheadOfStream, this::requireReplayed);
  }

  @Override
  public SourceInspector inspector() {
    return new PostgresInspector(standby.server(), this::requireReplayed);
  }

  @Override
  public void close() {
    super.close();
    ofPrimary.close();
  }
}
