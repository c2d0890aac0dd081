package dev.firn.warehouse.layout;

import dev.firn.change.Digests;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives a table or view the source's comments. Only one that Firn wrote is replaced or removed.
 * None of the statements needs a warehouse.
 *
 * @param kind TABLE, VIEW or DYNAMIC TABLE. Firn knows the last two by a mark in their comment
 * @param written the {@link #digests} of the comments that Firn may have written
 */
public record CommentDdl(String kind, QualifiedName name, Set<String> written) {
  private static final String BEFORE_MARK = "\n\n-- \n";
  private static final int DIGEST_LENGTH = 16;

  /** Firn's own part of a view's or a dynamic table's comment, which follows the source's. */
  public static String markIn(String comment) {
    int start = comment.lastIndexOf(BEFORE_MARK);
    return start < 0 ? comment : comment.substring(start + BEFORE_MARK.length());
  }

  /** The part before {@link #markIn that}. */
  public static String beforeMark(String comment) {
    return comment.substring(0, Math.max(0, comment.lastIndexOf(BEFORE_MARK)));
  }

  public static String digest(String comment) {
    return Digests.hex(comment).substring(0, DIGEST_LENGTH);
  }

  /** A column's is followed by its name, since a user may give another column the same comment. */
  public static Set<String> digests(String own, Map<String, String> columns) {
    Set<String> digests = new HashSet<>(own.isEmpty() ? Set.of() : Set.of(digest(own)));
    columns.forEach((column, comment) -> digests.add(digest(comment) + column));
    return digests;
  }

  /** Both comments are empty where there is none. */
  public List<String> ofObject(String present, String wanted) {
    boolean marked = !kind.equals("TABLE");
    String text = marked ? beforeMark(present) : present;
    if (text.equals(wanted) || !(text.isEmpty() || written.contains(digest(text)))) {
      return List.of();
    }
    String next =
        marked ? (wanted.isEmpty() ? "" : wanted + BEFORE_MARK) + markIn(present) : wanted;
    return List.of(alter(next.isEmpty() ? "UNSET COMMENT" : "SET COMMENT = " + Sql.text(next)));
  }

  /** The wanted comments are by the warehouse's names. */
  public List<String> ofColumns(List<TableColumn> columns, Map<String, String> wanted) {
    Set<String> renamed = ofFormerNames(Set.copyOf(TableColumn.names(columns)));
    List<String> changes = new ArrayList<>();
    for (TableColumn column : columns) {
      String present = Objects.requireNonNullElse(column.comment(), "");
      String next = wanted.getOrDefault(column.name(), "");
      if (!next.equals(present)
          && (present.isEmpty()
              || written.contains(digest(present) + column.name())
              || renamed.contains(digest(present)))) {
        String action = next.isEmpty() ? " UNSET COMMENT" : " COMMENT " + Sql.text(next);
        changes.add("COLUMN " + Sql.name(column.name()) + action);
      }
    }
    return changes.isEmpty() ? List.of() : List.of(alter("ALTER " + String.join(", ", changes)));
  }

  /** The bare digests of the comments whose columns have since got other names. */
  private Set<String> ofFormerNames(Set<String> columns) {
    return written.stream()
        .filter(
            each ->
                each.length() > DIGEST_LENGTH && !columns.contains(each.substring(DIGEST_LENGTH)))
        .map(each -> each.substring(0, DIGEST_LENGTH))
        .collect(Collectors.toSet());
  }

  private String alter(String action) {
    return "ALTER " + kind + " " + name.sql() + " " + action;
  }
}
