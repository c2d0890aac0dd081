package dev.firn.e2e.migration;

import dev.firn.testing.Database;
import java.util.List;
import java.util.Random;

/** A parent in MySQL, its children, and theirs, which also refer to the parent. */
final class CascadingTables extends MigratingTable {
  private final String child = name + "_child";
  private final String leaf = name + "_leaf";

  CascadingTables(Database source, Random random, String group) {
    super(source, random, group, "parent");
  }

  @Override
  List<String> tables() {
    return List.of(name, child, leaf);
  }

  @Override
  String create() {
    return """
        CREATE TABLE %1$s (id int PRIMARY KEY, mark int);
        CREATE TABLE %2$s (id int PRIMARY KEY, mark int, parent int,
          FOREIGN KEY (parent) REFERENCES %1$s (id) ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE %3$s (id int PRIMARY KEY, mark int, child int, owner int,
          FOREIGN KEY (child) REFERENCES %2$s (id) ON DELETE CASCADE,
          FOREIGN KEY (owner) REFERENCES %1$s (id) ON DELETE SET NULL ON UPDATE SET NULL);
        """
            .formatted(name, child, leaf)
        + write();
  }

  /** Fills the gaps that cascades have left, and cascades nothing itself. */
  @Override
  String write() {
    return """
        INSERT IGNORE INTO %1$s SELECT n, %4$d FROM %5$s WHERE n <= 8;
        INSERT IGNORE INTO %2$s SELECT n, %4$d, 1 + (n + %4$d) %% 8 FROM %5$s;
        INSERT IGNORE INTO %3$s SELECT n, %4$d, 1 + (n + %4$d) %% %6$d, 1 + n %% 8 FROM %5$s;
        UPDATE %2$s SET mark = %4$d WHERE id = %7$d"""
        .formatted(name, child, leaf, nextMark(), source.numbers(IDS), IDS, anyId());
  }

  @Override
  Migration migrate() {
    int id = 1 + random.nextInt(8);
    int moved = 100 + 2 * nextMark();
    String update = "UPDATE " + name + " SET id = %d WHERE id = %d; ";
    String delete = "DELETE FROM " + name + " WHERE id = ";
    return switch (random.nextInt(4)) {
      case 0 ->
          new Migration(
              "cascading update",
              true,
              update.formatted(moved, id) + update.formatted(moved + 1, moved) + delete + (id + 1));
      case 1 ->
          new Migration(
              "delete without checks",
              true,
              "SET foreign_key_checks = 0; %s%d; SET foreign_key_checks = 1; INSERT INTO %s VALUES (%2$d, 0)"
                  .formatted(delete, id, name));
      default -> new Migration("cascading delete", true, delete + id);
    };
  }
}
