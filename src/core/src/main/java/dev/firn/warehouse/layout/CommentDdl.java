package dev.firn.warehouse.layout;

import dev.firn.change.Digests;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Gives a table or view the source's comments. Where the source has none, only one that Firn wrote
 * is removed. None of the statements needs a warehouse.
 *
 * @param kind TABLE, VIEW or DYNAMIC TABLE. Firn knows the last two by a mark in their comment
 * @param written the {@link #digest}s of the comments that Firn may have written
 */
public record CommentDdl(String kind, QualifiedName name, Set<String> written) {
  private static final String BEFORE_MARK = "\n\n-- \n";

  /** Firn's own part of a view's or a dynamic table's comment, which follows the source's. */
  public static String markIn(String comment) {
    int start = comment.lastIndexOf(BEFORE_MARK);
    return start < 0 ? comment : comment.substring(start + BEFORE_MARK.length());
  }

  public static String digest(String comment) {
    return Digests.hex(comment).substring(0, 16);
  }

  /** Both comments are empty where there is none. */
  public List<String> ofObject(String present, String wanted) {
    String next = wanted.isEmpty() && !written.contains(digest(present)) ? present : wanted;
    if (!kind.equals("TABLE")) {
      next = (wanted.isEmpty() ? "" : wanted + BEFORE_MARK) + markIn(present);
    }
    return next.equals(present)
        ? List.of()
        : List.of(alter(next.isEmpty() ? "UNSET COMMENT" : "SET COMMENT = " + Sql.text(next)));
  }

  /** The wanted comments are by the warehouse's names. */
  public List<String> ofColumns(List<TableColumn> columns, Map<String, String> wanted) {
    List<String> changes = new ArrayList<>();
    for (TableColumn column : columns) {
      String present = Objects.requireNonNullElse(column.comment(), "");
      String next = wanted.get(column.name());
      if (next != null && !next.equals(present)) {
        changes.add("COLUMN " + Sql.name(column.name()) + " COMMENT " + Sql.text(next));
      } else if (next == null && written.contains(digest(present))) {
        changes.add("COLUMN " + Sql.name(column.name()) + " UNSET COMMENT");
      }
    }
    return changes.isEmpty() ? List.of() : List.of(alter("ALTER " + String.join(", ", changes)));
  }

  private String alter(String action) {
    return "ALTER " + kind + " " + name.sql() + " " + action;
  }
}
