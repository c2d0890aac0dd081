package dev.firn.e2e;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Makes random DML and DDL for one table. It always has the columns id and mark. */
final class RandomTable {

  private record Type(String name, List<String> literals) {
    Type(String name, String... literals) {
      this(name, List.of(literals));
    }
  }

  private static final List<Type> POSTGRES =
      List.of(
          new Type("bigint", "0", "-9223372036854775808", "42"),
          new Type("numeric(12,3)", "1.5", "'NaN'", "-999999999.999"),
          new Type("numeric", "1e45", "0.10", "'Infinity'"),
          new Type("double precision", "0.1", "'NaN'", "1e308", "5e-324", "'-Infinity'"),
          new Type("real", "0.1", "3.4e38"),
          new Type("boolean", "true", "false"),
          new Type(
              "text",
              "''",
              "'null'",
              "E'a\\\\N\\t|雪'",
              "repeat(md5(random()::text), 3)",
              "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 300) g)"),
          new Type("bytea", "'\\x00ff'", "''"),
          new Type("date", "'2024-02-29'", "'infinity'", "'1582-10-10'", "'0044-03-15 BC'"),
          new Type("time", "'24:00'", "'00:00:00.000001'"),
          new Type("timestamp", "'2024-03-10 02:30:00.5'", "'12000-01-01'", "'0001-01-01'"),
          new Type("timestamptz", "'2024-06-01 12:00+02'", "'-infinity'", "'1900-01-01 00:00+00'"),
          new Type(
              "jsonb",
              "'null'",
              "'{\"b\": [1.50, {}], \"a\": 1e45}'",
              "'\"text\"'",
              "'0.12345678901234567890123456789012345678901'"),
          new Type("json", "'{\"a\": 1, \"a\": 2}'", "' [ 1e2 ] '"),
          new Type("int[]", "'{}'", "'{{1,NULL},{3,4}}'"),
          new Type("interval", "'1 day'", "'-1 year 0.5 seconds'"));

  private static final List<Type> MYSQL =
      List.of(
          new Type("bigint unsigned", "0", "18446744073709551615"),
          new Type("decimal(12,3)", "1.5", "-999999999.999"),
          new Type("decimal(50,5)", "1.5", "12345678901234567890123456789012345678901.5"),
          new Type("double", "0.1", "1e308"),
          new Type("float", "0.1", "3.4e38"),
          new Type("bit(1)", "0", "1"),
          new Type("varchar(300)", "''", "'null'", "'a\\\\N\\t|雪'"),
          new Type("varchar(300) CHARACTER SET latin1", "'é€'", "' '"),
          new Type("varbinary(9)", "x'00ff'", "''"),
          new Type("date", "'2024-02-29'", "'0000-00-00'", "'1582-10-10'"),
          new Type("time(6)", "'-838:59:59'", "'00:00:00.000001'"),
          new Type(
              "datetime(6)", "'2024-03-10 02:30:00.5'", "'0000-00-00 00:00:00'", "'0001-01-01'"),
          new Type("timestamp(3) NULL", "'2024-06-01 12:00:00.25'"),
          new Type("json", "'null'", "'{\"b\": [1.50, {}], \"a\": 1e45}'", "'\"text\"'"),
          new Type("enum('a','b')", "'a'", "'b'"),
          new Type("year", "2024", "0"));

  private static final int IDS = 25;
  private static final List<String> NAMES =
      List.of("a", "B b", "größe", "select", "c.d", "it's", "current_date", "e");

  final String name;

  private final boolean postgres;
  private final boolean keyless;
  private final Random random;
  private final Map<String, Type> columns = new LinkedHashMap<>();
  private int marks;

  RandomTable(String name, boolean postgres, boolean keyless, Random random) {
    this.name = name;
    this.postgres = postgres;
    this.keyless = keyless;
    this.random = random;
  }

