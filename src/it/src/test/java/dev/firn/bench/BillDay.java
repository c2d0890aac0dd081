package dev.firn.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyReplay;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A shop's day: a few hot tables, some warm ones and many quiet ones, one hour of each kind. */
final class BillDay {
  static final int TABLES = 20;

  private static final int HOT = 3;
  private static final int WARM = 5;

  /**
   * A kind of hour, how many of them a day has, and each table's chance of a change in a minute.
   */
  enum Hour {
    NIGHT(8, 0, 0, 0),
    LIGHT(7, 0.1, 0.01, 0),
    BUSY(9, 1, 0.2, 0.002);

    final int perDay;
    private final double hot;
    private final double warm;
    private final double quiet;

    Hour(int perDay, double hot, double warm, double quiet) {
      this.perDay = perDay;
      this.hot = hot;
      this.warm = warm;
      this.quiet = quiet;
    }

    double chance(int table) {
      return table < HOT ? hot : table < HOT + WARM ? warm : quiet;
    }
  }

  private final Random random = new Random(1);
  private final List<TreeMap<Long, String>> rows =
      Stream.generate(TreeMap<Long, String>::new).limit(TABLES).toList();

  /** The first table's rows at the end of each minute. */
  private final List<List<String>> hottest = new ArrayList<>();

  private long lastId;

  /** Captures and lands the hours, with a checkpoint at the end of each minute. */
  BillDay(ApplyReplay replay) {
    for (Hour hour : Hour.values()) {
      for (int minute = 0; minute < 60; minute++) {
        for (int table = 0; table < TABLES; table++) {
          if (random.nextDouble() < hour.chance(table)) {
            transact(replay, table);
          }
        }
        replay.commit();
        hottest.add(rowsOf(0));
      }
    }
    replay.land();
  }

  private void transact(ApplyReplay replay, int table) {
    TreeMap<Long, String> source = rows.get(table);
    for (int change = 0; change < 5; change++) {
      int kind = source.isEmpty() ? 0 : random.nextInt(5);
      long id =
          kind == 0 ? ++lastId : List.copyOf(source.keySet()).get(random.nextInt(source.size()));
      String name = "n" + random.nextInt(1000);
      if (kind == 4) {
        source.remove(id);
        replay.delete(table, id);
      } else if (source.put(id, name) == null) {
        replay.insert(table, id, name);
      } else {
        replay.update(table, id, name);
      }
    }
  }

  /** Compares every cell of the tables whose names start as given with the source's. */
  void verify(ApplyReplay replay, String prefix) {
    for (int table = 0; table < TABLES; table++) {
      assertThat(replay.sql("SELECT ID, NAME FROM %s%s ORDER BY ID".formatted(prefix, table)))
          .isEqualTo(rowsOf(table));
    }
  }

  /** One query of a live view, which must show what the source had at this checkpoint. */
  void read(ApplyReplay replay, int checkpoint) {
    assertThat(replay.sql("SELECT ID, NAME FROM %s.T0 ORDER BY ID".formatted(replay.liveSchema())))
        .isEqualTo(hottest.get(checkpoint - 1));
  }

  static Hour hourOf(int checkpoint) {
    return Hour.values()[(checkpoint - 1) / 60];
  }

  private List<String> rowsOf(int table) {
    return rows.get(table).entrySet().stream()
        .map(row -> row.getKey() + " " + row.getValue())
        .toList();
  }
}
