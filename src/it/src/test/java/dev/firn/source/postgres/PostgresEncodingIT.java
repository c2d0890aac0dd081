package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ApproximateValue;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceEvent.TableDefined;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.testing.Database;
import dev.firn.testing.Servers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Databases whose text the server cannot always turn into UTF-8. */
class PostgresEncodingIT {

  @ParameterizedTest
  @CsvSource({
    "SQL_ASCII, é雪, e9, \uFFFDE9",
    "WIN1252, é€, 81, \uFFFD81",
    "EUC_JP, 雪～ｱ, a9a1, \uFFFDA9\uFFFDA1"
  })
  void aValueWithBytesThatAreNoCharactersKeepsThemHoweverItIsRead(
      String encoding, String good, String bad, String shown) {
    try (Database db = database(encoding);
        PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      db.execute(
          "CREATE TABLE \"t%s\" (k varchar(9) PRIMARY KEY, list text[], \"%1$s\" char(8), size int GENERATED ALWAYS AS (octet_length(k)) STORED)"
              .formatted(good));
      SourceTable table =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition();
      db.execute(
          "INSERT INTO \"t%s\" SELECT 'a' || bad, ARRAY[bad], '%1$s' FROM convert_from('\\x%s', 'SQL_ASCII') bad"
              .formatted(good, bad));

      ApproximateValue key = new ApproximateValue("a" + shown, "\\x61" + bad);
      Map<String, Object> expected =
          Map.of(
              "k",
              key,
              "list",
              new ApproximateValue("[\"" + shown + "\"]", "\\x7b" + bad + "7d"),
              good,
              db.query("SELECT \"%s\" FROM \"t%1$s\"".formatted(good)).get(0),
              "size",
              1L + bad.length() / 2);
      assertThat(PostgresTypesIT.readings(fixture, table))
          .containsExactly(expected, expected, expected);
      try (TableReader reader = fixture.source.reader()) {
        assertThat(reader.read(table, null, 1000).rows()).containsExactly(expected);
        assertThat(reader.readByKey(table, List.of(Map.of("k", key)))).containsExactly(expected);
      }
    }
  }

  @Test
  void suchBytesInNamesStopNoOtherTable() {
    try (Database db = database("SQL_ASCII");
        PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      db.execute(
          """
          DO $$ BEGIN EXECUTE format('CREATE TYPE label AS ENUM (%1$L); CREATE TABLE %1$I (id int PRIMARY KEY);
            CREATE TABLE t (%1$I int PRIMARY KEY, v label)', E'caf\\351'); END $$""");
      List<SourceTable> tables =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain()).stream()
              .map(TableDefined::definition)
              .toList();
      SourceTable unspellable = tables.get(0);
      SourceTable table = tables.get(1);
      db.execute("INSERT INTO t VALUES (1, enum_first(NULL::label))");

      Map<String, Object> expected =
          Map.of("caf%E9", 1L, "v", new ApproximateValue("caf\uFFFDE9", "\\x636166e9"));
      assertThat(PostgresTypesIT.readings(fixture, table))
          .containsExactly(expected, expected, expected);
      db.execute("DELETE FROM t");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
      try (TableReader reader = fixture.source.reader()) {
        assertThat(reader.read(table, null, 1000).rows()).isEmpty();
        assertThatThrownBy(() -> reader.openConsistentRead(unspellable))
            .hasMessageContainingAll("caf%E9", "Rename it");
      }
    }
  }

  private static Database database(String encoding) {
    return new Database(Servers.postgres(), "TEMPLATE template0 LOCALE 'C' ENCODING " + encoding);
  }
}