  String create() {
    columns.clear();
    while (columns.size() < 3) {
      columns.put(pick(NAMES), pick(postgres ? POSTGRES : MYSQL));
    }
    String more =
        columns.entrySet().stream()
            .map(column -> ", " + quoted(column.getKey()) + " " + column.getValue().name())
            .collect(joining());
    return "CREATE TABLE %s (id int%s, mark int%s)"
            .formatted(name, keyless ? "" : " PRIMARY KEY", more)
        + (postgres && (keyless || random.nextBoolean())
            ? "; ALTER TABLE " + name + " REPLICA IDENTITY FULL"
            : "");
  }

  String change() {
    int id = random.nextInt(IDS);
    int other = random.nextInt(IDS);
    String column = pick(List.copyOf(columns.keySet()));
    String values = columns.values().stream().map(type -> ", " + literal(type)).collect(joining());
    String insert = "INSERT INTO %s VALUES (%d, %d%s)".formatted(name, id, ++marks, values);
    return switch (random.nextInt(8)) {
      case 0, 1, 2 ->
          keyless
              ? insert + "; " + insert
              : "DELETE FROM %s WHERE id = %d; %s".formatted(name, id, insert);
      case 3, 4 ->
          "UPDATE %s SET mark = %d, %s = %s WHERE id BETWEEN %d AND %d"
              .formatted(name, marks, quoted(column), literal(columns.get(column)), id, id + 3);
      case 5 -> "UPDATE %s SET mark = %d WHERE id >= %d".formatted(name, marks, id);
      case 6 ->
          "DELETE FROM %1$s WHERE id = %2$d; UPDATE %1$s SET id = %2$d WHERE id = %3$d"
              .formatted(name, other, id);
      default -> "DELETE FROM %s WHERE id = %d".formatted(name, id);
    };
  }

  /**
   * @param mayReplace whether the table may be dropped and made again
   */
  String alter(boolean mayReplace) {
    String column = pick(List.copyOf(columns.keySet()));
    String free = pick(NAMES.stream().filter(each -> !columns.containsKey(each)).toList());
    Type type = pick(postgres ? POSTGRES : MYSQL);
    String alter = "ALTER TABLE " + name + " ";
    int choice = random.nextInt(mayReplace ? 9 : 8);
    if (choice <= 1 && columns.size() < NAMES.size() - 1) {
      columns.put(free, type);
      boolean hasDefault = choice == 1 && (postgres || !type.name().equals("json"));
      return alter
          + "ADD "
          + quoted(free)
          + " "
          + type.name()
          + (hasDefault ? " DEFAULT " + type.literals().get(0) : "");
    } else if (choice <= 2 && columns.size() > 1) {
      columns.remove(column);
      return alter + "DROP COLUMN " + quoted(column);
    } else if (choice <= 4) {
      Map<String, Type> before = new LinkedHashMap<>(columns);
      columns.clear();
      before.forEach((each, its) -> columns.put(each.equals(column) ? free : each, its));
      return alter + "RENAME COLUMN " + quoted(column) + " TO " + quoted(free);
    } else if (choice == 5) {
      columns.put(column, type);
      return postgres
          ? alter
              + "ALTER %1$s DROP DEFAULT, ALTER %1$s TYPE %2$s USING CASE WHEN id %% 2 = 0 THEN (%3$s)::%2$s END"
                  .formatted(quoted(column), type.name(), type.literals().get(0))
          : "UPDATE %s SET %s = NULL; %sMODIFY %2$s %s"
              .formatted(name, quoted(column), alter, type.name());
    } else if (choice == 6) {
      columns.remove(column);
      columns.put(column, type);
      return "%1$sDROP COLUMN %2$s; %1$sADD %2$s %3$s"
          .formatted(alter, quoted(column), type.name());
    }
    return choice == 7 ? "TRUNCATE " + name : "DROP TABLE " + name + "; " + create();
  }

  private String literal(Type type) {
    return random.nextInt(5) == 0 ? "NULL" : pick(type.literals());
  }

  private String quoted(String column) {
    return postgres ? '"' + column + '"' : '`' + column + '`';
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
