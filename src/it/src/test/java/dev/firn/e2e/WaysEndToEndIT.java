package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * One capture, applied each way into a database of its own. With {@code -Dfirn.kill=true} the
 * further ways run in processes, which are killed in mid-workload.
 */
class WaysEndToEndIT {

  private static final boolean KILLS = Boolean.getBoolean("firn.kill");
  private static final List<String> WAYS = List.of("task", "dynamic-table");

  @TempDir Path dir;
  private final List<FirnProcess> processes = new ArrayList<>();
  private final Deque<AutoCloseable> running = new ArrayDeque<>();

  @Test
  void eachWayGivesTheSameTables() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE docs (id int PRIMARY KEY, n numeric(9,2), body text)",
          "ALTER TABLE docs ALTER body SET STORAGE EXTERNAL",
          "INSERT INTO docs SELECT n, n, repeat(md5(n::text), 200) FROM generate_series(1, 20) n",
          "CREATE TABLE notes (id int PRIMARY KEY, day date)",
          "INSERT INTO notes VALUES (1, '2024-01-01')");
      rig.set("apply.interval", KILLS ? "300ms" : "1h").load();
      try {
        for (String way : WAYS) {
          start(rig, way);
        }
        verifyAll(rig);
        rig.source.execute(
            "UPDATE docs SET n = n + 1 WHERE id < 10",
            "DELETE FROM docs WHERE id % 3 = 0",
            "TRUNCATE notes",
            "INSERT INTO notes VALUES (2, 'infinity')");
        for (int round = 0; round < 3 && KILLS; round++) {
          killUnderLoad(rig, round);
        }
        rig.source.execute(
            "ALTER TABLE notes ADD kind text DEFAULT md5(random()::text)",
            "ALTER TABLE docs RENAME n TO price",
            "UPDATE docs SET price = 0 WHERE id = 1");
        rig.assertExact();
        verifyAll(rig);
        for (String query :
            List.of(
                "SELECT ID, PRICE, MD5(BODY), _FIRN_SEQ, _FIRN_OP FROM %s.DOCS ORDER BY 1",
                "SELECT ID, DAY, KIND, _FIRN_SEQ, _FIRN_OVERFLOW FROM %s.NOTES ORDER BY 1")) {
          for (String way : WAYS) {
            assertThat(rig.warehouse(query.formatted(database(way) + "." + rig.schema())))
                .isNotEmpty()
                .isEqualTo(rig.warehouse(query.formatted(rig.schema())));
          }
        }
      } finally {
        while (!running.isEmpty()) {
          running.pop().close();
        }
      }
    }
  }

  private void killUnderLoad(Rig rig, int round) throws IOException {
    int id = 100 + round;
    rig.source.execute("INSERT INTO docs VALUES (%s, 0, repeat('x', 9000))".formatted(id));
    Rig.eventually(
        () -> {
          rig.source.execute("UPDATE docs SET n = n + 1");
          assertThat(
                  rig.warehouse(
                      "SELECT 1 FROM %s.%s.DOCS WHERE ID = %s"
                          .formatted(database("task"), rig.schema(), id)))
              .isNotEmpty();
        });
    for (FirnProcess process : processes) {
      process.close();
      process.start();
    }
  }

  private void start(Rig rig, String way) throws IOException {
    rig.warehouse("CREATE DATABASE IF NOT EXISTS " + database(way));
    Sandbox.writeSettings(
        dir.resolve(way),
        Map.of("destination", way, "apply.with", way, "snowflake.database", database(way)));
    if (KILLS) {
      FirnProcess process =
          new FirnProcess(
              dir.resolve(way + ".log"),
              "run",
              "--config",
              rig.settingsFile().toString(),
              "--config",
              dir.resolve(way).toString());
      processes.add(process);
      running.push(process);
    } else {
      Pipeline pipeline =
          new Pipeline(Settings.load(List.of(rig.settingsFile(), dir.resolve(way)), Map.of()));
      running.push(pipeline);
      running.push(PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class)));
    }
  }

  private void verifyAll(Rig rig) {
    for (String way : WAYS) {
      String config = dir.resolve(way).toString();
      Rig.Ended verify =
          rig.firn("verify", "--config", config, "--wait", Rig.PATIENCE.toSeconds() + "s");
      assertThat(verify.code())
          .as(() -> verify + rig.firn("status", "--config", config).out())
          .isZero();
    }
  }

  private static String database(String way) {
    return "BY_" + way.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
