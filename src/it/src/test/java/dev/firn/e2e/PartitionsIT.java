package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableSnapshot;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Changes to partitions reach the warehouse, also for dates that overflow, and leave the rest. */
class PartitionsIT {

  @Test
  void postgresReadsOnlyWhatCameOrWasTruncated() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          """
          CREATE TABLE t (id int, k timestamptz, PRIMARY KEY (id, k)) PARTITION BY RANGE (k);
          CREATE TABLE a PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2024-01-01Z');
          CREATE TABLE b PARTITION OF t FOR VALUES FROM ('2024-01-01Z') TO ('2025-01-01Z');
          CREATE TABLE z PARTITION OF t FOR VALUES FROM ('2026-01-01Z') TO (MAXVALUE);
          INSERT INTO t VALUES (1, '-infinity'), (2, '0044-03-15 BC'), (3, '2023-12-31 23:59:59.999999Z'),
            (4, '2024-01-01Z'), (5, '2024-06-01Z'), (6, '2026-01-01Z'), (7, 'infinity')""");
      rig.set("source.src.snapshot-records", "chunks")
          .rule("t", "mode", "soft-delete", "overflow", "accept")
          .load();
      TableSnapshot first = rig.captured("t").baseline();
      String untouched = "SELECT _FIRN_SEQ FROM T WHERE ID IN (6, 7) ORDER BY ID";
      List<String> seqs = rig.warehouse(untouched);
      String live = "SELECT ID FROM T WHERE NOT _FIRN_DELETED ORDER BY ID";

      rig.source.execute("DROP TABLE a");
      rig.awaitWarehouse(live, "4", "5", "6", "7");
      assertThat(rig.captured("t").lastReadEnd()).isEqualTo(first.endSeq());

      rig.stop();
      rig.source.execute(
          "TRUNCATE b; INSERT INTO t VALUES (5, '2024-06-01Z')",
          "CREATE TABLE c (LIKE t); INSERT INTO c VALUES (8, '2025-06-01Z')",
          "ALTER TABLE t ATTACH PARTITION c FOR VALUES FROM ('2025-01-01Z') TO ('2026-01-01Z')");
      rig.start();
      rig.awaitWarehouse(live, "5", "6", "7", "8");
      rig.assertExact();
      assertThat(rig.warehouse("SELECT COUNT(*) FROM T WHERE _FIRN_DELETED")).containsExactly("4");
      assertThat(rig.warehouse(untouched)).isEqualTo(seqs);
      assertThat(rig.captured("t").baseline()).isEqualTo(first);
    }
  }

  @Test
  void mySqlReadsOnlyWhatWasExchanged() throws IOException {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      rig.source.execute(
          """
          SET sql_mode = 'ALLOW_INVALID_DATES';
          CREATE TABLE t (id int, k datetime, PRIMARY KEY (id, k)) PARTITION BY RANGE (TO_DAYS(k)) (
            PARTITION a VALUES LESS THAN (TO_DAYS('2023-03-01')), PARTITION b VALUES LESS THAN (TO_DAYS('2024-01-01')),
            PARTITION c VALUES LESS THAN MAXVALUE);
          INSERT INTO t VALUES (1, '0000-00-00'), (2, '2024-05-00'), (3, '2023-02-28 23:59:59'), (4, '2023-02-30'),
            (5, '2023-03-01'), (6, '2024-04-31');
          CREATE TABLE u (id int, k datetime, PRIMARY KEY (id, k)); INSERT INTO u VALUES (8, '2023-06-01')""");
      rig.set("source.src.snapshot-records", "chunks")
          .rule("t", "mode", "history", "overflow", "accept")
          .load();
      TableSnapshot first = rig.captured("t").baseline();
      String live = "SELECT ID FROM T WHERE _FIRN_CURRENT ORDER BY ID";

      rig.source.execute("ALTER TABLE t DROP PARTITION a; INSERT INTO t VALUES (7, '2020-01-01')");
      rig.awaitWarehouse(live, "4", "5", "6", "7");
      assertThat(rig.captured("t").lastReadEnd()).isEqualTo(first.endSeq());

      rig.source.execute("ALTER TABLE t EXCHANGE PARTITION b WITH TABLE u");
      rig.awaitWarehouse(live, "6", "8");
      rig.assertExact();
      assertThat(rig.captured("t").baseline()).isEqualTo(first);
      assertThat(rig.captured("t").partialReads().endSeq()).isPositive();
    }
  }
}
