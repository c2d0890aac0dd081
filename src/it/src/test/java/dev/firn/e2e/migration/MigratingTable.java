package dev.firn.e2e.migration;

import dev.firn.testing.Database;
import java.util.List;
import java.util.Random;

/** Makes random writes and everyday changes to one table, whose key is the column id. */
abstract class MigratingTable {
  static final int IDS = 40;

  /**
   * @param cheap whether Firn must follow it without reading the whole table
   */
  record Migration(String kind, boolean cheap, String sql) {}

  final Database source;
  final Random random;
  String name;
  private int marks;

  MigratingTable(Database source, Random random, String group, String name) {
    this.source = source;
    this.random = random;
    this.name = group + "_" + name;
  }

  abstract String create();

  abstract Migration migrate();

  /** The tables that its migrations change. */
  List<String> tables() {
    return List.of(name);
  }

  /** What stays the same while one of its tables is renamed. */
  Object identityOf(String table) {
    return List.of(this, tables().indexOf(table));
  }

  String write() {
    int id = anyId();
    return switch (random.nextInt(4)) {
      case 0 -> "DELETE FROM %s WHERE id = %d".formatted(quoted(name), id);
      case 1 ->
          "UPDATE %s SET mark = %d WHERE id BETWEEN %d AND %d"
              .formatted(quoted(name), nextMark(), id, id + 3);
      default ->
          "DELETE FROM %1$s WHERE id = %2$d; INSERT INTO %1$s (id, mark) VALUES (%2$d, %3$d)"
              .formatted(quoted(name), id, nextMark());
    };
  }

  int anyId() {
    return 1 + random.nextInt(IDS);
  }

  int nextMark() {
    return ++marks;
  }

  String fill() {
    return "INSERT INTO %s (id, mark) SELECT n, 0 FROM %s".formatted(name, source.numbers(IDS));
  }

  String quoted(String table) {
    return source.isPostgres() ? '"' + table + '"' : '`' + table + '`';
  }
}
