package dev.firn.snowflake;

import java.util.List;

/** A column of a table that exists. */
record TableColumn(String name, String type, boolean nullable, boolean hasDefault) {

  /** Needs no warehouse. */
  static List<TableColumn> describe(SqlSessions sql, TableName table) {
    return sql.run("DESCRIBE TABLE " + table.sql()).stream()
        .map(
            row ->
                new TableColumn(
                    row.getOrDefault("name", ""),
                    row.getOrDefault("type", ""),
                    !"N".equals(row.get("null?")),
                    row.containsKey("default")))
        .toList();
  }

  boolean takes(String key) {
    return name.equalsIgnoreCase(key);
  }

  /** Null is NULL, and bytes are base64 as in streaming, which a cast would read as hex. */
  String fromJson(String variant) {
    if (type.equals("VARIANT")) {
      return "IFF(IS_NULL_VALUE(" + variant + "), NULL, " + variant + ")";
    }
    return type.startsWith("BINARY") ? "TO_BINARY(" + variant + "::VARCHAR, 'BASE64')" : variant;
  }
}
