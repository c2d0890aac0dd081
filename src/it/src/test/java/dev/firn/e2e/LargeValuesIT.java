package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Values that are too large for a streaming request. */
class LargeValuesIT {

  /** Its 6,160,000 characters do not compress to 4 MB. */
  private static final String NOISE =
      "CREATE TABLE noise AS SELECT string_agg(encode(sha256(g::text::bytea), 'base64'), '') AS text FROM generate_series(1, 140000) g";

  private static Rig rig() throws IOException {
    Rig rig = new Rig(LocalEngine.POSTGRES).set("source.src.exclude-tables", "public.noise");
    rig.source.execute(NOISE, "CREATE TABLE t (id int PRIMARY KEY, n int, body text, raw bytea)");
    return rig;
  }

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "copy"})
  void theyLandWholeAndOnce(String loader) throws IOException {
    try (Rig rig = rig().set("snowflake.loader", loader)) {
      rig.source.execute("INSERT INTO t SELECT 1, 0, text || 'read' FROM noise");
      rig.load();
      rig.source.execute(
          "INSERT INTO t SELECT 2, 0, text || 'sent' FROM noise; UPDATE t SET n = 1");
      rig.assertExact("t");

      assertThat(rig.warehouse("SELECT N, LENGTH(BODY), SUBSTR(BODY, 6160001) FROM T ORDER BY ID"))
          .containsExactly("1|6160004|read", "1|6160004|sent");
      String log = ChangeLog.of(rig.source.name(), rig.id("t")).sqlName();
      assertThat(rig.warehouse("SELECT COUNT(*) FROM " + log)).containsExactly("4");
      assertThat(rig.status("t").deadLetters()).isZero();

      rig.warehouse("UPDATE T SET BODY = REPLACE(BODY, 'sent', 'lost') WHERE ID = 2");
      assertThat(rig.firn("verify").code()).isOne();
    }
  }

  @Test
  void aColumnGrowsForOneThatIsTooLongForIt() throws IOException {
    try (Rig rig = rig()) {
      rig.source.execute("INSERT INTO t VALUES (1, 0, 'short', 'short')");
      rig.load();
      rig.source.execute(
          "INSERT INTO t VALUES (2, 0, repeat('a', 16777217), NULL)",
          "INSERT INTO t VALUES (3, 0, NULL, repeat('b', 8388609)::bytea)");

      rig.assertExact("t");
      assertThat(
              rig.warehouse("SELECT LENGTH(BODY), LENGTH(RAW), _FIRN_OVERFLOW FROM T ORDER BY ID"))
          .containsExactly("5|5|null", "16777217|null|null", "null|8388609|null");
    }
  }

  @Test
  void withoutAStageTheRestOfTheRowLands() throws IOException {
    try (Rig rig = rig().set("snowflake.stage", "NO_SUCH_STAGE")) {
      rig.load();
      rig.source.execute(
          "INSERT INTO t SELECT 1, 7, text FROM noise; INSERT INTO t VALUES (2, 8, 'small')");

      rig.awaitWarehouse(
          "SELECT N, BODY, CONTAINS(_FIRN_OVERFLOW:BODY::VARCHAR, 'too large') FROM T ORDER BY ID",
          "7|null|TRUE",
          "8|small|null");
      assertThat(rig.status("t").deadLetters()).isOne();
    }
  }
}
