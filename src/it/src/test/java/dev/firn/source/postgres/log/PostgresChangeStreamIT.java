package dev.firn.source.postgres.log;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.firn.change.ChangeOrigin;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceEvent.TableDefined;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.PostgresStreamFixture;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.DebeziumConnections;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.WalOffset;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;

class PostgresChangeStreamIT {
  private final Database db = Database.of(LocalEngine.POSTGRES);

  @AfterEach
  void dropSlots() {
    db.close();
  }

  @Test
  void resumesInsideACopyWhoseRowsShareAnLsn() throws SQLException, IOException {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    try (PostgresStreamFixture fixture =
            new PostgresStreamFixture(db, "debezium.max.batch.size", "97");
        Connection connection = db.connect()) {
      fixture.open().drain();
      connection
          .unwrap(PGConnection.class)
          .getCopyAPI()
          .copyIn(
              "COPY t FROM STDIN",
              new StringReader(IntStream.range(0, 500).mapToObj(n -> n + "\n").collect(joining())));
      db.execute("INSERT INTO t VALUES (500)");
      for (int crash = 0; crash < 4; crash++) {
        fixture.pollUntil(
            batch -> !PostgresStreamFixture.only(RowChanged.class, batch.events()).isEmpty());
        fixture.open();
      }
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain()))
          .extracting(change -> change.after().get("id"))
          .containsExactlyElementsOf(LongStream.rangeClosed(0, 500).boxed().toList());
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain())).isEmpty();
    }
  }

  @Test
  void theSlotOfAQuietTableAdvancesWithABusyServer() {
    db.execute("CREATE TABLE quiet (id int PRIMARY KEY); CREATE TABLE busy (id int)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "tables", "public.quiet")) {
      fixture.open().drain();
      db.execute("INSERT INTO busy SELECT generate_series(1, 1000)");
      String end = db.query("SELECT pg_current_wal_lsn()").get(0);
      fixture.pollUntil(
          batch ->
              db.query(
                      "SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE database = current_database()"
                          .formatted(end))
                  .equals(List.of("t")));
      assertThat(fixture.events).isEmpty();
    }
  }

  @Test
  void aTableWithoutAnIdentityNeverHasItsUpdatesPublished() {
    db.execute(
        """
        CREATE TABLE indexed (a int UNIQUE, b int NOT NULL UNIQUE DEFERRABLE, c int NOT NULL, d int NOT NULL);
        CREATE INDEX ON indexed (c); CREATE UNIQUE INDEX ON indexed (c) WHERE d > 0;
        CREATE UNIQUE INDEX ON indexed (c, abs(d)); CREATE UNIQUE INDEX "Fits" ON indexed (d, c) INCLUDE (a)""",
        "CREATE TABLE bare (a int); CREATE TABLE later (id int PRIMARY KEY DEFERRABLE); CREATE TABLE loses (id int PRIMARY KEY); CREATE UNLOGGED TABLE brief (id int PRIMARY KEY)",
        "CREATE TABLE parted (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF parted DEFAULT; ALTER TABLE parted REPLICA IDENTITY FULL");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      Map<String, SourceTable> tables =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain()).stream()
              .collect(toMap(event -> event.table().table(), TableDefined::definition));
      assertThat(tables.get("bare").advice())
          .contains("ALTER TABLE public.bare REPLICA IDENTITY FULL;");
      assertThat(tables.get("parted").advice())
          .contains("ALTER TABLE public.part REPLICA IDENTITY FULL;");
      assertThat(tables.get("indexed").advice())
          .endsWith("run: ALTER TABLE public.indexed REPLICA IDENTITY USING INDEX \"Fits\";");
      assertThat(
              db.query(
                  "SELECT tablename FROM pg_publication_tables JOIN pg_publication USING (pubname) WHERE pubupdate"))
          .containsExactly("loses");

      db.execute(
          "ALTER TABLE loses DROP CONSTRAINT loses_pkey; ALTER TABLE bare REPLICA IDENTITY FULL");
      assertThat(PostgresStreamFixture.only(TableDefined.class, fixture.drain()))
          .extracting(
              event ->
                  event.table().table() + " " + event.definition().feed() + " " + event.rewritten())
          .containsExactlyInAnyOrder("loses NONE true", "bare WHOLE_ROWS true");
      db.execute(
          "INSERT INTO loses VALUES (1); UPDATE loses SET id = 2; INSERT INTO parted VALUES (1); DELETE FROM parted");
    }
  }

  @Test
  void adoptsWhatAnAdministratorMadeForAUserWhoOwnsNothing() {
    String user = db.name() + "_reader";
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY)",
        "CREATE ROLE %s LOGIN REPLICATION PASSWORD 'pw'; GRANT SELECT ON t, other TO %1$s"
            .formatted(user));
    try (PostgresStreamFixture fixture =
        new PostgresStreamFixture(
            db,
            "url",
            db.server().url(db.name()).replace("postgres@", user + "@"),
            "password",
            "pw",
            "publication",
            "theirs",
            "slot",
            user)) {
      assertThatThrownBy(fixture::open)
          .hasMessageContaining("CREATE PUBLICATION \"theirs\" FOR TABLE ONLY")
          .extracting("kind")
          .isEqualTo(SourceException.Kind.REFUSED);
      db.execute(
          "CREATE PUBLICATION theirs FOR TABLE t",
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(user));

      assertThat(PostgresStreamFixture.only(TableDefined.class, fixture.open().drain()))
          .extracting(event -> event.definition().advice())
          .satisfiesExactlyInAnyOrder(
              advice -> assertThat(advice).isNull(),
              advice ->
                  assertThat(advice)
                      .startsWith(
                          "It is synced by periodic snapshots, because the publication lacks it.")
                      .contains("ALTER PUBLICATION \"theirs\" ADD TABLE ONLY public.other;"));
      db.execute("INSERT INTO t VALUES (1)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ALTER TABLE t ADD c int                                          | defined
      ALTER TABLE t RENAME v TO w                                      | defined
      ALTER TABLE t DROP v                                             | defined
      ALTER TABLE t ALTER v TYPE text                                  | defined
      ALTER TABLE t ADD c int DEFAULT 1; ALTER TABLE t ALTER c DROP DEFAULT | defined set
      ALTER TABLE t ADD c float DEFAULT random()                       | defined stale
      ALTER TABLE t ALTER v TYPE varchar(9) USING upper(v)             | stale
      ALTER TABLE t DROP v; ALTER TABLE t ADD v varchar(9)             | defined stale
      ALTER TYPE mood RENAME VALUE $$calm$$ TO $$still$$               | set
      ALTER TYPE mood ADD VALUE $$wild$$                               | nothing
      VACUUM FULL t                                                    | nothing
      CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (2) | nothing
      CREATE TABLE p2 (id int PRIMARY KEY); ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2) | nothing
      CREATE TABLE p2 (id int PRIMARY KEY); INSERT INTO p2 VALUES (2); ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2) | stale
      CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (2); DROP TABLE p2 | stale
      TRUNCATE p1                                                      | stale
      CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (2); COMMIT; TRUNCATE p2 | stale
      ALTER TABLE p DETACH PARTITION p1; DROP TABLE p1                 | stale
      """)
  void noticesWhatTheLogDoesNotSay(String ddl, String expected) {
    db.execute(
        "CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (id int PRIMARY KEY, m mood, v varchar(9)); INSERT INTO t VALUES (1, 'calm', 'a')",
        "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); INSERT INTO p VALUES (1)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute(ddl);
      String seen =
          fixture.drain().stream()
              .filter(event -> !(event instanceof RowChanged))
              .map(
                  event ->
                      event instanceof TableDefined defined
                          ? defined.rewritten() ? "rewritten" : "defined"
                          : event instanceof SourceEvent.SnapshotNeeded
                              ? "stale"
                              : event instanceof SourceEvent.BulkChanged ? "set" : "gone")
              .distinct()
              .collect(joining(" "));
      assertThat(seen.isEmpty() ? "nothing" : seen).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      14 | ALL TABLES              | ALTER TABLE t SET UNLOGGED; INSERT INTO t VALUES (1); ALTER TABLE t SET LOGGED
      15 | TABLES IN SCHEMA public | ALTER PUBLICATION theirs DROP TABLES IN SCHEMA public; INSERT INTO t VALUES (1); ALTER PUBLICATION theirs ADD TABLES IN SCHEMA public
      """)
  void noticesThatATableWasOutOfThePublicationForAWhile(int since, String tables, String sql) {
    assumeTrue(version() >= since);
    db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR " + tables);
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "publication", "theirs")) {
      fixture.open().drain();
      db.execute(sql);
      assertThat(fixture.drain()).singleElement().matches(PostgresChangeStreamIT::asksForARead);
    }
  }

  @Test
  void anAlteredGeneratedColumnIsReadAgain() {
    boolean virtual = version() >= 18;
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) %s); CREATE PUBLICATION theirs FOR ALL TABLES"
            .formatted(virtual ? "VIRTUAL" : "STORED"));
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "publication", "theirs")) {
      fixture.open().drain();
      db.execute("ALTER TABLE t ALTER g SET " + (virtual ? "EXPRESSION AS (-id)" : "NOT NULL"));
      assertThat(fixture.drain()).singleElement().matches(PostgresChangeStreamIT::asksForARead);
    }
  }

  /** Before 14.18, 15.13, 16.9 and 17.5, the server would go on taking it for unpublished. */
  @Test
  void aTableThatIsPublishedUnderAWriterIsStreamed() throws SQLException {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    Map<String, String> sourceState;
    try (PostgresStreamFixture fixture =
        new PostgresStreamFixture(db, "exclude-tables", "public.t")) {
      fixture.open().drain();
      sourceState = fixture.sourceState;
    }
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db);
        Connection writer = db.connect()) {
      fixture.sourceState.putAll(sourceState);
      writer.createStatement().execute("BEGIN; INSERT INTO t VALUES (1)");
      fixture.open().drain();
      writer.createStatement().execute("INSERT INTO t VALUES (2); COMMIT");
      fixture.drain();
      db.execute("INSERT INTO t VALUES (3)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  @Test
  void aTableThatIsPublishedAsAdvisedUnderAWriterIsStreamed() throws Exception {
    db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs");
    String reader = db.name() + "_advised";
    db.execute("CREATE ROLE %s LOGIN REPLICATION PASSWORD 'pw'".formatted(reader));
    String url = db.server().url(db.name()).replace("postgres@", reader + "@");
    try (PostgresStreamFixture fixture =
            new PostgresStreamFixture(db, "url", url, "password", "pw", "publication", "theirs");
        Connection admin = db.connect();
        Connection writer = db.connect()) {
      String advice =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition()
              .advice();
      writer.createStatement().execute("BEGIN; INSERT INTO t VALUES (1)");
      FutureTask<Boolean> owner =
          new FutureTask<>(() -> admin.createStatement().execute(advice.split("can run: ", -1)[1]));
      new Thread(owner).start();
      String waiting = "SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted";
      await().atMost(Rig.PATIENCE).until(() -> owner.isDone() || !db.query(waiting).isEmpty());
      writer.createStatement().execute("INSERT INTO t VALUES (2); COMMIT");
      owner.get();
      fixture.drain();
      db.execute("INSERT INTO t VALUES (3)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  @Test
  void changesFromBeforeATableWasKnownDoNotFollowItsSnapshot() {
    db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR ALL TABLES");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "publication", "theirs")) {
      fixture.confirms = false;
      fixture.open().drain();
      db.execute(
          "INSERT INTO t VALUES (1)",
          "CREATE TABLE bag (n int); ALTER TABLE bag REPLICA IDENTITY FULL; INSERT INTO bag VALUES (1)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain())).isEmpty();
    }
  }

  @Test
  void aDatabaseThatQuotesAllIdentifiersKeepsItsTypes() {
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY)",
        "ALTER DATABASE %s SET quote_all_identifiers = on".formatted(db.name()));
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute("INSERT INTO t VALUES (1)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain()))
          .extracting(RowChanged::after)
          .containsExactly(Map.of("id", 1L));
    }
  }

  private int version() {
    return Integer.parseInt(db.query("SHOW server_version_num").get(0)) / 10_000;
  }

  private static boolean asksForARead(SourceEvent event) {
    return event instanceof SourceEvent.SnapshotNeeded
        || (event instanceof TableDefined defined && defined.rewritten());
  }

  @Test
  void aReadingThatIsOlderThanAPartitionDoesNotMissIt() throws Exception {
    db.execute("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)");
    PostgresServer server = new PostgresServer(Settings.of(db.settings()).source("src"), Map.of());
    try (PostgresSession catalog = server.session("catalog")) {
      new Publication(catalog).createIfAbsent();
      WalEventQueue out =
          new WalEventQueue(
              new DebeziumConnections.QueueLimits(100, 100, 1_000_000, Duration.ZERO));
      CatalogPoller watch =
          new CatalogPoller(
              catalog,
              catalog,
              new Publication(catalog),
              new WalMarks(catalog),
              new WriteCounts(catalog, Map.of()));
      StreamedTables tables =
          new StreamedTables(
              server.settings(),
              out,
              new GeneratedColumnEvaluator(catalog),
              new ColumnChangeFinder(catalog, Map.of(), out),
              watch::isEmpty);
      CatalogPoller.CatalogSnapshot early = watch.readNow();
      tables.begin(early.tables(), true);

      db.execute("CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1)");
      String[] made =
          db.query("SELECT oid || ' ' || xmin FROM pg_class WHERE relname = 'p1'")
              .get(0)
              .split(" ", -1);
      tables.beginTransaction(new ChangeOrigin(Instant.EPOCH, made[1] + ":0/0", "0/0"));
      tables.addLoggedPartition(early.tables().get(0).oid(), Long.parseLong(made[0]));
      tables.accept(early);
      tables.accept(watch.readNow());

      out.endChunk(new WalOffset("", null, 0, null, 0), true, null, 0);
      assertThat(out.take().get(0).events()).singleElement().isInstanceOf(TableDefined.class);
    }
  }

  @Test
  void noticesTypesThatChangedAndChangedAgainWhileItWasStopped() {
    db.execute(
        "CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (id int PRIMARY KEY, m mood); CREATE TYPE pair AS (a int, b int); CREATE TABLE u (id int PRIMARY KEY, p pair)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      fixture.close();
      db.execute(
          "ALTER TYPE mood ADD VALUE 'wlid'",
          "INSERT INTO t VALUES (1, 'wlid')",
          "ALTER TYPE mood RENAME VALUE 'wlid' TO 'wild'",
          "ALTER TYPE pair DROP ATTRIBUTE b, ADD ATTRIBUTE b int");
      List<SourceEvent> events = fixture.open().drain();
      assertThat(PostgresStreamFixture.only(SourceEvent.SnapshotNeeded.class, events))
          .extracting(event -> event.table().table())
          .containsExactlyInAnyOrder("t", "u");
    }
  }

  @Test
  void changesBetweenSchemaChangesKeepTheColumnsThatTheyHad() {
    db.execute("CREATE TABLE t (id int PRIMARY KEY, größe int, \"A\" int, a int)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      fixture.close();
      db.execute(
          "ALTER TABLE t RENAME größe TO size; INSERT INTO t VALUES (1, 1, 2, 3)",
          "ALTER TABLE t RENAME size TO width; ALTER TABLE t DROP a; INSERT INTO t VALUES (2, 4, 5)");
      List<SourceEvent> events = fixture.open().drain();
      assertThat(PostgresStreamFixture.only(RowChanged.class, events))
          .extracting(RowChanged::after)
          .containsExactly(
              Map.of("id", 1L, "size", 1L, "A", 2L, "a", 3L),
              Map.of("id", 2L, "width", 4L, "A", 5L));
      List<TableDefined> definitions = PostgresStreamFixture.only(TableDefined.class, events);
      assertThat(definitions.get(1).formerNames()).containsEntry("size", "größe");
      assertThat(definitions.get(2).formerNames()).containsEntry("width", "size");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database() | is gone
      SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) FROM pg_replication_slots WHERE database = current_database() | past what Kafka has
      DROP PUBLICATION ours | publication ours
      """)
  void aGapIsNeverPassed(String damage, String message) {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "publication", "ours")) {
      fixture.open().drain();
      fixture.close();
      db.execute("INSERT INTO t VALUES (1)", damage);
      assertThatThrownBy(() -> fixture.open().drain())
          .hasMessageContaining(message)
          .extracting("kind")
          .isEqualTo(SourceException.Kind.GAP);

      fixture.openAfterGap().drain();
      db.execute("INSERT INTO t VALUES (2)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  @Test
  void aRestoredServerIsAGapEvenOnceItsLogHasGrownPastThePosition(@TempDir Path dir)
      throws Exception {
    try (LocalPostgres server = LocalPostgres.start(dir, "fsync=off");
        Database own = new Database(server);
        PostgresStreamFixture fixture = new PostgresStreamFixture(own)) {
      own.execute("CREATE TABLE t (id int PRIMARY KEY)");
      fixture.open().drain();
      fixture.close();
      backUp(server, own, dir);
      own.execute("INSERT INTO t VALUES (1)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain())).hasSize(1);
      fixture.close();

      restore(server, dir);
      own.execute("INSERT INTO t SELECT generate_series(2, 5000)");
      assertThatThrownBy(() -> fixture.open().drain())
          .hasMessageContaining("restored to an earlier point");
    }
  }

  @Test
  void whatARestoredServerWritesBeforeThePositionIsNotMissed(@TempDir Path dir) throws Exception {
    try (LocalPostgres server = LocalPostgres.start(dir, "fsync=off");
        Database own = new Database(server);
        PostgresStreamFixture fixture = new PostgresStreamFixture(own, "tables", "public.t")) {
      String elsewhere = "INSERT INTO other SELECT generate_series(1, 5000)";
      own.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (n int)");
      fixture.open().drain();
      own.execute("INSERT INTO t VALUES (1)");
      fixture.drain();
      fixture.close();
      own.execute(
          "SELECT pg_replication_slot_advance(slot_name, '0/0'::pg_lsn + %d) FROM pg_replication_slots"
              .formatted(
                  new PostgresSourceState(fixture.sourceState).position().orElseThrow().lsn()));
      backUp(server, own, dir);
      own.execute(elsewhere);
      fixture.open().drain();
      fixture.close();

      restore(server, dir);
      own.execute("INSERT INTO t VALUES (2)", elsewhere, elsewhere);
      assertThat(fixture.open().drain()).anyMatch(PostgresChangeStreamIT::asksForARead);
    }
  }

  private static void backUp(LocalPostgres server, Database db, Path dir) throws Exception {
    db.execute("CHECKPOINT");
    server.kill();
    assertThat(
            new ProcessBuilder("cp", "-a", "data", "backup")
                .directory(dir.toFile())
                .start()
                .waitFor())
        .isZero();
    server.restart();
  }

  private static void restore(LocalPostgres server, Path dir) throws Exception {
    server.kill();
    Files.move(dir.resolve("data"), dir.resolve("lost"));
    Files.move(dir.resolve("backup"), dir.resolve("data"));
    server.restart();
  }
}
