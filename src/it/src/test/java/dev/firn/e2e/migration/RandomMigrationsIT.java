package dev.firn.e2e.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.e2e.migration.MigratingTable.Migration;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Everyday changes among random writes, while Firn runs and while it is stopped. After each round
 * the test compares the rows itself, and notes which changes had a whole table read. A longer run:
 * {@code -Dfirn.rounds=40 -Dfirn.seed=7}.
 */
class RandomMigrationsIT {
  private static final long SEED = Long.getLong("firn.seed", 1);
  private static final int ROUNDS = Integer.getInteger("firn.rounds", 4);
  private static final Map<String, String> LIVE_ROW =
      new TreeMap<>(
          Map.of(
              "replica", "TRUE", "soft-delete", "NOT _FIRN_DELETED", "history", "_FIRN_CURRENT"));

  private final Random random = new Random(SEED);
  private final List<String> script = new ArrayList<>();

  /** By kind, whether each migration had a whole table read. */
  private final Map<String, List<Boolean>> reads = new TreeMap<>();

  private final List<String> faults = new ArrayList<>();

  /** The ids that each of a generator's tables has had at the end of any round. */
  private final Map<List<Object>, Set<String>> idsSeen = new HashMap<>();

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void tablesStayExactWithoutWholeReads(LocalEngine engine) throws IOException {
    try (Rig rig = new Rig(engine)) {
      rig.set("kafka.bulk-records", "true").set("source.src.exclude-tables", "*._*");
      List<MigratingTable> tables = new ArrayList<>();
      for (String mode : LIVE_ROW.keySet()) {
        String rule = "table." + mode.replace('-', '_');
        rig.set(rule + ".match", rig.name(mode.replace('-', '_') + "_*")).set(rule + ".mode", mode);
        tables.add(new AlteredTable(rig.source, random, mode));
        tables.add(new PartitionedTable(rig.source, random, mode));
        tables.add(
            rig.source.isPostgres()
                ? new TableWithoutIdentity(rig.source, random, mode)
                : new CascadingTables(rig.source, random, mode));
      }
      tables.forEach(table -> execute(rig, table.create()));
      rig.load();
      for (int round = 1; round <= ROUNDS; round++) {
        playRound(rig, tables, round);
      }
      report(engine);
      assertThat(faults).isEmpty();
    } catch (AssertionError e) {
      script.forEach(System.out::println);
      throw e;
    }
  }

  private void playRound(Rig rig, List<MigratingTable> tables, int round) {
    long began = rig.buffer().state().checkpoint().orElseThrow().seq();
    boolean stopped = random.nextInt(3) == 0;
    script.add("-- round " + round + (stopped ? ", stopped" : ""));
    if (stopped) {
      rig.stop();
    }
    Map<MigratingTable, Migration> made = new LinkedHashMap<>();
    for (MigratingTable table : tables) {
      write(rig, table);
      Migration migration = table.migrate();
      made.put(table, migration);
      execute(rig, migration.sql());
      write(rig, table);
    }
    if (stopped) {
      rig.start();
    }
    rig.assertExact();
    made.forEach(
        (table, migration) -> {
          table.tables().forEach(name -> compare(rig, table, name));
          boolean read =
              table.tables().stream()
                  .anyMatch(name -> rig.captured(name).baseline().startSeq() > began);
          reads.computeIfAbsent(migration.kind(), first -> new ArrayList<>()).add(read);
          if (read && migration.cheap()) {
            faults.add("A whole table was read in round " + round + ", after " + migration.sql());
          }
        });
  }

  private void write(Rig rig, MigratingTable table) {
    for (int writes = random.nextInt(4); writes > 0; writes--) {
      execute(rig, table.write());
    }
  }

  private void execute(Rig rig, String sql) {
    script.add(sql);
    rig.source.execute(sql);
  }

  /** The live rows are the source's, and a mode that keeps rows has all that ever were. */
  private void compare(Rig rig, MigratingTable table, String name) {
    String columns =
        String.join(
            ", ",
            rig.source.query(
                "SELECT column_name FROM information_schema.columns WHERE table_schema = '%s' AND table_name = '%s'"
                    .formatted(rig.source.schema(), name)));
    String target = name.toUpperCase(Locale.ROOT);
    assertThat(
            rig.warehouse(
                "SELECT %s FROM %s WHERE %s".formatted(columns, target, LIVE_ROW.get(table.mode))))
        .as(name)
        .containsExactlyInAnyOrderElementsOf(
            rig.source.query("SELECT %s FROM %s".formatted(columns, table.quoted(name))));
    Set<String> seen =
        idsSeen.computeIfAbsent(
            List.of(table, table.tables().indexOf(name)), first -> new HashSet<>());
    if (!table.mode.equals("replica")
        && !rig.warehouse("SELECT id FROM " + target).containsAll(seen)) {
      faults.add(name + " has lost rows that its mode keeps");
    }
    seen.addAll(rig.source.query("SELECT id FROM " + table.quoted(name)));
  }

  private void report(LocalEngine engine) {
    reads.forEach(
        (kind, each) ->
            System.out.printf(
                "%s, seed %d, %s: %d of %d had a whole table read%n",
                engine, SEED, kind, each.stream().filter(read -> read).count(), each.size()));
  }
}
