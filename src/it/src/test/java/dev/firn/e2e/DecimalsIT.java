package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecimalsIT {

  private static final String THIRD = "33." + "3".repeat(30);
  private static final String LARGE = "1" + "0".repeat(30) + "." + "0".repeat(30);

  @ParameterizedTest
  @CsvSource({"POSTGRES, avro", "MYSQL, json"})
  void aWideDecimalIsANumberAndVerifySeesBothOfItsParts(
      LocalEngine engine, String format, @TempDir Path dir) throws Exception {
    try (TestRegistry registry = new TestRegistry(dir, null);
        Rig rig = new Rig(engine)) {
      rig.source.execute(
          "CREATE TABLE t (k decimal(65,30) PRIMARY KEY, id int, v decimal(65,30))",
          "INSERT INTO t VALUES (1, 1, 95.1), (1.00000000000000000001, 2, %s)".formatted(THIRD));
      rig.set("kafka.format", format).set("kafka.schema-registry", registry.url()).load();
      rig.source.execute(
          "INSERT INTO t VALUES (1.00000000000000000002, 3, %s), (2, 4, %s), (3, 5, %s)"
              .formatted(LARGE, THIRD, THIRD));
      rig.assertExact();
      String rows = "SELECT V, _FIRN_OVERFLOW:V::VARCHAR FROM T ORDER BY ID";
      String rounded = "33." + "3".repeat(18) + "|" + THIRD;
      List<String> expected =
          List.of("95.100000000000000000|null", rounded, "null|" + LARGE, rounded, rounded);
      assertThat(rig.warehouse(rows)).isEqualTo(expected);

      rig.warehouse("UPDATE T SET K = 7 WHERE ID = 2");
      rig.warehouse("UPDATE T SET V = 0 WHERE ID = 3");
      rig.warehouse("UPDATE T SET V = NULL WHERE ID = 4");
      rig.warehouse(
          "UPDATE T SET _FIRN_OVERFLOW = OBJECT_CONSTRUCT('V', '%s4') WHERE ID = 5"
              .formatted(THIRD));
      assertThat(rig.firn("verify", "--json").json().at("/tables/0/differences").asInt())
          .isEqualTo(4);
      assertThat(rig.firn("verify", "--repair", "--wait", "1m").code()).isZero();
      assertThat(rig.warehouse(rows)).isEqualTo(expected);
    }
  }

  @Test
  void aLogCountsItsNullsUntilTheyAreMended() throws IOException {
    try (Rig rig =
        new Rig(LocalEngine.POSTGRES).rule("t", "mode", "log").rule("bag", "mode", "log")) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, a numeric); INSERT INTO t VALUES (1, 1 / 3.0), (2, 'NaN')",
          "CREATE TABLE bag (a numeric); ALTER TABLE bag REPLICA IDENTITY FULL",
          "INSERT INTO bag VALUES (1e40), (1e40), ('NaN')");
      rig.load();
      assertThat(rig.status("t").overflows()).isOne();

      rig.source.execute("UPDATE t SET a = 2 WHERE id = 2; DELETE FROM bag WHERE a = 'NaN'");
      rig.assertExact();
      assertThat(rig.status("t").overflows()).isZero();
      assertThat(rig.status("bag").overflows()).isEqualTo(2);
      assertThat(rig.warehouse("SELECT A, _FIRN_OVERFLOW:A::VARCHAR FROM T WHERE ID = 1"))
          .containsExactly("0.333333333|0.33333333333333333333");
    }
  }

  /** With {@code text}, capture stores what release 0.1.0 did by default. */
  @Test
  void aTextColumnKeepsItsTypeUntilTheUserAsks() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES).set("source.src.bare-numeric", "text")) {
      rig.source.execute(
          "CREATE DOMAIN amount AS numeric",
          "CREATE TABLE t (id int PRIMARY KEY, a amount); INSERT INTO t VALUES (1, 100 / 3.0)");
      rig.load();
      long firstLoad = rig.captured("t").baseline().startSeq();

      rig.stop();
      rig.set("source.src.bare-numeric", "").start();
      rig.source.execute("ALTER TABLE t ADD b numeric; INSERT INTO t VALUES (2, 'NaN', 1.5)");
      rig.assertExact();
      assertThat(rig.captured("t").baseline().startSeq()).isEqualTo(firstLoad);
      assertThat(rig.warehouse("SELECT A, B FROM T ORDER BY ID"))
          .containsExactly("33.3333333333333333|null", "NaN|1.500000000");

      rig.stop();
      rig.set("source.src.text-decimals", "replace").load();
      assertThat(rig.warehouse("SELECT A, _FIRN_OVERFLOW:A::VARCHAR FROM T ORDER BY ID"))
          .containsExactly("33.333333333|33.3333333333333333", "null|NaN");
    }
  }
}
