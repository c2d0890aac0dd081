package dev.firn.e2e.migration;

import static java.util.stream.Collectors.joining;

import dev.firn.testing.Database;
import java.util.Random;
import java.util.stream.IntStream;

/** A table with a window of ranges, whose oldest goes and whose newest comes. */
final class PartitionedTable extends MigratingTable {
  private static final int RANGE = 10;

  private int oldest;
  private int next = IDS / RANGE;

  PartitionedTable(Database source, Random random, String group) {
    super(source, random, group, "event");
  }

  @Override
  String create() {
    String table =
        "CREATE TABLE %s (id int PRIMARY KEY, mark int) PARTITION BY RANGE (id)".formatted(name);
    IntStream ranges = IntStream.range(0, next);
    return table
        + (source.isPostgres()
            ? ranges
                .mapToObj(
                    n -> "; CREATE TABLE %s PARTITION OF %s %s".formatted(leaf(n), name, bound(n)))
                .collect(joining())
            : ranges.mapToObj(this::bound).collect(joining(", ", " (", ")")))
        + "; "
        + fill();
  }

  @Override
  int anyId() {
    return 1 + oldest * RANGE + random.nextInt((next - oldest) * RANGE);
  }

  @Override
  Migration migrate() {
    String alter = "ALTER TABLE " + name + " ";
    boolean postgres = source.isPostgres();
    int choice = next - oldest < 3 ? 3 : random.nextInt(4);
    if (choice == 0) {
      String leaf = leaf(oldest + random.nextInt(next - oldest));
      return new Migration(
          "truncated partition",
          true,
          (postgres ? "TRUNCATE " : alter + "TRUNCATE PARTITION ") + leaf);
    } else if (choice == 1 && postgres) {
      return new Migration(
          "detached partition", true, alter + "DETACH PARTITION " + leaf(oldest++));
    } else if (choice <= 2) {
      return new Migration(
          "dropped partition",
          true,
          (postgres ? "DROP TABLE " : alter + "DROP PARTITION ") + leaf(oldest++));
    }
    int added = next++;
    String filled =
        "CREATE TABLE %1$s (id int PRIMARY KEY, mark int); INSERT INTO %1$s SELECT n + %2$d, 0 FROM %3$s; "
            .formatted(leaf(added), added * RANGE, source.numbers(RANGE));
    return new Migration(
        "attached partition",
        true,
        filled
            + (postgres
                ? "%sATTACH PARTITION %s %s".formatted(alter, leaf(added), bound(added))
                : "%1$sADD PARTITION (%2$s); %1$sEXCHANGE PARTITION %3$s WITH TABLE %3$s"
                    .formatted(alter, bound(added), leaf(added))));
  }

  /** Not selected by its own name. */
  private String leaf(int range) {
    return "_" + name + range;
  }

  private String bound(int range) {
    int end = (range + 1) * RANGE + 1;
    return source.isPostgres()
        ? "FOR VALUES FROM (%d) TO (%d)".formatted(end - RANGE, end)
        : "PARTITION %s VALUES LESS THAN (%d)".formatted(leaf(range), end);
  }
}
