package dev.firn.source.postgres.admin;

import dev.firn.config.ServerAddress;
import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.slot.PostgresPrerequisites;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.StreamingStandby;
import dev.firn.source.postgres.slot.SynchronizedStandbySlots;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;

/** What standbys need: those of the URL to take the slot over, or the one that streams. */
final class StandbyCheckup {
  /** The setting may hold a password, so it is never fetched. Only some roles see its row. */
  private static final String LACKS_DBNAME =
      "SELECT EXISTS (SELECT FROM pg_settings WHERE name = 'primary_conninfo' AND setting !~ 'dbname *=|^postgres(ql)?://[^/]*/[^?]')";

  /** Not those of archivers, which confirm only whole segments, or of Neon's storage. */
  private static final String STANDBYS_SLOTS =
      """
      SELECT slot_name FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
      WHERE slot_type = 'physical' AND NOT temporary
        AND application_name !~ 'receive_?wal' AND slot_name <> 'wal_proposer_slot'""";

  private static final String RELOAD = "SELECT pg_reload_conf();";

  private final PostgresSession primary;
  private final Consumer<PostgresSession> slotCheck;
  private final SourceSettings settings;
  private final SynchronizedStandbySlots awaited;
  private final List<CheckupFinding> findings = new ArrayList<>();

  /** The physical slots of the standbys that may be promoted. */
  private final Set<String> candidates = new TreeSet<>();

  /**
   * @param slotCheck checks the server that is to have the slot
   */
  StandbyCheckup(PostgresSession primary, Consumer<PostgresSession> slotCheck) {
    this.slotCheck = slotCheck;
    this.primary = primary;
    this.settings = primary.settings();
    this.awaited = new SynchronizedStandbySlots(primary);
  }

  List<CheckupFinding> findings() {
    SourceSettings streaming = settings.streamedReplica().orElse(null);
    if (streaming != null) {
      visit(streaming, this::checkStreaming, CheckupFinding::of);
    } else if (primary.majorVersion() >= ReplicationSlot.HAS_FAILOVER) {
      if (primary.server().debezium().wantsFailoverSlot()) {
        checkFailover();
      }
    } else if (!settings.otherHosts().isEmpty()) {
      warn(
          "Before PostgreSQL 17 a slot does not follow a failover, unless Patroni or pg_failover_slots sees to it. Every table is then resynced.");
    }
    return findings;
  }

  private void visit(
      SourceSettings host,
      Consumer<PostgresSession> check,
      Function<SourceException, CheckupFinding> failed) {
    try (PostgresSession session = new PostgresServer(host, Map.of()).session("doctor")) {
      check.accept(session);
    } catch (SourceException e) {
      findings.add(failed.apply(e));
    }
  }

  private void checkStreaming(PostgresSession session) {
    StreamingStandby standby = StreamingStandby.of(primary, session).orElse(null);
    if (standby == null) {
      warn(
          "%s leads to the primary, so the stream comes from there."
              .formatted(primary.setting("replica-url")));
      return;
    }
    findings.addAll(standby.faults());
    standby.detached().ifPresent(findings::add);
    physicalSlot(session, "a vacuum while it is disconnected can invalidate Firn's slot");
    if (!standby.holdsSlot(null)) {
      warn(
          "The stream still comes from the primary. `firn run` moves it to the standby, without a snapshot.");
    }
    slotCheck.accept(session);
  }

  private void checkFailover() {
    awaited.check().ifPresent(findings::add);
    if (ReplicationSlot.state(primary, settings.slot())
        .filter(slot -> !slot.failover())
        .isPresent()) {
      warn(
          "The replication slot %s is no failover slot yet. `firn run` alters it when it next starts, or logs why it cannot."
              .formatted(settings.slot()));
    }
    for (ServerAddress host : settings.otherHosts()) {
      visit(
          settings.at(host),
          this::checkCandidate,
          e -> CheckupFinding.warning(e.getMessage() + " So it was not checked as a standby."));
    }
    Set<String> wanted = new TreeSet<>(awaited.names());
    if (settings.otherHosts().isEmpty() && wanted.isEmpty()) {
      candidates.addAll(primary.query(STANDBYS_SLOTS, row -> row.getString(1)));
    }
    if (wanted.addAll(candidates)) {
      String problem =
          "The primary %s can send Firn changes that a standby lacks, and after a failover to that one every table would be resynced. List each standby that may be promoted, here and in %s; Firn then waits while one is down."
              .formatted(settings.address(), primary.setting("url"));
      findings.add(awaited.change(false, problem, List.copyOf(wanted)));
    }
  }

