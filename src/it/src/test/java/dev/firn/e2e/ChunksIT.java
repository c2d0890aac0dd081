package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Snapshots whose rows go to Snowflake as files. */
class ChunksIT {
  private static final String TABLES =
      "CREATE TABLE t (id int PRIMARY KEY, v int, pad varchar(300)); CREATE TABLE twins (a int, b varchar(9))";

  /** Small records make many chunks of a small table. */
  static Rig chunked(Rig rig) {
    return rig.set("source.src.snapshot-records", "chunks")
        .set("source.src.snapshot-chunks-from", "100")
        .set("kafka.max.request.size", "200000");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aFirstLoadPassesByTheChangeLogAndLeavesNothingBehind(LocalEngine engine) throws IOException {
    try (Rig rig = chunked(new Rig(engine))) {
      fill(rig.source);
      rig.load();

      for (String table : List.of("t", "twins")) {
        ChangeLog log = ChangeLog.of(rig.settings().get("name"), rig.id(table));
        assertThat(rig.captured(table).chunks().bytes()).isPositive();
        assertThat(rig.warehouse("SELECT COUNT(*) FROM " + log.sqlName())).containsExactly("0");
        assertThat(
                rig.warehouse("SELECT COUNT(*) FROM " + log.sqlName().replace("LOG_", "CHUNKS_")))
            .containsExactly("0");
        assertThat(rig.warehouse("LIST @" + log.schema() + ".FIRN_FILES/" + ChunkFile.folder(log)))
            .isEmpty();
      }
      List<TopicPartition> chunks = List.of(new TopicPartition(rig.buffer().topics().chunks(), 0));
      long last =
          Math.max(rig.captured("t").chunks().offset(), rig.captured("twins").chunks().offset());
      Rig.eventually(
          () ->
              assertThat(rig.buffer().cluster().metadata().beginnings(chunks).values())
                  .containsExactly(last + 1));
    }
  }

  private static void fill(Database db) {
    db.execute(
        TABLES,
        "INSERT INTO t SELECT n, 0, repeat('x', 100) FROM " + db.numbers(12_000),
        "INSERT INTO twins SELECT n % 900, NULL FROM "
            + db.numbers(5_000)
            + (db.isPostgres() ? "; ALTER TABLE twins REPLICA IDENTITY FULL" : ""));
  }
}
