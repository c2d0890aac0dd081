package dev.firn.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.ColumnChanges;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.postgres.PostgresStreamFixture;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the catalog and the log together prove about a column's values. */
class PostgresColumnChangesIT {

  /** Transactions, and the events that follow. A # stands for the case's number. */
  private static final List<String[]> CASES =
      """
      ALTER TABLE t# ADD z text DEFAULT 'e "u"'; ALTER TABLE t# ALTER z SET DEFAULT 'us' | set {z=e "u"}
      ALTER TABLE t# ADD z int[] DEFAULT '{1,2}', ADD y bool DEFAULT false, ADD x int     | set {z=[1,2], y=false}
      ALTER TABLE t# ADD z numeric(5,2) DEFAULT 1.005; INSERT INTO t# VALUES (2)          | set {z=1.01}, row
      ALTER TABLE t# ADD z int DEFAULT 1; INSERT INTO t# VALUES (2); ALTER TABLE t# ADD y int DEFAULT 2; INSERT INTO t# VALUES (3) | set {z=1}, row, set {y=2}, row
      ALTER TABLE t# ADD z int DEFAULT 1; INSERT INTO t# VALUES (2); ALTER TABLE t# DROP z; ALTER TABLE t# ADD z int DEFAULT 2 | read [z], row, read [z]
      ALTER TABLE t# ADD z int DEFAULT 1; VACUUM FULL t#                                  | read [z]
      ALTER TABLE t# ADD z float DEFAULT random(); INSERT INTO t# VALUES (2)              | read [z], row, read [z]
      ALTER TABLE t# ADD z int GENERATED ALWAYS AS (id) STORED                            | read [z]
      ALTER TABLE t# ALTER n TYPE numeric                                                 | convert [n]
      ALTER TABLE t# ALTER n TYPE numeric(5,2) USING n * 2                                | read [n]
      ALTER TABLE t# ALTER id TYPE bigint USING id * 100; INSERT INTO t# VALUES (2)       | read [id], row, read [id]
      ALTER TABLE t# ADD z int; UPDATE t# SET z = 1; ALTER TABLE t# ALTER n TYPE numeric(5,2) USING n * 2 | read [n], read [z], row, read [n], read [z]
      ALTER TABLE t# ADD z e#[]; UPDATE t# SET z = '{b}'; ALTER TYPE e# RENAME VALUE 'b' TO 'y' | read [z], row, set {m=y} for b, read [z]
      ALTER TABLE t# RENAME n TO z; UPDATE t# SET z = 2; ALTER TABLE t# DROP z, ADD z numeric(5,2) | read [z], row, read [z]
      ALTER TABLE t# RENAME n TO old; ALTER TABLE t# ADD n int DEFAULT 1                  | read [old], read [n]
      ALTER TABLE t# DROP n; INSERT INTO t# VALUES (2); ALTER TABLE t# ADD z int DEFAULT 1 | row, set {z=1}
      ALTER TYPE e# RENAME VALUE 'a' TO 'x'; ALTER TYPE e# RENAME VALUE 'b' TO 'y'        | set {m=x} for a, set {m=y} for b
      INSERT INTO t# VALUES (2, 'a'); ALTER TYPE e# RENAME VALUE 'a' TO 'x'; INSERT INTO t# VALUES (3, 'x') | row, row, set {m=x} for a
      ALTER TABLE t# ADD z int; INSERT INTO t# VALUES (2); INSERT INTO t# VALUES (3, 'a'); ALTER TYPE e# RENAME VALUE 'a' TO 'x' | row, row, set {m=x} for a
      ALTER TYPE e# RENAME VALUE 'a' TO 'x'; INSERT INTO t# VALUES (2, 'x'); ALTER TYPE e# RENAME VALUE 'x' TO 'y' | row, set {m=y} for a, read [m]
      ALTER TYPE e# RENAME VALUE 'a' TO 'x'; ALTER TYPE e# ADD VALUE 'a'                  | read [m]
      ALTER TYPE e# RENAME VALUE 'a' TO 'x'; ALTER TYPE e# RENAME VALUE 'b' TO 'a'; ALTER TYPE e# RENAME VALUE 'x' TO 'b' | read [m]
      ALTER TYPE e# RENAME VALUE 'a' TO 'x'; ALTER TYPE e# RENAME VALUE 'b' TO 'a'; INSERT INTO t# VALUES (2, 'a'); ALTER TYPE e# RENAME VALUE 'a' TO 'b'; ALTER TYPE e# RENAME VALUE 'x' TO 'a' | row, read [m]
      ALTER TYPE tag# RENAME VALUE 'a' TO 'x'                                           | read [list]"""
          .lines()
          .map(line -> line.split(" *\\| *", -1))
          .toList();

  private static final String TABLE =
      """
      CREATE TYPE e# AS ENUM ('a', 'b'); CREATE TYPE tag# AS ENUM ('a');
      CREATE TABLE t# (id int PRIMARY KEY, m e#, list tag#[], n numeric(5,2));
      INSERT INTO t# VALUES (1, 'a', '{a}', 1)""";

