package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.Meter;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class VerifyIT {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void findsEachKindOfDifferenceAndMendsJustThose(LocalEngine engine) throws IOException {
    try (Rig rig =
        new Rig(engine).rule("kept", "mode", "history").rule("t", "overflow", "accept")) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), f double precision, j json, d decimal(9,2), at timestamp(6), y date)",
          "INSERT INTO t SELECT n, 'a|b', n / 7e0, '{\"b\": 1.50, \"a\": [\"é\"]}', n, '2024-01-01 01:02:03.5', '2024-02-29' FROM "
              + db.numbers(5000),
          // Rows with an overflow, and with NULLs, have SQL of their own.
          db.isPostgres()
              ? "UPDATE t SET at = 'infinity', d = 'NaN', v = E'\\t\\\\N', f = NULL WHERE id = 7"
              : "SET sql_mode = ''; UPDATE t SET at = 0, v = '\\t\\\\N', f = NULL WHERE id = 7",
          "UPDATE t SET v = NULL, j = NULL, d = NULL, at = NULL WHERE id = 8",
          "CREATE TABLE twins (a int); INSERT INTO twins VALUES (1), (1), (2)"
              + (db.isPostgres() ? "; ALTER TABLE twins REPLICA IDENTITY FULL" : ""),
          "CREATE TABLE kept (id int PRIMARY KEY, v int); INSERT INTO kept VALUES (1, 1), (2, 2)");
      rig.load();
      Meter meter = SharedStandIn.get().meter();
      meter.reset();
      assertThat(rig.firn("verify", rig.name("t")).code()).isZero();
      assertThat(meter.recentStatements())
          .as("equal digests fetch no rows")
          .filteredOn(statement -> statement.text().contains("TO_JSON(\"J\")"))
          .singleElement()
          .matches(statement -> statement.text().endsWith("GROUP BY 1"));

      SharedStandIn.get().faults().roundFloats(true);
      rig.warehouse("UPDATE T SET V = 'a', F = F + 1e-12 WHERE ID = 42");
      rig.warehouse("UPDATE T SET J = PARSE_JSON('{\"a\": [\"é\"], \"b\": 1.6}') WHERE ID = 43");
      rig.warehouse("UPDATE T SET ID = 9999 WHERE ID = 44");
      rig.warehouse("UPDATE TWINS SET A = 3 WHERE A = 2");
      rig.warehouse("UPDATE KEPT SET V = 7 WHERE ID = 2");
      Ended found = rig.firn("verify");
      assertThat(found.code()).isOne();
      assertThat(found.out())
          .contains(
              "id = 42: differs in v, f",
              "id = 43: differs in j",
              "id = 44: missing from the warehouse",
              "id = 9999: only in the warehouse",
              "a = 3: only in the warehouse",
              "id = 2: differs in v");
      assertThat(found.err()).contains("add --repair");
      assertThat(rig.firn("status").out()).contains("verify found 4 differences");
      assertThat(rig.firn("verify", "--level", "count").code()).isZero();
      assertThat(rig.firn("verify", "--level", "sample", rig.name("kept")).code()).isOne();

      long before = rig.captured("t").records();
      Ended repair = rig.firn("verify", "--repair");
      assertThat(repair.code()).as(repair.toString()).isZero();
      assertThat(repair.out()).contains("4 rows repaired");
      assertThat(rig.captured("t").records() - before).isEqualTo(4);
      assertThat(rig.firn("status").code()).isZero();

      rig.warehouse("DELETE FROM T WHERE ID = 1");
      assertThat(rig.firn("verify", "--level", "count").code()).isOne();
      assertThat(rig.firn("verify", "src.no.such").code()).isEqualTo(2);
    } finally {
      SharedStandIn.get().faults().roundFloats(false);
    }
  }

  @Test
  void changesOnTheirWayAreNoDifferencesButHideNone() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES).set("apply.interval", "1h")) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, 0 FROM generate_series(1, 1000) n");
      rig.load();
      rig.source.execute(
          "UPDATE t SET v = 1 WHERE id <= 10; DELETE FROM t WHERE id = 11; INSERT INTO t VALUES (2000, 0)");
      rig.warehouse("UPDATE T SET V = 5 WHERE ID = 500");

      JsonNode table = rig.firn("verify", "--json").json().at("/tables/0");
      assertThat(table.get("pending").asInt()).isEqualTo(12);
      assertThat(table.get("examples"))
          .singleElement()
          .extracting(example -> example.at("/key/id").asInt())
          .isEqualTo(500);

      rig.firn("verify", "--repair");
      try (Writer writer =
          new Writer(
              turn ->
                  rig.source.execute(
                      "UPDATE t SET v = v + 1 WHERE id %% 50 = %d; DELETE FROM t WHERE id = %d; INSERT INTO t VALUES (%d, 0)"
                          .formatted(turn % 50, turn, 3000 + turn)))) {
        for (int round = 0; round < 3; round++) {
          writer.awaitTurns(5);
          Ended verify = rig.firn("verify");
          assertThat(verify.code()).as(verify.toString()).isZero();
        }
      }

      rig.stop();
      rig.source.execute("INSERT INTO t VALUES (-1, 0)");
      assertThat(rig.firn("verify").out()).contains("Capture is not running");
      Ended late = rig.firn("verify", "--json", "--wait", "1s");
      assertThat(late.code()).isEqualTo(3);
      assertThat(late.json().get("caughtUp").asBoolean()).isFalse();
      assertThat(rig.set("source.src.tables", "pubilc.*").firn("verify").code()).isEqualTo(2);
    }
  }

  @Test
  void runsOnAScheduleAndShowsInStatus() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES).set("source.src.verify-interval", "1s")) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)");
      rig.load();
      rig.warehouse("UPDATE T SET V = 2");
      Rig.eventually(() -> assertThat(rig.status("t").lastVerify().differences()).isOne());
    }
  }
}
