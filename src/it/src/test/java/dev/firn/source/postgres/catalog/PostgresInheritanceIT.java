package dev.firn.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.BulkChange;
import dev.firn.change.RowFilter;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceEvent.TableDefined;
import dev.firn.source.SourceEvent.Truncated;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.PostgresStreamFixture;
import dev.firn.source.postgres.PostgresTypesIT;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.testing.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A parent holds the rows of the children that are not selected themselves. */
class PostgresInheritanceIT {
  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final PostgresStreamFixture fixture =
      new PostgresStreamFixture(db, "exclude-tables", "parts.*");

  @BeforeEach
  void makeTheFamily() {
    db.execute(
        "CREATE SCHEMA parts; CREATE TABLE m (id int PRIMARY KEY, v text)",
        "CREATE TABLE parts.a (extra int, v text, id int PRIMARY KEY); ALTER TABLE parts.a INHERIT m",
        "CREATE TABLE parts.b (PRIMARY KEY (id)) INHERITS (parts.a)");
  }

  @AfterEach
  void close() {
    fixture.close();
    db.close();
  }

  @Test
  void theLogSnapshotsAndVerifyAllHaveTheirRowsWhateverTheirKeys() {
    db.execute(
        "CREATE TABLE own (PRIMARY KEY (id)) INHERITS (m); CREATE TABLE parts.c (PRIMARY KEY (id)) INHERITS (own)",
        "INSERT INTO own VALUES (1, 'own'); INSERT INTO parts.c VALUES (1, 'c')");
    SourceTable table = definition(fixture.open().drain());
    db.execute(
        "INSERT INTO m VALUES (1, 'm'); INSERT INTO parts.a VALUES (7, 'a', 1); INSERT INTO parts.b (id, v) VALUES (1, 'b')");

    List<Map<String, Object>> rows =
        List.of(row("m", "m"), row("parts.a", "a"), row("parts.b", "b"));
    assertThat(table.key()).containsExactly("id", "tableoid");
    assertThat(PostgresTypesIT.readings(fixture, table)).hasSize(9).hasSameElementsAs(rows);
    try (TableReader reader = fixture.source.reader();
        SourceInspector inspector = fixture.source.inspector()) {
      List<Map<String, Object>> ranges = new ArrayList<>();
      String cursor = null;
      do {
        TableReader.RowRange range = reader.read(table, cursor, 1000);
        ranges.addAll(range.rows());
        cursor = range.next();
      } while (cursor != null);
      assertThat(ranges).isEqualTo(rows);
      assertThat(reader.readByKey(table, List.of(Map.of("id", 1L, "tableoid", oid("parts.a")))))
          .containsExactly(rows.get(1));
      assertThat(inspector.count(table)).isEqualTo(3);
    }
    db.execute("DELETE FROM parts.b");
    assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain()))
        .extracting(RowChanged::before)
        .containsExactly(Map.of("id", 1L, "tableoid", oid("parts.b")));
  }

  @Test
  void aChildThatComesGoesOrIsTruncatedCostsOnlyItsOwnRows() {
    fixture.open().drain();
    db.execute(
        "CREATE TABLE parts.c (PRIMARY KEY (id)) INHERITS (m); INSERT INTO parts.c VALUES (1)");
    RowFilter itsRows = new RowFilter.Equals("tableoid", oid("parts.c"));
    ReadExtent came = new ReadExtent.Part(itsRows, String.valueOf(oid("parts.c")));
    ReadExtent went = new ReadExtent.Part(itsRows, null);
    assertThat(fixture.drain()).extracting("extent").containsExactly(came);

    db.execute("TRUNCATE parts.c", "TRUNCATE ONLY m");
    assertThat(fixture.drain())
        .extracting("change")
        .containsExactly(
            BulkChange.remove(itsRows),
            BulkChange.remove(new RowFilter.Equals("tableoid", oid("m"))));
    db.execute("ALTER TABLE parts.c NO INHERIT m");
    assertThat(fixture.drain()).extracting("extent").containsExactly(went);
    db.execute("ALTER TABLE parts.c INHERIT m");
    assertThat(fixture.drain()).extracting("extent").containsExactly(came);
    db.execute("DROP TABLE parts.c");
    assertThat(fixture.drain()).extracting("extent").containsExactly(went);
    db.execute("TRUNCATE m");
    assertThat(fixture.drain()).singleElement().isInstanceOf(Truncated.class);
  }

  @Test
  void aChildFollowsItsParentsColumnsAndKeepsItsOwnToItself() {
    fixture.open().drain();
    db.execute("ALTER TABLE parts.a ADD more int; INSERT INTO parts.a VALUES (7, 'a', 1, 8)");
    assertThat(fixture.drain()).singleElement().extracting("after").isEqualTo(row("parts.a", "a"));

    db.execute("ALTER TABLE m ADD n int; ALTER TABLE m RENAME v TO w; UPDATE m SET n = 5");
    List<SourceEvent> events = fixture.drain();
    assertThat(events).hasSize(2);
    assertThat(PostgresStreamFixture.only(TableDefined.class, events).get(0).rewritten()).isFalse();
    assertThat(PostgresStreamFixture.only(RowChanged.class, events).get(0).after())
        .isEqualTo(Map.of("id", 1L, "w", "a", "n", 5L, "tableoid", oid("parts.a")));
  }

  @Test
  void aChildWithoutTheKeyIsNeverPublished() {
    fixture.open().drain();
    db.execute("CREATE TABLE parts.c () INHERITS (m); INSERT INTO parts.c VALUES (1), (1)");
    SourceTable table = definition(fixture.drain());
    db.execute("UPDATE m SET v = 'still allowed'");

    assertThat(table.key()).isEmpty();
    assertThat(table.feed()).isEqualTo(SourceTable.RowImage.NONE);
    assertThat(table.advice()).contains("ALTER TABLE parts.c ADD PRIMARY KEY (\"id\");");
    assertThat(PostgresTypesIT.readings(fixture, table)).hasSize(4);
  }

  @Test
  void aSharedPublicationLosesOnlyTheChildThatLostItsKey() {
    db.execute("CREATE PUBLICATION %s_src FOR TABLE m".formatted(db.name()));
    fixture.open().drain();
    db.execute("ALTER TABLE parts.b DROP CONSTRAINT b_pkey");
    fixture.drain();

    assertThat(
            db.query(
                "SELECT tablename FROM pg_publication_tables JOIN pg_publication USING (pubname) WHERE pubupdate"))
        .containsExactlyInAnyOrder("m", "a");
  }

  @Test
  void aParentThatWasStoredWithoutItsChildrenIsReadAgain() {
    fixture.open().drain();
    fixture.close();
    PostgresTable stored = new PostgresSourceState(fixture.sourceState).tables().get(0);
    PostgresTable.Storage was = stored.storage();
    PostgresTable.Storage alone =
        new PostgresTable.Storage(
            was.membership(),
            was.columnVersions(),
            Map.of(stored.oid(), was.leaves().get(stored.oid())),
            Map.of(),
            Map.of());
    fixture.sourceState.put(
        PostgresSourceState.keyOf(stored.id()), SourceStateJson.write(stored.with(alone)));

    assertThat(PostgresStreamFixture.only(TableDefined.class, fixture.open().drain()))
        .extracting(TableDefined::rewritten)
        .containsExactly(false, true);
  }

  @Test
  void chunksBelongToTheirHypertableWhichIsKeptBySnapshotsOnceItIsCompressed() {
    db.execute(
        "CREATE SCHEMA _timescaledb_internal; ALTER TABLE parts.b SET SCHEMA _timescaledb_internal");
    assertThat(fixture.open().drain())
        .extracting(event -> event.table().table())
        .containsExactly("m");

    db.execute(
        "CREATE SCHEMA timescaledb_information; CREATE VIEW timescaledb_information.hypertables AS SELECT 'public'::name AS hypertable_schema, 'm'::name AS hypertable_name, true AS compression_enabled");
    assertThat(definition(fixture.drain()).advice()).contains("TimescaleDB compresses");
  }

  private static SourceTable definition(List<SourceEvent> events) {
    return PostgresStreamFixture.only(TableDefined.class, events).stream()
        .map(TableDefined::definition)
        .filter(table -> table.id().table().equals("m"))
        .findFirst()
        .orElseThrow();
  }

  private Map<String, Object> row(String relation, String value) {
    return Map.of("id", 1L, "v", value, "tableoid", oid(relation));
  }

  private long oid(String relation) {
    return Long.parseLong(db.query("SELECT '%s'::regclass::oid".formatted(relation)).get(0));
  }
}
