package dev.firn.source.postgres.admin;

import static dev.firn.source.postgres.PostgresStreamFixture.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceEvent.SnapshotNeeded;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.SourceTeardown.ServerObject;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.PostgresStreamFixture;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The function and the publication of inserts that the setup script makes. */
class ScriptedPublicationsIT {
  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final String publication = db.name() + "_src";
  private final String inserts = publication + "-inserts";
  private final ScriptedDatabase scripted =
      ScriptedDatabase.of(db, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE bare (n int)");

  @AfterEach
  void dropSlots() {
    db.close();
  }

  @Test
  void publishesOnlyWhatIsSafeAndOnlyForFirn() throws SQLException {
    String odd = "\"x; DROP TABLE t; --%I\"";
    scripted.asApplication(
        """
        CREATE TABLE %2$s (id int PRIMARY KEY); CREATE TABLE locked (id int PRIMARY KEY);
        CREATE TABLE secret (id int PRIMARY KEY); REVOKE SELECT ON secret FROM %1$s;
        CREATE TABLE filtered (id int PRIMARY KEY); ALTER TABLE filtered ENABLE ROW LEVEL SECURITY;
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
        CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY LIST (id);
        CREATE TABLE part PARTITION OF parted DEFAULT; ALTER TABLE part REPLICA IDENTITY NOTHING"""
            .formatted(db.name(), odd));
    String admin = db.name() + "_admin";
    scripted.as(admin, "CREATE PUBLICATION theirs");

    for (String table : List.of("secret", "filtered", "bare", "deferred", "parted", "part")) {
      assertThatThrownBy(() -> scripted.as(db.name(), call(publication, table)))
          .hasMessageContaining("Firn may not read it, or it lacks a replica identity");
    }
    for (String call :
        List.of(
            call("theirs", "t"),
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; " + call(publication, odd))) {
      assertThatThrownBy(() -> scripted.as(db.name(), call)).hasMessageContaining("Only Firn's");
    }
    try (Connection migration = db.connect()) {
      Database.send(migration, "BEGIN; LOCK locked");
      assertThatThrownBy(() -> scripted.as(db.name(), call(publication, "locked")))
          .hasMessageContaining("lock timeout");
    }
    scripted.as(db.name(), call(publication, odd) + call(inserts, "parted"));
    assertThat(scripted.published())
        .containsExactly("bare-inserts", "parted-inserts", "t", "x; DROP TABLE t; --%I");

    scripted.as(
        admin,
        "ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO %s_app".formatted(db.name()));
    scripted.runScript();
    assertThat(
            db.query(
                "SELECT (aclexplode(proacl)).grantee::regrole FROM pg_proc WHERE proname = 'publish'"))
        .containsExactlyInAnyOrder(admin, db.name());

    try (PostgresTeardown teardown = PostgresTeardown.connect(scripted.settings())) {
      List<ServerObject> left = teardown.find(db.name(), Map.of());
      assertThat(left).hasSize(3).noneMatch(ServerObject::madeByFirn);
      left.forEach(object -> scripted.as(admin, object.removal()));
      assertThat(teardown.find(db.name(), Map.of())).isEmpty();
    }
  }

  @Test
  void doctorNamesWhatIsBeyondTheFunction() {
    assertThat(doctor()).doesNotContain("firn setup");
    db.execute(
        "CREATE TABLE superusers (id int PRIMARY KEY); GRANT SELECT ON superusers TO PUBLIC");
    scripted.asApplication("CREATE TABLE newer (id int PRIMARY KEY)");

    db.execute(
        """
        CREATE SCHEMA closed; CREATE TABLE closed.t (id int PRIMARY KEY); ALTER TABLE closed.t OWNER TO %1$s_app;
        GRANT USAGE ON SCHEMA closed TO %1$s; GRANT SELECT ON closed.t TO %1$s"""
            .formatted(db.name()));
    assertThat(doctor())
        .contains(db.name() + "_admin belongs to", "superusers: It is synced by periodic snapshots")
        .contains("closed.t: It is synced by periodic snapshots")
        .doesNotContain("newer");
  }

  /** The server would stop at the open transaction, which is older than the new publication. */
  @Test
  void aSlotOfAnEarlierScriptGetsInsertsOnceItCanAndOutlivesTheirPublication() throws SQLException {
    db.execute("DROP PUBLICATION \"%s\"; DROP SCHEMA %s CASCADE".formatted(inserts, publication));
    assertThat(doctor()).contains("run `firn setup` again");
    try (PostgresStreamFixture fixture = asFirn();
        Connection open = db.connect()) {
      fixture.open().drain();
      Database.send(open, "BEGIN; INSERT INTO t VALUES (1)");
      scripted.runScript();
      db.execute("CHECKPOINT");
      fixture.drain();
      fixture.open().drain();
      Database.send(open, "COMMIT");
      assertThat(fixture.sourceState).doesNotContainKey(PostgresSourceState.INSERTS);

      followUntilInsertsAre(true, fixture);
      assertThat(rows(fixture.drain())).containsExactly("t {id=1}");
      db.execute("INSERT INTO bare VALUES (7); UPDATE bare SET n = 8");
      assertThat(rows(fixture.drain())).containsExactly("bare {n=7}");

      db.execute("DROP PUBLICATION \"%s\"".formatted(inserts), "INSERT INTO t VALUES (2)");
      followUntilInsertsAre(false, fixture);
      List<SourceEvent> events = fixture.drain();
      assertThat(rows(events)).containsExactly("t {id=2}");
      assertThat(only(SourceEvent.TableDefined.class, events))
          .anyMatch(defined -> defined.table().table().equals("bare") && defined.rewritten());
    }
  }

  @Test
  void takesOutATableThatIsNotSelectedOnceItLosesItsIdentity() {
    scripted.asApplication(
        """
        CREATE TABLE p (n int) PARTITION BY LIST (n); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
        ALTER TABLE p1 REPLICA IDENTITY FULL""");
    scripted.runScript();
    try (PostgresStreamFixture fixture = asFirn("exclude-tables", "public.t,public.p")) {
      fixture.open().drain();
      assertThat(scripted.published()).contains("t", "p");
      scripted.asApplication(
          """
          ALTER TABLE t DROP CONSTRAINT t_pkey;
          ALTER TABLE p REPLICA IDENTITY FULL; CREATE TABLE p2 PARTITION OF p DEFAULT""");
      fixture.drain();
      scripted.asApplication("DELETE FROM t; DELETE FROM p");
    }
  }

  @Test
  void theScriptRunsNoCodeOfTheApplications() {
    scripted.asApplication(
        """
        CREATE FUNCTION format(text, regclass, text) RETURNS text LANGUAGE plpgsql
        AS $$BEGIN RAISE 'the application''s function ran'; END$$""");
    scripted.runScript();
  }

  @Test
  void anotherAdministratorsFunctionReachesThePublications() {
    db.execute(
        """
        CREATE ROLE %1$s_first; ALTER PUBLICATION %2$s OWNER TO %1$s_first;
        DO $$BEGIN IF current_setting('server_version_num')::int >= 160000 THEN
          EXECUTE 'GRANT %1$s_first TO %1$s_admin WITH ADMIN TRUE, INHERIT FALSE'; END IF; END$$"""
            .formatted(db.name(), publication));
    scripted.runScript();
    scripted.asApplication("CREATE TABLE newer (id int PRIMARY KEY)");

    scripted.as(db.name(), call(publication, "newer"));
  }

  @Test
  void anUpdateWhoseCountWasResetHasItsTableRead() {
    scripted.asApplication("INSERT INTO bare VALUES (1)");
    try (PostgresStreamFixture fixture = asFirn("refresh-interval", "1s")) {
      fixture.open().drain();
      fixture.close();
      scripted.asApplication("UPDATE bare SET n = 2");
      String count = "SELECT pg_stat_get_tuples_updated('bare'::regclass)";
      Rig.eventually(() -> assertThat(db.query(count)).containsExactly("1"));
      db.execute("SELECT pg_stat_reset_single_table_counters('bare'::regclass)");

      fixture.open().pollUntil(batch -> !only(SnapshotNeeded.class, batch.events()).isEmpty());
    }
  }

  /** What they inserted before the table was published is neither in the log nor in the read. */
  @Test
  void aReadWaitsForThoseWhoAreInserting() throws SQLException {
    try (PostgresStreamFixture fixture = asFirn();
        TableReader reader = fixture.source.reader();
        Connection writer = db.connect()) {
      SourceTable bare =
          only(SourceEvent.TableDefined.class, fixture.open().drain()).stream()
              .map(SourceEvent.TableDefined::definition)
              .filter(table -> table.key().isEmpty())
              .findFirst()
              .orElseThrow();
      Database.send(writer, "BEGIN; INSERT INTO bare VALUES (1)");
      assertThat(reader.awaitWriters(bare)).isFalse();
      Database.send(writer, "COMMIT");
      assertThat(reader.awaitWriters(bare)).isTrue();
    }
  }

  @Test
  void aTransactionThatIsHalfDeliveredGoesOnWithTheSamePublications() {
    try (PostgresStreamFixture fixture = asFirn("debezium.max.batch.size", "10")) {
      fixture.open().drain();
      db.execute(
          "INSERT INTO bare SELECT generate_series(1, 30); INSERT INTO t SELECT generate_series(1, 30)");
      fixture.pollUntil(batch -> !rows(batch.events()).isEmpty());
      fixture.close();
      db.execute("DROP PUBLICATION \"%s\"".formatted(inserts));

      assertThat(rows(fixture.open().drain())).hasSize(60).doesNotHaveDuplicates();
    }
  }

  private PostgresStreamFixture asFirn(String... settings) {
    Stream<String> login = Stream.of("user", db.name(), "password", ScriptedDatabase.PASSWORD);
    return new PostgresStreamFixture(
        db, Stream.concat(login, Stream.of(settings)).toArray(String[]::new));
  }

  /** Connects again after an outage, as capture does. A checkpoint lets the slot move on. */
  private void followUntilInsertsAre(boolean asked, PostgresStreamFixture fixture) {
    Rig.eventually(
        () -> {
          db.execute("CHECKPOINT");
          try {
            fixture.pollUntil(batch -> true);
          } catch (SourceException e) {
            assertThat(e.kind()).isEqualTo(SourceException.Kind.OUTAGE);
            fixture.open();
          }
          assertThat(fixture.sourceState.containsKey(PostgresSourceState.INSERTS)).isEqualTo(asked);
        });
  }

  private static List<String> rows(List<SourceEvent> events) {
    return only(RowChanged.class, events).stream()
        .map(row -> row.table().table() + " " + row.after())
        .toList();
  }

  private String doctor() {
    SourceSettings source = scripted.settings();
    return PostgresCheckup.of(source, List.of(source)).findings().stream()
        .map(CheckupFinding::toString)
        .toList()
        .toString();
  }

  /** It asks for a wait without end. */
  private String call(String of, String table) {
    return "SELECT %s.publish('%s', '%s'::regclass, true, 0);".formatted(publication, of, table);
  }
}
