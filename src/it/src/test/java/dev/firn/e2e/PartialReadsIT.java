package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableSnapshot;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.TableStatus;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PartialReadsIT {
  private static final List<String> TABLES = List.of("plain", "soft", "versions");

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aRetypedColumnIsReadAloneWhileTheOthersFlow(LocalEngine engine) throws Exception {
    try (Rig rig = new Rig(engine)) {
      Database source = rig.source;
      for (String table : TABLES) {
        source.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, v varchar(9), code varchar(9))".formatted(table),
            "INSERT INTO %s SELECT n, 'old', CONCAT('0', n) FROM %s"
                .formatted(table, source.numbers(table.equals("soft") ? 50 : 200)));
      }
      rig.set("source.src.snapshot-records", "chunks")
          .set("source.src.snapshot-chunks-from", "100");
      rig.rule("soft", "mode", "soft-delete").rule("versions", "mode", "history").load();
      List<TableSnapshot> firstLoads = baselines(rig);
      rig.stop();
      String retype =
          source.isPostgres() ? "ALTER code TYPE int USING code::int" : "MODIFY code int";
      TABLES.forEach(table -> source.execute("ALTER TABLE " + table + " " + retype));

      try (Connection writer = source.connect()) {
        writer.setAutoCommit(false);
        // In PostgreSQL a read begins by waiting for this transaction.
        Database.send(writer, "UPDATE plain SET v = 'late' WHERE id = 2");
        rig.start();
        TABLES.forEach(table -> source.execute("UPDATE " + table + " SET v = 'new' WHERE id = 1"));
        if (source.isPostgres()) {
          rig.awaitWarehouse("SELECT V, CODE FROM PLAIN WHERE ID = 1", "new|01");
          assertThat(rig.status("plain").state()).isEqualTo(TableStatus.State.REPAIRING);
        }
        writer.commit();
      }
      rig.assertExact();

      assertThat(rig.warehouse("SELECT V, CODE FROM PLAIN WHERE ID <= 3 ORDER BY ID"))
          .containsExactly("new|1", "late|2", "old|3");
      assertThat(rig.warehouse("SELECT SUM(CODE) FROM SOFT")).containsExactly("1275");
      assertThat(rig.warehouse("SELECT COUNT(*), SUM(IFF(_FIRN_CURRENT, CODE, 0)) FROM VERSIONS"))
          .containsExactly("201|20100");
      assertThat(baselines(rig)).isEqualTo(firstLoads);
      assertThat(rig.captured("plain").chunks().rows()).isGreaterThan(390);
    }
  }

  private static List<TableSnapshot> baselines(Rig rig) {
    return TABLES.stream().map(table -> rig.captured(table).baseline()).toList();
  }
}
