package dev.firn.source;

import dev.firn.change.ValueType;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the source for {@code verify}. It shares no conversion of values with capture, so that a
 * fault there cannot hide: it takes each value from the text that the server prints. A scan that
 * has {@linkplain LockWaiterWatch given way} fails, and its caller begins it again.
 */
public interface SourceInspector extends AutoCloseable {

  String ALL_ROWS = "TRUE";

  /** A scan of some of a table's rows. */
  interface Part {
    void scan(Consumer<List<@Nullable Object>> rows);
  }

  /** The selected tables as the catalog has them now, whether or not capture knows them. */
  List<SourceTable> tables();

  /**
   * Streams every row in bounded memory, as values in the order of the table's columns. Values have
   * the forms of {@link ValueType.Kind}, though a JSON document may be spelt differently. Rows are
   * hashed fastest as {@link InspectedRow}s.
   */
  default void scan(SourceTable table, Consumer<List<@Nullable Object>> rows) {
    scan(table, ALL_ROWS, rows);
  }

  /** Only the rows for which the user's SQL condition holds, in a transaction that cannot write. */
  void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows);

  /**
   * At most so many parts of a table, which can be scanned at once on connections of their own.
   * They see different moments, so a row that moves meanwhile may come twice or not at all.
   *
   * @param leastBytes about the size that makes a part worth its connection
   * @return none if the table is best scanned whole
   */
  default List<Part> parts(SourceTable table, int most, int leastBytes) {
    return List.of();
  }

  long count(SourceTable table);

  @Override
  void close();
}
