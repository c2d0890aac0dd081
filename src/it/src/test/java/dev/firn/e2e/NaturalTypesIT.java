package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Rules give columns their natural types, and what does not fit overflows. */
class NaturalTypesIT {
  /** Two rows fit, one is rounded, and the others leave NULLs. */
  private static final String ROWS =
      """
      INSERT INTO %s SELECT %d + n, g::geometry, g::geometry, v::vector, j::jsonb, f FROM (VALUES
        (1, 'SRID=4326;POINT(-71.06 42.36)', '[0.1,-0]', '[1, 2.5]', 1),
        (2, 'SRID=4326;POLYGON((0 0,1 0,1 1,0 0))', '[1e-45,3.4028235e38]', NULL, 0),
        (3, 'SRID=4326;POINT(0.1234567890123456 1)', NULL, '[0.1234567890123, 1]', NULL),
        (4, 'SRID=3857;POINT(1 2)', '[1,2,3]', '[1, "NaN"]', 2),
        (5, 'SRID=4326;POINT(1 100)', '[1]', '[1e39, 1]', -1),
        (6, 'SRID=4326;POLYGON((0 0,1 1,1 0,0 1,0 0))', NULL, '{}', 1),
        (7, 'SRID=4326;CIRCULARSTRING(0 0,1 1,2 0)', NULL, 'null', 1),
        (8, 'SRID=4326;POINT Z (1 2 3)', NULL, NULL, 1)) v (n, g, v, j, f)""";

  private static final List<String> OUTCOMES =
      List.of(
          "yyyyy|",
          "yyy-y|",
          "yy-y-|EJM",
          "-y---|EFJV",
          "-y---|EFJV",
          "----y|EJM",
          "----y|EJM",
          "----y|EM");

  @Test
  void everyPathAndModeAgreesWithVerify() throws IOException {
    try (Rig rig = new Rig(new Database(Servers.newestPostgres()))) {
      Database db = rig.source;
      db.execute("CREATE EXTENSION postgis; CREATE EXTENSION vector");
      List<String> tables = List.of("replica", "history", "log", "keyless", "later");
      for (String table : tables) {
        db.execute(
            "CREATE TABLE %s (id int %s, e geometry, m geometry, v vector, j jsonb, f smallint); ALTER TABLE %1$s REPLICA IDENTITY FULL"
                .formatted(table, table.equals("keyless") ? "" : "PRIMARY KEY"),
            ROWS.formatted(table, 0));
        if (!table.equals("later")) {
          giveTypes(rig, table);
        }
      }
      db.execute(
          "CREATE TABLE rounded (id int PRIMARY KEY, j float8[]); INSERT INTO rounded VALUES (1, '{0.1234567890123}')");
      rig.rule("history", "mode", "history")
          .rule("rounded", "vector-columns", "j(1)")
          .rule("log", "mode", "log")
          .rule("keyless", "mode", "soft-delete")
          .rule("replica", "snapshot-records", "chunks")
          .set("source.src.snapshot-chunks-from", "0")
          .set("apply.live", "true")
          .set("apply.interval", "1h")
          .load();
      assertThat(rig.captured("replica").chunks().rows()).isEqualTo(8);

      tables.forEach(table -> db.execute(ROWS.formatted(table, 10)));
      db.execute("UPDATE history SET f = f");
      rig.assertLiveViewsExact();
      rig.assertExact();
      assertThat(rig.status("replica").overflows()).isEqualTo(32);

      rig.stop();
      giveTypes(rig, "later");
      rig.rule("keyless", "geography-columns", "*", "vector-columns", "*").load();
      for (String table : List.of("REPLICA", "HISTORY WHERE _FIRN_CURRENT", "LOG", "LATER")) {
        assertThat(outcomes(rig, table))
            .as(table)
            .isEqualTo(Stream.concat(OUTCOMES.stream(), OUTCOMES.stream()).toList());
      }
      assertThat(
              rig.warehouse(
                  "SELECT ST_ASWKT(E), ST_SRID(M), CAST(J AS ARRAY)[1]::FLOAT, F FROM LATER WHERE ID = 1"))
          .singleElement()
          .asString()
          .isEqualToIgnoringCase("POINT(-71.06 42.36)|4326|2.5|true");
      assertThat(rig.warehouse("DESCRIBE TABLE KEYLESS"))
          .anyMatch(column -> column.startsWith("V|VARIANT"));

      rig.warehouse("UPDATE REPLICA SET E = TO_GEOGRAPHY('POINT(0.12 1)') WHERE ID IN (1, 3)");
      rig.warehouse(
          "UPDATE REPLICA SET J = PARSE_JSON('[0.12345678,2]')::VECTOR(FLOAT, 2) WHERE ID IN (11, 13)");
      rig.warehouse("UPDATE REPLICA SET F = TRUE WHERE ID IN (2, 4)");
      rig.warehouse("UPDATE LATER SET E = NULL WHERE ID = 3");
      rig.warehouse("UPDATE LATER SET E = TO_GEOGRAPHY('POINT(1 2)') WHERE ID = 4");
      rig.warehouse("UPDATE ROUNDED SET J = NULL");
      assertThat(
              rig.firn(
                      "verify",
                      "--json",
                      rig.name("later"),
                      rig.name("replica"),
                      rig.name("rounded"))
                  .json()
                  .get("tables")
                  .findValuesAsText("differences"))
          .containsExactly("2", "6", "1");
    }
  }

