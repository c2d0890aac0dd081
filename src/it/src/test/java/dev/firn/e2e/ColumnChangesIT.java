package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableState;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Defaults, labels and types reach Snowflake without a read of the table. */
class ColumnChangesIT {

  private static final int ROWS = 50;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void whileFirnWasStopped(LocalEngine engine) throws IOException {
    try (Rig rig =
        new Rig(engine)
            .set("source.src.snapshot-records", "chunks")
            .rule("kept", "mode", "history")) {
      Database db = rig.source;
      List<String> tables = List.of("plain", "kept");
      if (db.isPostgres()) {
        db.execute("CREATE TYPE mood AS ENUM ('calm', 'wild')");
      }
      for (String table : tables) {
        db.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, price decimal(5,2), m %s)"
                .formatted(table, db.isPostgres() ? "mood" : "int"));
        for (int id = 1; id <= ROWS; id++) {
          db.execute(
              "INSERT INTO %s VALUES (%s, 1.5, %s)"
                  .formatted(table, id, db.isPostgres() ? "'calm'" : "7"));
        }
      }
      rig.load();
      List<TableState> before = tables.stream().map(rig::captured).toList();
      rig.stop();

      for (String table : tables) {
        db.execute(
            "UPDATE %s SET price = 2.25 WHERE id = 1".formatted(table),
            "ALTER TABLE %s ADD z varchar(9) DEFAULT 'eu'".formatted(table),
            "ALTER TABLE %s ALTER z SET DEFAULT 'us'".formatted(table),
            "INSERT INTO %s (id) VALUES (0)".formatted(table),
            (db.isPostgres()
                    ? "ALTER TABLE %s ALTER price TYPE numeric"
                    : "ALTER TABLE %s MODIFY price decimal(20,9), MODIFY m varchar(11)")
                .formatted(table));
      }
      if (db.isPostgres()) {
        db.execute("ALTER TYPE mood RENAME VALUE 'calm' TO 'still'");
      }
      rig.load();

      String label = db.isPostgres() ? "still" : "7";
      assertThat(
              rig.warehouse(
                  "SELECT Z, PRICE, M, COUNT(*) FROM PLAIN GROUP BY 1, 2, 3 ORDER BY 1, 2"))
          .containsExactly(
              "eu|1.500000000|" + label + "|" + (ROWS - 1),
              "eu|2.250000000|" + label + "|1",
              "us|null|null|1");
      assertThat(rig.warehouse("SELECT Z, PRICE, M FROM KEPT WHERE ID = 1 ORDER BY _FIRN_SEQ"))
          .containsExactly("null|1.500000000|" + label, "eu|2.250000000|" + label);
      for (TableState earlier : before) {
        TableState now = rig.captured(earlier.table().table());
        assertThat(now.baseline()).isEqualTo(earlier.baseline());
        assertThat(now.records() - earlier.records()).isLessThan(ROWS);
      }
    }
  }
}
