package dev.firn.source;

import dev.firn.change.TableId;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A table as the source defines it.
 *
 * @param key the columns that are unique after every single change and, in a streamed table, that
 *     every delete carries; none if there are no such columns
 * @param advice for {@link RowImage#NONE} and other limits: the cause, and the statement that lifts
 *     it
 * @param part the {@link ReadExtent.Part#selector} of the only rows that a {@link TableReader} is
 *     to read, count or divide; null for all
 * @param comment null if it has none. Only {@link SourceInspector#tables} and {@link
 *     ChangeStream#catalog} give comments, so that a new one is no new definition
 */
public record SourceTable(
    TableId id,
    List<SourceColumn> columns,
    List<String> key,
    List<String> primaryKey,
    RowImage feed,
    @Nullable String advice,
    @Nullable String part,
    @Nullable String comment) {

  public SourceTable(
      TableId id,
      List<SourceColumn> columns,
      List<String> key,
      List<String> primaryKey,
      RowImage feed,
      @Nullable String advice) {
    this(id, columns, key, primaryKey, feed, advice, null, null);
  }

  /** What the log says about the row that an update or a delete replaced. */
  public enum RowImage {
    WHOLE_ROWS,
    KEYS,
    /** The table is not in the log at all. */
    NONE
  }

  public SourceTable withKey(List<String> other) {
    return new SourceTable(id, columns, other, primaryKey, feed, advice, part, comment);
  }

  public SourceTable inPart(@Nullable String selector) {
    return new SourceTable(id, columns, key, primaryKey, feed, advice, selector, comment);
  }

  /** With its own comment, and those of its columns by their names. An empty one is none. */
  public SourceTable withComments(@Nullable String own, Map<String, String> ofColumns) {
    List<SourceColumn> commented =
        columns.stream()
            .map(column -> column.withComment(emptyToNull(ofColumns.get(column.name()))))
            .toList();
    return new SourceTable(id, commented, key, primaryKey, feed, advice, part, emptyToNull(own));
  }

  private static @Nullable String emptyToNull(@Nullable String text) {
    return text == null || text.isEmpty() ? null : text;
  }

  /** Names values that are in the order of its columns. */
  public Map<String, @Nullable Object> row(List<@Nullable Object> values) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    columns.forEach(column -> row.put(column.name(), values.get(row.size())));
    return row;
  }

  /** The same table with only some columns, so that a reader leaves the others unread. */
  public SourceTable only(Predicate<String> wanted) {
    List<SourceColumn> kept =
        columns.stream().filter(column -> wanted.test(column.name())).toList();
    return new SourceTable(id, kept, key, primaryKey, feed, advice, part, comment);
  }

  /** With its columns in the order of these names, which are all of them. */
  public SourceTable inOrder(List<String> names) {
    List<SourceColumn> sorted =
        columns.stream()
            .sorted(Comparator.comparingInt(column -> names.indexOf(column.name())))
            .toList();
    return new SourceTable(id, sorted, key, primaryKey, feed, advice, part, comment);
  }
}
