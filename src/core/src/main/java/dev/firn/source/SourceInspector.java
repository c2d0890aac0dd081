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

  long count(SourceTable table);

  @Override
  void close();
}
