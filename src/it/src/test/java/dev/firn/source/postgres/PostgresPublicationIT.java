package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresPublicationIT {

  private static final String PUBLISHED =
      "SELECT prrelid::regclass FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubupdate";

  private final Database db = Database.of(LocalEngine.POSTGRES);

  @AfterEach
  void dropSlots() {
    db.close();
  }

  /** A wait of two seconds for each lock would take longer than any test may. */
  @Test
  void locksOnOtherTablesDoNotDelayTheRemovalOfATableWithoutAKey() throws SQLException {
    String forEach = "DO $$ BEGIN FOR n IN 1..100 LOOP EXECUTE format('%s', n); END LOOP; END $$";
    db.execute(
        forEach.formatted("CREATE TABLE leaves%s (id int PRIMARY KEY)"),
        "CREATE TABLE stays (id int PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      fixture.close();
      db.execute(
          forEach.formatted("ALTER TABLE leaves%s REPLICA IDENTITY NOTHING"),
          forEach.formatted("CREATE TABLE joins%s (id int PRIMARY KEY)"));
      try (Connection migration = db.connect()) {
        migration.createStatement().execute("BEGIN; LOCK stays");
        migration.createStatement().execute(forEach.formatted("LOCK leaves%1$s, joins%1$s"));
        fixture.open().drain();
        db.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
        Rig.eventually(() -> assertThat(db.query(PUBLISHED)).doesNotContain("t"));
      }
      Rig.eventually(
          () -> assertThat(db.query(PUBLISHED)).hasSize(101).contains("stays", "joins100"));
    }
  }

  @Test
  void anotherPublicationOfTheSameNameIsAGapWhileRunning() throws SQLException {
    PostgresServer server = new PostgresServer(Settings.of(db.settings()).source("src"), Map.of());
    try (PostgresSession catalog = server.session("catalog")) {
      Publication publication = new Publication(catalog);
      publication.createIfAbsent();
      String name = publication.follow(null).name();
      db.execute("DROP PUBLICATION %1$s; CREATE PUBLICATION %1$s".formatted(name));

      assertThatExceptionOfType(SourceException.class)
          .isThrownBy(publication::update)
          .withMessageContaining("made again")
          .returns(SourceException.Kind.GAP, SourceException::kind);
    }
  }

  /** PostgreSQL 18 only warns of a missing publication. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP PUBLICATION ours; COMMIT; INSERT INTO t VALUES (1); COMMIT; CREATE PUBLICATION ours FOR TABLE t",
        "DROP PUBLICATION ours; CREATE PUBLICATION ours; COMMIT; INSERT INTO t VALUES (1)",
        "ALTER PUBLICATION ours RENAME TO away; COMMIT; INSERT INTO t VALUES (1); COMMIT; ALTER PUBLICATION away RENAME TO ours"
      })
  void changesFromWhileThePublicationWasAwayAreAGap(String statements) {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "publication", "ours")) {
      fixture.open().drain();
      fixture.close();
      db.execute(statements.split(" COMMIT; ", -1));
      db.execute("INSERT INTO t VALUES (2)");

      for (int start = 0; start < 2; start++) {
        assertThatExceptionOfType(SourceException.class)
            .isThrownBy(() -> fixture.open().drain())
            .withMessageContaining("publication ours")
            .returns(SourceException.Kind.GAP, SourceException::kind);
      }
      fixture.openAfterGap().drain();
    }
  }
}
