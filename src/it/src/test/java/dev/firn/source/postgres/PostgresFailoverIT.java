package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceException;
import dev.firn.source.SourceException.Kind;
import dev.firn.source.hosts.HostSurvey;
import dev.firn.source.postgres.admin.PostgresCheckup;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.testing.PostgresPair;
import dev.firn.testing.Rig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostgresFailoverIT {
  @TempDir Path dir;

  @Test
  void theStreamGoesOnExactlyOrSaysWhyNot() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir);
        PostgresStreamFixture old =
            new PostgresStreamFixture(
                pair.db, "tables", "public.t", "url", pair.url(pair.primary, pair.standby));
        PostgresStreamFixture promoted =
            new PostgresStreamFixture(
                pair.db, "tables", "public.t", "url", pair.url(pair.standby, pair.primary))) {
      pair.syncSlots();
      pair.holdSlotsBack();
      pair.db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (n int)");
      old.open().drain();
      Rig.eventually(
          () -> {
            old.drain();
            pair.run(pair.standby, "SELECT pg_reload_conf()");
            pair.db.execute("SELECT pg_log_standby_snapshot()");
            assertThat(
                    pair.run(
                        pair.standby, "SELECT 1 FROM pg_replication_slots WHERE NOT temporary"))
                .isNotEmpty();
          });

      // The standby's copy of the slot stays behind this row.
      old.confirms = false;
      pair.db.execute("INSERT INTO t VALUES (1)");
      assertThat(ids(old.drain())).containsExactly("1");

      // The server warns of a missing standby with the code that it has for a missing publication.
      pair.cutStandbyOff();
      pair.db.execute("INSERT INTO other SELECT generate_series(1, 5000)");
      assertFails(
          () -> old.pollUntil(batch -> false), Kind.OUTAGE, "until a standby reads the slot node1");
      assertFails(old::open, Kind.OUTAGE, "ALTER SYSTEM SET synchronized_standby_slots = '';");

      // The position passes what the standby has, but with nothing of the selected tables.
      pair.set(pair.primary, "synchronized_standby_slots", "");
      long end = Long.parseLong(pair.db.query("SELECT pg_current_wal_lsn() - '0/0'").get(0));
      old.open()
          .pollUntil(
              batch ->
                  new PostgresSourceState(old.sourceState).position().orElseThrow().lsn() >= end);
      old.close();
      pair.promote();
      pair.db.execute("INSERT INTO t VALUES (2)");
      promoted.sourceState.putAll(old.sourceState);
      assertThat(ids(promoted.open().drain())).containsExactly("2");
      promoted.close();

      assertFails(
          () -> old.source.stream(Map.of(), promoted.sourceState),
          Kind.OUTAGE,
          "is a former primary");
      pair.db.dropSlots();
      assertFails(
          () -> promoted.source.stream(Map.of(), old.sourceState),
          Kind.GAP,
          "did not follow the failover");
    }
  }

  @Test
  void aStandbyStreamsUntilItsSlotIsInvalidatedOrItIsPromoted() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir);
        PostgresStreamFixture stream =
            new PostgresStreamFixture(
                pair.db,
                "replica-url",
                pair.standby.url(pair.db.name()),
                "stream-from",
                "replica",
                "debezium.slot.failover",
                "true")) {
      pair.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
      assertFails(stream::open, Kind.REFUSED, "ALTER SYSTEM SET hot_standby_feedback = on;");
      pair.set(pair.standby, "hot_standby_feedback", "on");
      stream.open().drain();
      pair.db.execute("INSERT INTO t VALUES (1)");
      assertThat(ids(stream.drain())).containsExactly("1");
      assertThat(pair.db.query("SELECT slot_name FROM pg_replication_slots"))
          .containsExactly("node1");
      stream.close();
      assertFails(
          () ->
              new PostgresStreamFixture(pair.db, "replica-url", pair.standby.url(pair.db.name()))
                  .source.stream(Map.of(), stream.sourceState),
          Kind.GAP,
          "set source.src.stream-from = replica again");

      pair.set(pair.standby, "hot_standby_feedback", "off");
      Rig.eventually(
          () -> {
            pair.db.execute("CREATE TABLE gone (n int)", "DROP TABLE gone", "VACUUM pg_class");
            assertThat(pair.run(pair.standby, "SELECT conflicting FROM pg_replication_slots"))
                .containsExactly("t");
          });
      pair.set(pair.standby, "hot_standby_feedback", "on");
      assertFails(stream::open, Kind.GAP, "in a conflict with recovery");
      stream.openAfterGap().drain();
      pair.db.execute("INSERT INTO t VALUES (2)");
      assertThat(ids(stream.drain())).containsExactly("2");

      pair.run(pair.standby, "SELECT pg_promote()");
      assertFails(() -> stream.pollUntil(batch -> false), Kind.OUTAGE, "The standby");
      assertFails(stream::open, Kind.OUTAGE, "has been promoted. Name it in source.src.url");
    }
  }

  @Test
  void doctorFindsWhatWouldLoseTheSlot() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir)) {
      Map<String, String> given = pair.db.settings();
      SourceSettings oneHost = Settings.of(given).source("src");
      given.put("source.src.url", pair.url(pair.primary, pair.standby));
      SourceSettings both = Settings.of(given).source("src");
      pair.db.execute(
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput', failover => true)"
              .formatted(both.slot()),
          "CREATE TABLE t (id int PRIMARY KEY)");
      pair.awaitReplay();
      assertThat(doctor(oneHost)).contains("SET synchronized_standby_slots = 'node1'");
      given.put("source.src.debezium.slot.failover", "off");
      assertThat(doctor(Settings.of(given).source("src"))).doesNotContain("standby");

      // Nothing reads the slot, so it stays behind the point at which its copy was made.
      pair.syncSlots();
      Rig.eventually(() -> assertThat(doctor(both)).contains("has only a temporary copy"));

      String conninfo = pair.run(pair.standby, "SHOW primary_conninfo").get(0).replace("'", "");
      pair.set(
          pair.standby,
          "primary_conninfo",
          conninfo + " dbname=absent application_name=pg_receivewal");
      Rig.eventually(() -> assertThat(doctor(both)).contains("has no usable copy"));
      Rig.eventually(
          () ->
              assertThat(
                      pair.db.query(
                          "SELECT application_name FROM pg_stat_replication WHERE state = 'streaming'"))
                  .containsExactly("pg_receivewal"));
      assertThat(doctor(oneHost)).as("for an archiver").doesNotContain("standby");

      pair.set(pair.standby, "synchronized_standby_slots", "node1");
      assertThat(doctor(both)).contains("has its own slot in synchronized_standby_slots");
      pair.set(pair.standby, "primary_slot_name", "");
      assertThat(doctor(both)).contains("has no primary_slot_name");
      pair.promote();
      assertThat(doctor(HostSurvey.primaryOf(new PostgresEngine(), both)))
          .contains(pair.standby.port() + " is a former primary that still takes writes");
    }
  }

  private static String doctor(SourceSettings source) {
    return PostgresCheckup.of(source, List.of(source)).findings().toString();
  }

  /** Any event but a definition must be a row. */
  private static List<String> ids(List<SourceEvent> events) {
    return events.stream()
        .filter(event -> !(event instanceof SourceEvent.TableDefined))
        .map(event -> ((RowChanged) event).after().get("id").toString())
        .toList();
  }

  private static void assertFails(ThrowingCallable call, Kind kind, String words) {
    assertThatThrownBy(call)
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(SourceException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }
}