  private static void giveTypes(Rig rig, String table) {
    rig.rule(
        table,
        "geography-columns",
        "e",
        "geometry-columns",
        "*",
        "vector-columns",
        "v(2), j(2)",
        "boolean-columns",
        "f");
  }

  /** For each row, which columns have a value, and which overflow. */
  private static List<String> outcomes(Rig rig, String table) {
    String values =
        Stream.of("E", "M", "V", "J", "F")
            .map("IFF(%s IS NULL, '-', 'y')"::formatted)
            .collect(Collectors.joining(" || "));
    return rig.warehouse(
        "SELECT %s, COALESCE(ARRAY_TO_STRING(OBJECT_KEYS(_FIRN_OVERFLOW), ''), '') FROM %s QUALIFY ROW_NUMBER() OVER (PARTITION BY ID ORDER BY _FIRN_SEQ DESC) = 1 ORDER BY ID"
            .formatted(values, table));
  }

  @Test
  void aWildcardMakesBooleansOfMySqlsFlags() throws IOException {
    try (Rig rig = new Rig(new Database(Servers.mysql()))) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id tinyint(1) PRIMARY KEY, a tinyint(1), n tinyint, p point)",
          // MySQL's text has the latitude first.
          "INSERT INTO t VALUES (1, 1, 1, ST_GeomFromText('POINT(%s)', 4326)), (2, 2, 1, POINT(1, 2))"
              .formatted(Servers.MARIADB_FOR_MYSQL ? "-71 42" : "42 -71"));
      for (String table : List.of("east", "west")) {
        db.execute(
            "CREATE TABLE %s LIKE t".formatted(table),
            "INSERT INTO %s SELECT * FROM t".formatted(table));
        rig.rule(table, "name", "SHARDS", "shared", "true")
            .rule(table, "boolean-columns", "*", "geometry-columns", "*");
      }
      rig.rule("t", "boolean-columns", "*", "geography-columns", "*").load();
      db.execute(
          "ALTER TABLE t ADD b boolean DEFAULT TRUE, RENAME COLUMN a TO c",
          "INSERT INTO t VALUES (3, 0, 0, NULL, 7)",
          "UPDATE west SET a = 0");
      rig.assertExact();
      assertThat(rig.warehouse("SELECT A::VARCHAR, ST_SRID(P) FROM SHARDS"))
          .containsExactlyInAnyOrder("true|4326", "null|0", "false|4326", "false|0");
      assertThat(
              rig.warehouse(
                  "SELECT ID, C::VARCHAR, N, B::VARCHAR, ST_ASWKT(P), COALESCE(_FIRN_OVERFLOW:C, _FIRN_OVERFLOW:B)::VARCHAR FROM T ORDER BY ID"))
          .containsExactly(
              "1|true|1|true|POINT(-71 42)|null", "2|null|1|true|null|2", "3|false|0|null|null|7");
    }
  }
}
