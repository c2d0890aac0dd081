package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What only PostgreSQL's log leaves out. */
class PostgresChangesIT {

  @Test
  void omittedValuesPartitionsAndOddKeysStayExact() throws IOException {
    try (Rig rig =
        new Rig(LocalEngine.POSTGRES)
            .set("source.src.refresh-interval", "1s")
            .set("source.src.bare-numeric", "38,9")
            .rule("chosen", "key", "code")) {
      Database db = rig.source;
      db.execute(
          "CREATE FUNCTION big(seed int, n int) RETURNS text LANGUAGE sql AS $$ SELECT string_agg(md5((g + seed * 1e7)::text), '') FROM generate_series(1, n) g $$",
          "CREATE TABLE toast (id int PRIMARY KEY, n int, body text, doc jsonb, raw bytea); INSERT INTO toast SELECT i, 0, big(i, 900), to_jsonb(big(i, 900)), big(i, 900)::bytea FROM generate_series(1, 3) i",
          "CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, v text); ALTER TABLE deferred REPLICA IDENTITY FULL; INSERT INTO deferred VALUES (1, 'a'), (2, 'b'), (3, 'c')",
          "CREATE TABLE indexed (id int PRIMARY KEY, code text NOT NULL UNIQUE); ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_code_key; INSERT INTO indexed VALUES (1, 'a'), (2, 'b')",
          "CREATE TABLE chosen (code text, v int); ALTER TABLE chosen REPLICA IDENTITY FULL; INSERT INTO chosen VALUES ('a', 1), (NULL, 2)",
          "CREATE TABLE dated (day date PRIMARY KEY, amount numeric); INSERT INTO dated VALUES ('infinity', 1.5), ('-infinity', 1e40), ('2024-01-01', 0.0000000001)",
          "CREATE TABLE bare (a int); INSERT INTO bare VALUES (1), (1)",
          "CREATE TABLE parted (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region)",
          "CREATE TABLE eu PARTITION OF parted FOR VALUES IN ('eu'); CREATE TABLE us PARTITION OF parted FOR VALUES IN ('us'); INSERT INTO parted VALUES (1, 'eu'), (2, 'us'), (3, 'eu')");
      rig.load();

      db.execute("UPDATE bare SET a = 2");
      rig.awaitWarehouse("SELECT A FROM BARE", "2", "2");
      db.execute(
          "UPDATE toast SET n = 1 WHERE id = 1; UPDATE toast SET id = 20 WHERE id = 2; UPDATE toast SET body = NULL WHERE id = 3; UPDATE toast SET n = 3 WHERE id = 3",
          "UPDATE deferred SET id = id + 1",
          "UPDATE indexed SET id = 5 WHERE id = 1; UPDATE indexed SET code = 'c' WHERE id = 2",
          "UPDATE chosen SET v = v + 1",
          "UPDATE dated SET amount = 2.5 WHERE day = 'infinity'",
          "UPDATE parted SET region = 'us' WHERE id = 1; TRUNCATE eu",
          "CREATE TABLE ap (LIKE parted INCLUDING ALL); INSERT INTO ap VALUES (9, 'ap'); ALTER TABLE parted ATTACH PARTITION ap FOR VALUES IN ('ap')");
      rig.assertExact();

      assertThat(rig.warehouse("SELECT ID, LENGTH(BODY) FROM TOAST ORDER BY ID"))
          .containsExactly("1|28800", "3|null", "20|28800");
      assertThat(rig.warehouse("SELECT ID, REGION FROM PARTED ORDER BY ID"))
          .containsExactly("1|us", "2|us", "9|ap");
      assertThat(
              rig.warehouse(
                  "SELECT _FIRN_OVERFLOW:DAY::string, AMOUNT FROM DATED WHERE DAY IS NULL ORDER BY 1"))
          .containsExactly("-infinity|null", "infinity|2.500000000");
      assertThat(rig.status("dated").overflows()).isPositive();
      assertThat(rig.status("bare").note()).contains("REPLICA IDENTITY FULL");
    }
  }
}
