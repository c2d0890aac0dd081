package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.status.TableStatus;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** PostgreSQL 18, with PostGIS and pgvector in a schema that Firn's user may not use. */
class PostgresExtensionsIT {
  private static final String SHAPES =
      """
      INSERT INTO shapes SELECT %d + n, g, CASE WHEN ST_SRID(g) = 4326 THEN g::geography END, ARRAY[g, NULL, g], ROW('a "b"', g)::site
      FROM unnest(ARRAY[
        'POINT(1 2)', 'SRID=4326;POINT(-71.06 42.36)', 'SRID=3857;POINT Z (1 2 3)', 'LINESTRING M (0 0 1, 1 1 2)',
        'SRID=4326;POLYGON ZM ((0 0 1 2, 1 0 1 2, 1 1 1 2, 0 0 1 2))', 'POINT EMPTY', 'SRID=4326;GEOMETRYCOLLECTION EMPTY',
        'SRID=27700;CURVEPOLYGON(CIRCULARSTRING(0 0, 4 0, 4 4, 0 4, 0 0))', 'TIN(((0 0 0, 0 0 1, 0 1 0, 0 0 0)))', NULL,
        (SELECT ST_MakeLine(ST_Point(random(), random(), 4326)) FROM generate_series(1, 2000))
      ]::geometry[]) WITH ORDINALITY each (g, n)""";

  private static final String VECTORS =
      """
      INSERT INTO items VALUES
        (%1$d + 1, '[1,-2.5,0.1]', '[1,-2.5,0.1]', '{1:1.5,3:2}/5', '{"[1,2]",NULL}', ST_AddBand(ST_MakeEmptyRaster(2, 2, 0, 0, 1), '8BUI'::text, 7), 'BOX(1 2,3 4)'),
        (%1$d + 2, '[-0,1e-45,3.4028235e38,1e-7,16777216]', '[65504,6e-8]', '{}/1', '{}', NULL, NULL),
        (%1$d + 3, (SELECT array_agg(random() - 0.5)::vector FROM generate_series(1, 3072)), NULL, NULL, NULL, NULL, NULL)""";

