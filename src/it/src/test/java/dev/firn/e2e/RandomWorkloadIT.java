package dev.firn.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Random schemas, values and interleavings of DML and DDL, in every mode, with and without a key. A
 * longer run: {@code -Dfirn.rounds=100 -Dfirn.seed=7}.
 */
class RandomWorkloadIT {
  private static final long SEED = Long.getLong("firn.seed", 1);

  private static final int STEPS = 60;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL", "MARIADB"})
  void sourceAndWarehouseEndEqual(LocalEngine engine) throws IOException {
    // MariaDB shares most of its code with MySQL.
    int rounds = Integer.getInteger("firn.rounds", engine == LocalEngine.MARIADB ? 2 : 4);
    Random random = new Random(SEED);
    List<String> script = new ArrayList<>();
    try (Rig rig = new Rig(engine).set("kafka.topic.partitions", "2")) {
      rig.set("source.src.snapshot-chunks-from", "1");
      // Rounds come only when they are asked for, so that the views have changes to show.
      rig.set("apply.live", "true").set("apply.interval", "1d");
      List<RandomTable> tables = new ArrayList<>();
      for (String mode : List.of("replica", "soft-delete", "history", "log")) {
        for (boolean keyless : mode.equals("log") ? List.of(false) : List.of(false, true)) {
          RandomTable table =
              new RandomTable(
                  mode.replace('-', '_') + (keyless ? "_bag" : "_keyed"),
                  rig.source.isPostgres(),
                  keyless,
                  random);
          rig.rule(
              table.name,
              "mode",
              mode,
              "snapshot-records",
              random.nextInt(3) == 0 ? "rows" : "chunks");
          tables.add(table);
          script.addAll(List.of(table.create(), table.change(), table.change()));
        }
      }
      String session = rig.source.isPostgres() ? "" : "SET sql_mode = ''; ";
      script.forEach(sql -> rig.source.execute(session + sql));
      rig.load();

      for (int round = 1; round <= rounds; round++) {
        boolean stopped = random.nextInt(3) == 0;
        if (stopped) {
          rig.stop();
        }
        script.add("-- round " + round + (stopped ? ", stopped" : ""));
        for (int step = 0; step < STEPS; step++) {
          RandomTable table = tables.get(random.nextInt(tables.size()));
          // A log says nothing of the rows that went with a dropped table.
          String sql =
              random.nextInt(6) == 0
                  ? table.alter(!table.name.startsWith("log"))
                  : Stream.generate(table::change)
                      .limit(1 + random.nextInt(4))
                      .collect(
                          joining(
                              "; ",
                              "BEGIN; ",
                              random.nextInt(10) == 0 ? "; ROLLBACK" : "; COMMIT"));
          script.add(sql);
          rig.source.execute(session + sql);
        }
        if (stopped) {
          rig.start();
        }
        assertEqual(rig);
        for (RandomTable table : tables) {
          script.add("BEGIN; %s; %s; COMMIT".formatted(table.change(), table.change()));
          rig.source.execute(session + script.get(script.size() - 1));
        }
        rig.assertLiveViewsExact();
      }
      System.out.printf(
          "%s, seed %d: equal after each of %d rounds, %d steps%n",
          engine, SEED, rounds, rounds * STEPS);
    } catch (AssertionError e) {
      script.stream().filter(sql -> !sql.startsWith("BEGIN")).forEach(System.out::println);
      throw e;
    }
  }

  private static void assertEqual(Rig rig) {
    rig.assertExact();
    List<String> replayed =
        rig.warehouse(
            """
        SELECT ID, MARK FROM (
          SELECT ID, MARK, _FIRN_OP FROM LOG_KEYED
          WHERE _FIRN_SEQ > (SELECT COALESCE(MAX(_FIRN_SEQ), 0) FROM LOG_KEYED WHERE _FIRN_OP = 't')
          QUALIFY ROW_NUMBER() OVER (PARTITION BY ID ORDER BY _FIRN_SEQ DESC) = 1)
        WHERE _FIRN_OP <> 'd' ORDER BY ID""");
    assertThat(replayed)
        .as("the log, replayed")
        .isEqualTo(rig.source.query("SELECT id, mark FROM log_keyed ORDER BY id"));
    assertThat(
            rig.warehouse(
                """
        SELECT ID FROM (
          SELECT ID, _FIRN_VALID_FROM AS SINCE, _FIRN_VALID_TO AS ENDED, _FIRN_CURRENT AS OPEN,
            LEAD(_FIRN_VALID_FROM) OVER (PARTITION BY ID ORDER BY _FIRN_SEQ) AS FOLLOWED
          FROM HISTORY_KEYED)
        WHERE ENDED < SINCE OR FOLLOWED < ENDED OR OPEN <> (ENDED IS NULL) OR (OPEN AND FOLLOWED IS NOT NULL)"""))
        .as("versions that overlap")
        .isEmpty();
  }
}
