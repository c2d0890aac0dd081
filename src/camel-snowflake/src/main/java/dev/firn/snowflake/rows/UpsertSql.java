package dev.firn.snowflake.rows;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The statements of an upsert or delete. The rows are bound as one JSON array, so no value is in
 * their text.
 */
record UpsertSql(QualifiedName table, List<TableColumn> columns, List<TableColumn> keys) {

  String delete() {
    return merge() + " WHEN MATCHED THEN DELETE";
  }

  /** It reads only those of the table's values that some of the rows have and others lack. */
  String upsert(Collection<Map<String, String>> rows) {
    List<TableColumn> given =
        columns.stream()
            .filter(column -> rows.stream().anyMatch(row -> row.containsKey(column.name())))
            .toList();
    return merge()
        + " WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)"
            .formatted(
                Sql.list(given, column -> Sql.name(column.name()) + " = " + updated(column, rows)),
                Sql.list(given, column -> Sql.name(column.name())),
                Sql.list(given, column -> value("s.V", column)));
  }

  /** A condition. */
  String everyKeyIsFound() {
    return "NOT EXISTS (SELECT 1 FROM %s LEFT JOIN %s t ON %s WHERE %s IS NULL)"
        .formatted(source(), table.shortSql(), sameKey(), target(keys.get(0)));
  }

  private String merge() {
    return "MERGE INTO %s t USING %s ON %s".formatted(table.shortSql(), source(), sameKey());
  }

  /** Keys that differ as JSON can be one in the table, as 1 and "1" are. */
  private String source() {
    return "(SELECT f.VALUE AS V FROM TABLE(FLATTEN(INPUT => PARSE_JSON(?))) f QUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY f.INDEX DESC) = 1) s"
        .formatted(Sql.list(keys, column -> value("f.VALUE", column)));
  }

  private String sameKey() {
    return keys.stream()
        .map(column -> target(column) + " = " + value("s.V", column))
        .collect(Collectors.joining(" AND "));
  }

  private static String updated(TableColumn column, Collection<Map<String, String>> rows) {
    return rows.stream().allMatch(row -> row.containsKey(column.name()))
        ? value("s.V", column)
        : "IFF(%s IS NULL, %s, %s)"
            .formatted(field("s.V", column), target(column), value("s.V", column));
  }

  private static String target(TableColumn column) {
    return "t." + Sql.name(column.name());
  }

  private static String field(String row, TableColumn column) {
    return "GET(" + row + ", " + Sql.text(column.name()) + ")";
  }

  /** Text is not cast to its length, so that one too long is refused rather than cut. */
  private static String value(String row, TableColumn column) {
    String field = field(row, column);
    if (column.type().startsWith("BINARY") || column.type().equals("VARIANT")) {
      return column.fromJson(field);
    }
    return field + "::" + (column.type().startsWith("VARCHAR") ? "VARCHAR" : column.type());
  }
}
