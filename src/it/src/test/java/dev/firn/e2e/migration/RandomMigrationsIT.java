package dev.firn.e2e.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.e2e.migration.MigratingTable.Migration;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Everyday changes among random writes, while Firn runs and while it is stopped, when some tables
 * also get another mode. After each round the test compares the rows itself, and notes which
 * changes had a whole table read. A longer run: {@code -Dfirn.rounds=40 -Dfirn.seed=7}.
 */
class RandomMigrationsIT {
  private static final long SEED = Long.getLong("firn.seed", 1);
  private static final int ROUNDS = Integer.getInteger("firn.rounds", 3);

  private final Random random = new Random(SEED);
  private final List<String> script = new ArrayList<>();

  /** By kind, whether each migration had a whole table read. */
  private final Map<String, List<Boolean>> reads = new TreeMap<>();

  private final List<String> faults = new ArrayList<>();

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void tablesStayExactWithoutWholeReads(LocalEngine engine) throws IOException {
    try (Rig rig = new Rig(engine)) {
      rig.set("kafka.bulk-records", "true").set("source.src.exclude-tables", "*._*");
      // Rounds come only when they are needed, so that the views have changes to show.
      rig.set("apply.live", "true").set("apply.interval", "1d");
      List<TableGroup> groups =
          List.of(
              new TableGroup(rig, random, "a", TableGroup.Mode.REPLICA),
              new TableGroup(rig, random, "b", TableGroup.Mode.SOFT_DELETE),
              new TableGroup(rig, random, "c", TableGroup.Mode.HISTORY));
      groups.forEach(group -> group.tables.forEach(table -> execute(rig, table.create())));
      rig.load();
      for (int round = 1; round <= ROUNDS; round++) {
        playRound(rig, groups, round);
      }
      changeManyRowsUnmerged(rig, groups);
      report(engine);
      assertThat(faults).isEmpty();
    } catch (AssertionError e) {
      script.forEach(System.out::println);
      throw e;
    }
  }

  private void playRound(Rig rig, List<TableGroup> groups, int round) {
    long began = rig.buffer().state().checkpoint().orElseThrow().seq();
    boolean stopped = random.nextInt(3) == 0;
    script.add("-- round " + round + (stopped ? ", stopped" : ""));
    if (stopped) {
      rig.stop();
    }
    Map<MigratingTable, Migration> made = new HashMap<>();
    for (TableGroup group : groups) {
      for (MigratingTable table : group.tables) {
        write(rig, table);
        made.put(table, table.migrate());
        execute(rig, made.get(table).sql());
        write(rig, table);
      }
    }
    TableGroup converted = stopped ? groups.get(random.nextInt(groups.size())) : null;
    if (converted != null) {
      script.add(
          "-- group " + groups.indexOf(converted) + " becomes " + converted.setOtherMode(random));
      rig.start();
      converted.awaitConversion();
    }
    // Only in a longer run, since it takes seconds.
    if (round % 4 == 0) {
      rig.assertLiveViewsExact();
    }
    rig.assertExact();
    for (TableGroup group : groups) {
      for (MigratingTable table : group.tables) {
        table.tables().forEach(name -> group.assertRows(table, name));
        Migration migration = made.get(table);
        boolean read =
            table.tables().stream()
                .anyMatch(name -> rig.captured(name).baseline().startSeq() > began);
        reads.computeIfAbsent(migration.kind(), first -> new ArrayList<>()).add(read);
        // A cascade cannot pass through a table that waits for consent to its new mode.
        boolean mayBeHeld = group == converted && table instanceof CascadingTables;
        if (read && migration.cheap() && !mayBeHeld) {
          faults.add("A whole table was read in round " + round + ", after " + migration.sql());
        }
      }
    }
  }

  /** Most migrations bring a round, which leaves the live views nothing to show. These do not. */
  private void changeManyRowsUnmerged(Rig rig, List<TableGroup> groups) {
    List<String> changed = new ArrayList<>();
    for (TableGroup group : groups) {
      for (MigratingTable table : group.tables) {
        if (table instanceof CascadingTables) {
          execute(rig, table.write());
          execute(rig, table.migrate().sql());
          changed.addAll(table.tables());
        } else if (table instanceof AlteredTable) {
          write(rig, table);
          String name = table.quoted(table.tables().get(0));
          execute(rig, "ALTER TABLE " + name + " ADD COLUMN last_added int NOT NULL DEFAULT 7");
          changed.add(table.tables().get(0));
        }
      }
    }
    rig.assertLiveViewsExact(changed.toArray(String[]::new));
    // A cascade may reach no leaf.
    assertThat(changed)
        .allMatch(table -> table.endsWith("_leaf") || rig.status(table).pendingChanges() > 0);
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

  private void report(LocalEngine engine) {
    reads.forEach(
        (kind, each) ->
            System.out.printf(
                "%s, seed %d, %s: %d of %d had a whole table read%n",
                engine, SEED, kind, each.stream().filter(read -> read).count(), each.size()));
  }
}
