package dev.firn.source;

import dev.firn.change.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A column as the source defines it.
 *
 * @param sourceType the source's own words for its type
 * @param logged false where the stream may leave out a value that did change, so that capture has
 *     to read it by key
 * @param isFlag whether it is an integer that stands for a boolean, as {@code tinyint(1)} does
 * @param comment null if it has none; see {@link SourceTable#comment}
 */
public record SourceColumn(
    String name,
    ValueType type,
    String sourceType,
    boolean logged,
    boolean isFlag,
    @Nullable String comment) {
  public SourceColumn(String name, ValueType type, String sourceType, boolean logged) {
    this(name, type, sourceType, logged, false, null);
  }

  SourceColumn withComment(@Nullable String text) {
    return new SourceColumn(name, type, sourceType, logged, isFlag, text);
  }
}
