package dev.firn.warehouse;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column as DESCRIBE TABLE shows it.
 *
 * @param policy its masking policy's name, as SQL spells it
 */
public record ExistingColumn(
    String name,
    String type,
    boolean nullable,
    boolean hasDefault,
    boolean inPrimaryKey,
    @Nullable String comment,
    @Nullable String policy) {

  /** In the table's order; none if there is no such table or view. Needs no warehouse. */
  public static List<ExistingColumn> of(Target table, Statements session) throws SQLException {
    return session.queryUnlessAbsent(
        "DESCRIBE TABLE " + table.sql(),
        row ->
            new ExistingColumn(
                row.getString("name"),
                row.getString("type"),
                "Y".equals(row.getString("null?")),
                row.getString("default") != null,
                "Y".equals(row.getString("primary key")),
                row.getString("comment"),
                row.getString("policy name")));
  }

  public static List<String> names(List<ExistingColumn> columns) {
    return columns.stream().map(ExistingColumn::name).toList();
  }
}
