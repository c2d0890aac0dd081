package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.testing.Database;
import dev.firn.testing.Servers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PostgresGeneratedColumnsIT {
  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final PostgresStreamFixture fixture =
      new PostgresStreamFixture(db, "publication", "ours");

  @AfterEach
  void close() {
    fixture.close();
    db.close();
  }

  @Test
  void eachChangeHasTheValuesThatItsOwnRowHad() {
    db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, a int, "it's ?" text COLLATE "C",
          share numeric(6,2) GENERATED ALWAYS AS (CASE WHEN a = 0 THEN NULL ELSE 100.0 / a END) STORED,
          loud text GENERATED ALWAYS AS (upper("it's ?") || '{?}') STORED) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)""");
    fixture.open().drain();
    fixture.close();
    List<String> expected = new ArrayList<>();
    for (String sql :
        List.of(
            "INSERT INTO t VALUES (1, 0, $$é'\\n$$)",
            "UPDATE t SET a = 3",
            "UPDATE t SET a = 7, \"it's ?\" = NULL")) {
      expected.addAll(db.query(sql + " RETURNING share, loud"));
    }
    db.execute("DELETE FROM t");

    assertThat(rows(fixture).stream().map(row -> row.get("share") + "|" + row.get("loud")))
        .isEqualTo(expected);
  }

  @Test
  void aValueThatCannotBeWorkedOutIsLeftToCapture() {
    db.execute(
        "CREATE FUNCTION mine(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'",
        "CREATE TABLE t (id int PRIMARY KEY, body text, own int GENERATED ALWAYS AS (mine(id)) STORED, size int GENERATED ALWAYS AS (length(body) + id) STORED)",
        "ALTER TABLE t ALTER body SET STORAGE EXTERNAL; INSERT INTO t VALUES (1, repeat('x', 9000))",
        "CREATE PUBLICATION ours FOR TABLE t");
    fixture.open().drain();
    db.execute("UPDATE t SET id = 2");

    assertThat(rows(fixture)).containsExactly(Map.of("id", 2L));
  }

  @Test
  void publishedValuesAreTakenAndOnlyTheExpressionOfItsTimeServesAVirtualOne() {
    try (Database newest = new Database(Servers.newestPostgres());
        PostgresStreamFixture stream = new PostgresStreamFixture(newest, "publication", "ours")) {
      newest.execute(
          "CREATE FUNCTION mine(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT -$1'",
          "CREATE TABLE t (id int PRIMARY KEY, v int GENERATED ALWAYS AS (id * 2) VIRTUAL, s int GENERATED ALWAYS AS (mine(id)) STORED)",
          "CREATE PUBLICATION ours FOR ALL TABLES WITH (publish_generated_columns = stored)");
      stream.open().drain();
      newest.execute("INSERT INTO t VALUES (1)");
      assertThat(rows(stream)).containsExactly(Map.of("id", 1L, "v", 2L, "s", -1L));

      stream.close();
      newest.execute(
          "INSERT INTO t VALUES (2)", "ALTER TABLE t ALTER v SET EXPRESSION AS (id * 3)");
      assertThat(rows(stream)).containsExactly(Map.of("id", 2L, "s", -2L));
    }
  }

  private static List<Map<String, Object>> rows(PostgresStreamFixture stream) {
    return PostgresStreamFixture.only(RowChanged.class, stream.open().drain()).stream()
        .map(RowChanged::after)
        .filter(row -> row != null)
        .toList();
  }
}
