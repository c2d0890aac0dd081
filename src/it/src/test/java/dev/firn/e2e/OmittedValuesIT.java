package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What PostgreSQL's log omits arrives as it was at its change, or marked. */
class OmittedValuesIT {

  @Test
  void noVersionHasAValueFromALaterOne() throws IOException {
    try (Rig rig =
        new Rig(LocalEngine.POSTGRES)
            .set("source.src.tables", "public.*")
            .rule("large", "mode", "history")
            .rule("derived", "mode", "history")) {
      rig.source.execute(
          "CREATE TABLE large (id int PRIMARY KEY, n int, body text); ALTER TABLE large ALTER body SET STORAGE EXTERNAL",
          "INSERT INTO large VALUES (1, 0, repeat('a', 9000)), (2, 0, repeat('b', 9000))",
          "CREATE FUNCTION triple(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 3 * $1'",
          "CREATE TABLE derived (id int PRIMARY KEY, a int, two int GENERATED ALWAYS AS (2 * a) STORED, three int GENERATED ALWAYS AS (triple(a)) STORED)",
          "CREATE TABLE parent (id int PRIMARY KEY, list int[]); INSERT INTO parent VALUES (1, '[0:0]={7}')",
          "CREATE PUBLICATION theirs FOR ALL TABLES");
      rig.set("source.src.publication", "theirs").load().stop();

      rig.source.execute(
          "UPDATE large SET id = id * 10",
          "UPDATE large SET n = 1 WHERE id = 10",
          "UPDATE large SET n = 1, body = repeat('c', 9000) WHERE id = 20",
          "INSERT INTO derived VALUES (1, 1)",
          "UPDATE derived SET a = 2",
          "CREATE SCHEMA parts; CREATE TABLE parts.child (PRIMARY KEY (id)) INHERITS (parent); INSERT INTO parts.child VALUES (1, '{8}')");
      rig.load();

      assertThat(
              rig.warehouse(
                  "SELECT ID, N, LEFT(BODY, 1), _FIRN_OVERFLOW IS NOT NULL FROM LARGE WHERE ID > 2 ORDER BY 1, 2"))
          .containsExactly("10|0|a|FALSE", "10|1|a|FALSE", "20|0|null|TRUE", "20|1|c|FALSE");
      assertThat(
              rig.warehouse(
                  "SELECT A, TWO, THREE, _FIRN_OVERFLOW IS NOT NULL FROM DERIVED ORDER BY 1"))
          .containsExactly("1|2|null|TRUE", "2|4|6|FALSE");
      assertThat(
              rig.warehouse(
                  "SELECT ID, TO_JSON(LIST), _FIRN_OVERFLOW:LIST::string FROM PARENT ORDER BY 2"))
          .containsExactly("1|[7]|[0:0]={7}", "1|[8]|null");
    }
  }
}
