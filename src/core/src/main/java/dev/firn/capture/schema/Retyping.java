package dev.firn.capture.schema;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses each column's type, and says whether it keeps its id under that.
 *
 * @param convertsAll see {@link DefinitionChange#convertsTypes}
 * @param sameValues see {@link SourceEvent.TableDefined#converted}
 * @param convertible those of them that need no new record for each row
 * @param history the table's schemas so far
 * @param replacesText see {@link DecimalTypeChoice}
 */
record Retyping(
    boolean convertsAll,
    Set<String> sameValues,
    Set<String> convertible,
    Collection<TableSchema> history,
    boolean replacesText) {

  static final Retyping NONE = new Retyping(false, Set.of(), Set.of(), List.of(), false);

  /** Of the largest unsigned integer of 64 bits. */
  private static final int INTEGER_DIGITS = 20;

  ValueType typeOf(@Nullable Column former, SourceColumn now) {
    return convertsAll
        ? now.type()
        : new DecimalTypeChoice(!sameValues.contains(now.name()), replacesText).typeOf(former, now);
  }

  /** If so, and its column cannot be widened, the warehouse converts the values. */
  boolean keepsId(Column former, String name, ValueType type) {
    if (former.type().natural() != null || type.natural() != null) {
      // Each cell in the change log was checked against the type that its column had then.
      return former.type().equals(type);
    }
    return convertsAll
        || former.type().widensTo(type)
        || (convertible.contains(name) && castsExactly(former, type));
  }

  /**
   * Both the table's values and the change log's older cells must cast. So a decimal never becomes
   * text, since those may be of a smaller scale.
   */
  private boolean castsExactly(Column former, ValueType to) {
    ValueType from = former.type();
    return switch (from.kind()) {
      case INTEGER ->
          to.kind() == Kind.TEXT
              || (to.kind() == Kind.DECIMAL
                  && (wholeDigits(to) >= INTEGER_DIGITS || neverRetyped(former)));
      case DECIMAL ->
          to.kind() == Kind.DECIMAL
              && !from.defaulted()
              && to.scale() >= from.scale()
              && wholeDigits(to) >= wholeDigits(from);
      case DATE -> to.kind() == Kind.TIMESTAMP;
      case FLOAT, BOOLEAN, TEXT, BINARY, TIME, TIMESTAMP, INSTANT, JSON -> false;
    };
  }

  /** Deleted rows and closed versions may be from a wider type than the source has vouched for. */
  private boolean neverRetyped(Column column) {
    return history.stream()
        .flatMap(schema -> schema.columns().stream())
        .filter(earlier -> earlier.id() == column.id())
        .allMatch(earlier -> earlier.sourceType().equals(column.sourceType()));
  }

  private static int wholeDigits(ValueType decimal) {
    return decimal.precision() - decimal.scale();
  }
}