  private final Database db = Database.of(LocalEngine.POSTGRES);

  @AfterEach
  void dropSlots() {
    db.close();
  }

  private static String describe(List<SourceEvent> events, String table) {
    return events.stream()
        .filter(event -> event.table().table().equals(table))
        .map(PostgresColumnChangesIT::describe)
        .filter(line -> !line.isEmpty())
        .collect(Collectors.joining(", "));
  }

  private static String describe(SourceEvent event) {
    if (event instanceof SourceEvent.TableDefined defined) {
      if (defined.rewritten()) {
        return "read all";
      }
      return defined.converted().isEmpty() ? "" : "convert " + defined.converted();
    } else if (event instanceof SourceEvent.BulkChanged bulk) {
      return "set "
          + bulk.change().values()
          + (bulk.change().filter() instanceof RowFilter.Equals old ? " for " + old.value() : "");
    } else if (event instanceof SourceEvent.SnapshotNeeded needed) {
      return "read " + (needed.extent() instanceof ReadExtent.Columns some ? some.names() : "rows");
    }
    return "row";
  }

  @Test
  void changesMadeWhileTheStreamWasStopped() {
    for (int i = 0; i < CASES.size(); i++) {
      db.execute(TABLE.replace("#", "" + i));
    }
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      fixture.close();
      for (int i = 0; i < CASES.size(); i++) {
        db.execute(CASES.get(i)[0].replace("#", "" + i).split("; ", -1));
      }

      List<SourceEvent> events = fixture.open().drain();

      SoftAssertions softly = new SoftAssertions();
      for (int i = 0; i < CASES.size(); i++) {
        softly.assertThat(describe(events, "t" + i)).as(CASES.get(i)[0]).isEqualTo(CASES.get(i)[1]);
      }
      softly.assertAll();
    }
  }

  @Test
  void partitionsMustAgreeOnTheValue() {
    db.execute(
        "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)",
        "CREATE TABLE p1 (gone int, id int PRIMARY KEY); ALTER TABLE p1 DROP gone; ALTER TABLE p ATTACH PARTITION p1 FOR VALUES IN (1)",
        "CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (1), (2)");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute("ALTER TABLE p ADD z timestamptz DEFAULT now()");
      String now = db.query("SELECT to_json(z AT TIME ZONE 'UTC') #>> '{}' FROM p LIMIT 1").get(0);
      assertThat(describe(fixture.drain(), "p")).isEqualTo("set {z=" + now + "Z}");

      fixture.close();
      db.execute("ALTER TABLE p ADD y int DEFAULT 1", "VACUUM FULL p2");
      assertThat(describe(fixture.open().drain(), "p")).contains("read [y]").doesNotContain("set");
    }
  }

  @Test
  void anOldLabelFromATransactionThatOutlastsItsRenameIsRead() throws SQLException {
    db.execute(TABLE.replace("#", ""));
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db);
        Connection writer = db.connect()) {
      fixture.open().drain();
      Database.send(writer, "BEGIN; INSERT INTO t VALUES (2, 'a')");
      db.execute("ALTER TYPE e RENAME VALUE 'a' TO 'x'");
      assertThat(describe(fixture.drain(), "t")).isEqualTo("set {m=x} for a");

      Database.send(writer, "COMMIT");

      List<SourceEvent> events = fixture.drain();
      Object logged = ((SourceEvent.RowChanged) events.get(0)).after().get("m");
      assertThat(describe(events, "t")).isEqualTo(logged.equals("a") ? "row, read [m]" : "row");
    }
  }

  @Test
  void aNameThatIsTakenAgainJustAfterACatalogSnapshotIsRead() {
    db.execute(TABLE.replace("#", ""));
    PostgresServer server = new PostgresServer(Settings.of(db.settings()).source("src"), Map.of());
    try (PostgresSession session = server.session("catalog")) {
      TableId id = new TableId("src", "public", "t");
      PostgresTable before = new PostgresCatalog(session).read(id).orElseThrow();
      db.execute("ALTER TYPE e RENAME VALUE 'a' TO 'x'");
      PostgresTable renamed = new PostgresCatalog(session).read(id).orElseThrow();
      db.execute("ALTER TYPE e ADD VALUE 'a'");
      WalEventQueue queue = new WalEventQueue(server.debezium().queueLimits());

      ColumnChanges changes =
          new ColumnChangeFinder(session, Map.of(), queue).between(before, renamed);

      assertThat(changes.columnsToRead()).containsExactly("m");
    }
  }

  @Test
  void aLabelThatWasLoggedBeforeARestartIsRemembered() {
    db.execute(TABLE.replace("#", ""));
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute("INSERT INTO t VALUES (2, 'a')");
      fixture.pollUntil(batch -> !batch.events().isEmpty());
      fixture.close();
      db.execute("ALTER TYPE e RENAME VALUE 'a' TO 'x'; ALTER TYPE e RENAME VALUE 'b' TO 'y'");

      assertThat(describe(fixture.open().drain(), "t")).isEqualTo("row, read [m]");
    }
  }
}
