package dev.firn.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ValueType.Kind;
import java.math.BigInteger;
import java.util.AbstractList;
import org.jspecify.annotations.Nullable;

/**
 * A scanned row whose values stay the bytes that the server sent until they are asked for, since
 * most rows are only hashed.
 */
public final class InspectedRow extends AbstractList<@Nullable Object> {

  private final Kind[] kinds;
  private final @Nullable Object[] cells;

  /**
   * Keeps both arrays.
   *
   * @param cells each a value, or a {@code byte[]} with the value's text in UTF-8
   */
  public InspectedRow(Kind[] kinds, @Nullable Object[] cells) {
    this.kinds = kinds;
    this.cells = cells;
  }

  /** As {@link #get}, but a value that came as text is still its {@code byte[]}. */
  public @Nullable Object cell(int index) {
    return cells[index];
  }

  @Override
  public @Nullable Object get(int index) {
    if (!(cells[index] instanceof byte[] bytes)) {
      return cells[index];
    }
    String text = new String(bytes, UTF_8);
    return switch (kinds[index]) {
      case INTEGER -> integer(text);
      case FLOAT -> Double.valueOf(text);
      case BOOLEAN -> Boolean.valueOf(text);
      case DECIMAL, TEXT, BINARY, DATE, TIME, TIMESTAMP, INSTANT, JSON -> text;
    };
  }

  private static Object integer(String text) {
    try {
      return Long.valueOf(text);
    } catch (NumberFormatException tooLarge) {
      return new BigInteger(text);
    }
  }

  @Override
  public int size() {
    return cells.length;
  }
}