  private void checkCandidate(PostgresSession standby) {
    if (!standby.isStandby()) {
      if (!standby.instance().equals(primary.instance())) {
        warn(
            "%s is a former primary that still takes writes, which Firn does not copy. Stop it, or make it a standby."
                .formatted(standby.settings().address()));
      }
      return;
    }
    int before = findings.size();
    need(standby, "wal_level", "logical", true);
    need(standby, "hot_standby_feedback", "on", false);
    need(standby, "sync_replication_slots", "on", false);
    String physical = physicalSlot(standby, "it cannot keep a copy of Firn's slot");
    if (standby.isTrue(LACKS_DBNAME)) {
      warn(
          about(
              standby,
              "has no dbname in primary_conninfo, so it cannot keep a copy of Firn's slot. As an administrator, run there in psql:"),
          "SELECT format('ALTER SYSTEM SET primary_conninfo = %L', conninfo || CASE WHEN conninfo !~ '^postgres(ql)?://' THEN ' ' WHEN conninfo ~ '[?]' THEN '&' ELSE '?' END || 'dbname=postgres') FROM current_setting('primary_conninfo') conninfo \\gexec",
          RELOAD);
    }
    checkCopy(standby, findings.size() == before);
    if (!physical.isEmpty()) {
      candidates.add(physical);
    }
    SynchronizedStandbySlots inherited = new SynchronizedStandbySlots(standby);
    List<String> others = new ArrayList<>(inherited.names());
    if (others.remove(physical)) {
      String problem =
          about(
              standby,
              "has its own slot in synchronized_standby_slots, so once promoted it would send Firn nothing.");
      findings.add(inherited.change(false, problem, others));
    }
  }

  private void checkCopy(PostgresSession standby, boolean configured) {
    String name = settings.slot();
    ReplicationSlot.State copy = ReplicationSlot.state(standby, name).orElse(null);
    if (copy != null && !copy.synced()) {
      warn(
          about(
                  standby,
                  "has a replication slot %s of its own, as a former primary does. That keeps WAL, and stops all slots from being synchronized. Run there:")
              .formatted(name),
          ReplicationSlot.drop(name));
    } else if (!configured
        || ReplicationSlot.state(primary, name).filter(ReplicationSlot.State::failover).isEmpty()) {
      return;
    } else if (copy == null || copy.lost()) {
      warn(
          about(
                  standby,
                  "has no usable copy of the slot %s yet, so a failover now would resync every table. If that lasts a minute, see its log, and that its primary_conninfo has a dbname.")
              .formatted(name));
    } else if (copy.temporary()) {
      warn(
          about(
                  standby,
                  "has only a temporary copy of the slot %s, which a failover now would lose. It is kept once Firn has read past the point at which it was made.")
              .formatted(name));
    }
  }

  private void need(PostgresSession standby, String variable, String value, boolean restart) {
    PostgresPrerequisites there = new PostgresPrerequisites(standby);
    if (!there.show(variable).equals(value)) {
      String problem =
          about(standby, "needs %s = %s to keep a copy of Firn's slot.").formatted(variable, value);
      findings.add(there.setting(false, problem, variable, value, restart));
    }
  }

  /** Empty, with a warning, if it follows the primary without one. */
  private String physicalSlot(PostgresSession standby, String consequence) {
    PostgresPrerequisites there = new PostgresPrerequisites(standby);
    String name = there.show("primary_slot_name");
    if (name.isEmpty()) {
      String proposed =
          "standby_" + standby.settings().address().toString().replaceAll("[^a-z0-9]+", "_");
      String literal = PostgresSql.literal(proposed.substring(0, Math.min(proposed.length(), 63)));
      warn(
          about(standby, "has no primary_slot_name, so %s. First run on the primary:")
              .formatted(consequence),
          "SELECT pg_create_physical_replication_slot(%s);".formatted(literal));
      findings.add(
          there.setting(
              false,
              about(standby, "must then use that slot."),
              "primary_slot_name",
              literal,
              false));
    }
    return name;
  }

  private static String about(PostgresSession standby, String what) {
    return "The standby %s %s".formatted(standby.settings().address(), what);
  }

  private void warn(String text, String... steps) {
    findings.add(CheckupFinding.warning(text, steps));
  }
}