  @Test
  void rowsChunksTheStreamAndVerifyAgree() throws IOException {
    try (Rig rig = new Rig(new Database(Servers.newestPostgres()))) {
      Database db = rig.source;
      db.execute(
          """
          CREATE SCHEMA extensions; SET search_path = public, extensions;
          CREATE EXTENSION postgis SCHEMA extensions; CREATE EXTENSION postgis_raster SCHEMA extensions;
          CREATE EXTENSION vector SCHEMA extensions;
          CREATE ROLE %1$s LOGIN REPLICATION PASSWORD 'pw';
          GRANT CREATE ON DATABASE %1$s TO %1$s; GRANT CREATE ON SCHEMA public TO %1$s;
          CREATE TABLE older (id int PRIMARY KEY, v vector(2)); ALTER TABLE older OWNER TO %1$s;
          INSERT INTO older VALUES (1, '[1,2]')"""
              .formatted(db.name()));
      rig.set("source.src.user", db.name()).set("source.src.password", "pw");

      // With its function under another name, a vector is text, as it was to release 0.1.0.
      db.execute("ALTER FUNCTION vector_out RENAME TO unknown_out");
      rig.load().stop();
      db.execute("ALTER FUNCTION unknown_out RENAME TO vector_out");

      db.execute(
          """
          CREATE TYPE site AS (name text, at geometry);
          CREATE TABLE shapes (id int PRIMARY KEY, g geometry, geo geography, list geometry[], site site);
          CREATE TABLE items (id int PRIMARY KEY, v vector, h halfvec, s sparsevec, list vector[], r raster, b box2d);
          CREATE TABLE keyed (g geometry, v vector(2), body text STORAGE EXTERNAL, PRIMARY KEY (g, v));
          CREATE TABLE stays (room int4range, during daterange, x float8, twice float8 GENERATED ALWAYS AS (x * 2) VIRTUAL,
            place geometry GENERATED ALWAYS AS (ST_Point(x, 1, 4326)) STORED, PRIMARY KEY (room, during WITHOUT OVERLAPS));
          INSERT INTO stays VALUES ('[1,2)', '[2025-01-01,2025-01-03)', 1);
          INSERT INTO keyed VALUES ('SRID=4326;POINT(1 2)', '[1,2]', repeat('x', 9000))""",
          SHAPES.formatted(0),
          VECTORS.formatted(0),
          """
          CREATE TABLE chunked AS SELECT s.*, v, h, s, r FROM shapes s LEFT JOIN items USING (id)
            UNION ALL SELECT n, ST_Point(n, n), NULL, NULL, NULL, ARRAY[n]::vector, NULL, NULL, NULL FROM generate_series(20, 300) n;
          ALTER TABLE chunked ADD PRIMARY KEY (id); ANALYZE chunked""");
      for (String table : List.of("shapes", "items", "keyed", "stays", "chunked")) {
        db.execute("ALTER TABLE %s OWNER TO %s".formatted(table, db.name()));
      }
      rig.set("source.src.snapshot-records", "chunks")
          .set("source.src.snapshot-chunks-from", "100")
          .load();
      assertThat(rig.captured("chunked").chunks().rows()).isEqualTo(292);
      assertThat(rig.status().tables())
          .extracting(TableStatus::table)
          .noneMatch(table -> table.endsWith("spatial_ref_sys"));

      db.execute(
          SHAPES.formatted(100),
          VECTORS.formatted(100),
          // The log omits the large values of these rows.
          "UPDATE shapes SET site = NULL WHERE id = 11; UPDATE shapes SET id = 99 WHERE id = 111",
          "UPDATE items SET h = '[1]' WHERE id = 3",
          "UPDATE keyed SET g = 'SRID=4326;POINT(3 4)'",
          "UPDATE stays SET x = 3, during = '[2025-01-01,2025-01-09)'",
          "ALTER TABLE chunked ADD half int GENERATED ALWAYS AS (id / 2) VIRTUAL",
          "ALTER TABLE older ADD newer vector DEFAULT '[0.5,6]'; INSERT INTO older VALUES (2, '[3,4]')");
      rig.assertExact();

      for (String table : List.of("shapes", "chunked")) {
        assertThat(
                rig.warehouse(
                    "SELECT G:wkb::VARCHAR, G:srid::INT, GEO:srid::INT, LIST[2]:wkb::VARCHAR FROM %s ORDER BY ID"
                        .formatted(table)))
            .isEqualTo(
                db.query(
                    """
                    SELECT encode(ST_AsEWKB(ST_SetSRID(g, 0)), 'hex'), ST_SRID(g), ST_SRID(geo),
                      encode(ST_AsEWKB(ST_SetSRID(list[3], 0)), 'hex') FROM %s ORDER BY id"""
                        .formatted(table)));
      }
      assertThat(
              rig.warehouse(
                  "SELECT TO_JSON(V), H[1]::VARCHAR, S, LIST[0]::VARCHAR, B FROM ITEMS WHERE ID IN (1, 101)"))
          .hasSize(2)
          .containsOnly("[1,-2.5,0.1]|-2.5|{1:1.5,3:2}/5|[1,2]|BOX(1 2,3 4)");
      assertThat(rig.warehouse("SELECT ID FROM ITEMS WHERE _FIRN_OVERFLOW IS NOT NULL")).isEmpty();
      assertThat(rig.warehouse("SELECT LENGTH(BODY) FROM KEYED")).containsExactly("9000");
      assertThat(rig.warehouse("SELECT TWICE::INT, PLACE:srid::INT FROM STAYS"))
          .containsExactly("6|4326");
      assertThat(rig.warehouse("DESCRIBE TABLE OLDER"))
          .anyMatch(column -> column.startsWith("V|VARCHAR"))
          .anyMatch(column -> column.startsWith("NEWER|VARIANT"))
          .noneMatch(column -> column.contains("OLD"));

      rig.warehouse("UPDATE SHAPES SET LIST = NULL WHERE ID = 8");
      rig.warehouse("UPDATE ITEMS SET V = PARSE_JSON('[1,-2.5,0.2]') WHERE ID = 1");
      assertThat(rig.firn("verify", "--json").json().findValuesAsText("differences"))
          .filteredOn(count -> !count.equals("0"))
          .containsExactly("1", "1");

      rig.stop();
      rig.set("source.src.text-decimals", "replace").set("source.src.tables", "public.older");
      rig.start();
      rig.awaitWarehouse("SELECT V[1]::INT FROM OLDER ORDER BY ID", "2", "4");
      rig.assertExact();
    }
  }
}
