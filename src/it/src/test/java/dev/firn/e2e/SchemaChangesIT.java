package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The warehouse follows the source's DDL, on tables that are quiet and while Firn is stopped. */
class SchemaChangesIT {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void columnsAndTablesAreFollowed(LocalEngine engine) throws IOException {
    try (Rig rig =
        new Rig(engine)
            .rule("guarded", "on-schema-change", "hold")
            .rule("secret", "exclude-columns", "ssn")) {
      Database db = rig.source;
      for (String table :
          List.of(
              "added", "renamed", "retyped", "dropped", "readded", "rekeyed", "remade", "moved",
              "swapped", "guarded")) {
        db.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, v int NOT NULL); INSERT INTO %1$s VALUES (1, 10), (2, 20)"
                .formatted(table));
      }
      db.execute(
          "CREATE TABLE secret (id int PRIMARY KEY, ssn varchar(20)); INSERT INTO secret VALUES (1, 'hush-1')");
      rig.load();

      db.execute(
          "ALTER TABLE added ADD tier varchar(9) NOT NULL DEFAULT 'basic'",
          "ALTER TABLE renamed RENAME COLUMN v TO w",
          db.isPostgres()
              ? "ALTER TABLE retyped ALTER v TYPE numeric(9,2)"
              : "ALTER TABLE retyped MODIFY v decimal(9,2)",
          "ALTER TABLE guarded ADD more int",
          "ALTER TABLE secret RENAME COLUMN ssn TO tax_id; INSERT INTO secret VALUES (2, 'hush-2')",
          "CREATE TABLE fresh AS SELECT 7 AS id; ALTER TABLE fresh ADD PRIMARY KEY (id)");
      rig.awaitWarehouse("SELECT TIER FROM ADDED", "basic", "basic");
      rig.awaitWarehouse("SELECT W FROM RENAMED ORDER BY ID", "10", "20");
      rig.awaitWarehouse("SELECT V FROM RETYPED ORDER BY ID", "10.00", "20.00");
      rig.awaitWarehouse("SELECT ID FROM FRESH", "7");
      Rig.eventually(() -> assertThat(rig.status("guarded").state()).hasToString("held"));
      assertThat(rig.firn("status"))
          .satisfies(
              status -> {
                assertThat(status.code()).isOne();
                assertThat(status.out()).contains("renamed v to w", "firn resume");
              });
      assertThat(rig.firn("resume", rig.name("guarded")).code()).isZero();
      rig.awaitWarehouse("SELECT COUNT(*) FROM GUARDED WHERE MORE IS NULL", "2");

      db.execute(
          "CREATE TABLE _secret_gho AS SELECT * FROM secret; ALTER TABLE _secret_gho ADD PRIMARY KEY (id)");
      rig.assertExact();

      rig.stop();
      db.execute(
          "ALTER TABLE dropped DROP COLUMN v; INSERT INTO dropped VALUES (3)",
          "ALTER TABLE readded DROP COLUMN v; ALTER TABLE readded ADD v int; INSERT INTO readded VALUES (3, 30)",
          "ALTER TABLE rekeyed DROP "
              + (db.isPostgres() ? "CONSTRAINT rekeyed_pkey" : "PRIMARY KEY")
              + ", ADD PRIMARY KEY (v); UPDATE rekeyed SET id = 1",
          "DROP TABLE remade; CREATE TABLE remade (id int PRIMARY KEY, z varchar(9)); INSERT INTO remade VALUES (5, 'new')",
          "ALTER TABLE moved RENAME TO arrived; INSERT INTO arrived VALUES (3, 30)",
          "CREATE TABLE ghost (id int PRIMARY KEY, v int, w int); INSERT INTO ghost VALUES (2, 21, 1)",
          db.isPostgres()
              ? "ALTER TABLE swapped RENAME TO old; ALTER TABLE ghost RENAME TO swapped"
              : "RENAME TABLE swapped TO old, ghost TO swapped",
          "ALTER TABLE secret RENAME COLUMN tax_id TO gone; INSERT INTO secret VALUES (3, 'hush-3'); ALTER TABLE secret DROP COLUMN gone",
          "DROP TABLE old; UPDATE swapped SET w = 2");
      rig.load();

      assertThat(rig.warehouse("SELECT ID, V FROM DROPPED ORDER BY ID"))
          .containsExactly("1|10", "2|20", "3|null");
      assertThat(rig.warehouse("SELECT ID, V FROM READDED ORDER BY ID"))
          .containsExactly("1|null", "2|null", "3|30");
      assertThat(rig.warehouse("SELECT ID, V, W FROM SWAPPED")).containsExactly("2|21|2");
      assertThat(rig.warehouse("SELECT COUNT(*) FROM ARRIVED")).containsExactly("3");
      assertThat(rig.status("moved").state()).hasToString("gone");
      List<Object> inKafka = new ArrayList<>();
      for (String table : List.of("secret", "_secret_gho")) {
        new ChangeTopicScan(rig.buffer(), rig.captured(table))
            .after(0, change -> inKafka.add(change.row()));
      }
      assertThat(inKafka)
          .isNotEmpty()
          .allSatisfy(row -> assertThat(row.toString()).doesNotContain("hush"));
    }
  }
}
