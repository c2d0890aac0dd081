package dev.firn.verify;

import dev.firn.change.ApproximateValue;
import dev.firn.change.Column;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.layout.MetadataColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A source table and the target table that should equal it.
 *
 * @param source with only the compared columns
 * @param presentRows the SQL condition for the target's rows that stand for the source's present
 *     ones
 * @param key indexes of the columns; none where only the whole row identifies it
 */
record ComparedTable(
    SourceTable source,
    QualifiedName target,
    String presentRows,
    List<ComparedColumn> columns,
    List<Integer> key) {

  /** With the type that it is captured as. */
  record ComparedColumn(String name, String targetName, ValueType type) {
    String targetSql() {
      return Sql.name(targetName);
    }

    String overflowSql() {
      return "CAST(GET(%s, %s) AS VARCHAR)"
          .formatted(MetadataColumn.OVERFLOW.sql(), Sql.text(targetName));
    }
  }

  boolean keyless() {
    return key.isEmpty();
  }

  /** The columns that identify a row. */
  List<Integer> identity() {
    return keyless() ? IntStream.range(0, columns.size()).boxed().toList() : key;
  }

  /** Whether a key read from either end is spelt exactly as capture spells it. */
  boolean hasPlainKey() {
    return !keyless()
        && key.stream().allMatch(index -> CanonicalValues.isPlain(columns.get(index).type()));
  }

  Map<String, @Nullable Object> keyOf(List<@Nullable Object> row) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    identity().forEach(index -> values.put(columns.get(index).name(), identifying(row, index)));
    return values;
  }

  /** A decimal identifies its row by its exact text, whatever the target has beside that. */
  @Nullable Object identifying(List<@Nullable Object> row, int index) {
    Object value = row.get(index);
    return value instanceof ApproximateValue near
            && columns.get(index).type().kind() == ValueType.Kind.DECIMAL
        ? near.exact()
        : value;
  }

  /** Equal for equal keys, whichever end they were read from. */
  List<Optional<String>> identityOf(Map<String, @Nullable Object> row) {
    return KeyText.identity(
        key.stream()
            .map(columns::get)
            .map(each -> new Column(0, each.name(), each.type(), ""))
            .toList(),
        row);
  }

  List<@Nullable Object> inOrder(Map<String, @Nullable Object> row) {
    return columns.stream().<@Nullable Object>map(column -> row.get(column.name())).toList();
  }

  /** The same, read through a view of the target. */
  ComparedTable through(QualifiedName view) {
    return new ComparedTable(source, view, presentRows, columns, key);
  }

  /** The same, for reading keys alone. */
  ComparedTable keysOnly() {
    List<ComparedColumn> kept = key.stream().sorted().map(columns::get).toList();
    List<String> names = kept.stream().map(ComparedColumn::name).toList();
    return new ComparedTable(
        source.only(names::contains),
        target,
        presentRows,
        kept,
        IntStream.range(0, kept.size()).boxed().toList());
  }
}
