package dev.firn.snowflake.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column as DESCRIBE TABLE shows it.
 *
 * @param policy its masking policy's name, as SQL spells it
 */
public record TableColumn(
    String name,
    String type,
    boolean nullable,
    boolean hasDefault,
    boolean inPrimaryKey,
    @Nullable String comment,
    @Nullable String policy) {

  /** A row of DESCRIBE TABLE. */
  public static TableColumn read(ResultSet row) throws SQLException {
    return new TableColumn(
        row.getString("name"),
        row.getString("type"),
        "Y".equals(row.getString("null?")),
        row.getString("default") != null,
        "Y".equals(row.getString("primary key")),
        row.getString("comment"),
        row.getString("policy name"));
  }

  public static List<String> names(List<TableColumn> columns) {
    return columns.stream().map(TableColumn::name).toList();
  }

  /** Empty text for a column that has none, and nothing where there is no such column. */
  public static Optional<String> commentOf(String name, List<TableColumn> columns) {
    return columns.stream()
        .filter(column -> column.name.equals(name))
        .map(column -> Objects.toString(column.comment, ""))
        .findFirst();
  }

  public boolean takes(String field) {
    return name.equalsIgnoreCase(field);
  }

  /** Null is NULL, and bytes are base64 as in streaming, which a cast would read as hex. */
  public String fromJson(String variant) {
    if (type.equals("VARIANT")) {
      return "IFF(IS_NULL_VALUE(" + variant + "), NULL, " + variant + ")";
    }
    return type.startsWith("BINARY") ? "TO_BINARY(" + variant + "::VARCHAR, 'BASE64')" : variant;
  }
}
