package dev.firn.verify;

import dev.firn.change.Approximation;
import dev.firn.change.ValueType;
import dev.firn.config.Mode;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.OwnColumn;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.Target;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A source table and the warehouse table that should equal it.
 *
 * @param source with only the captured columns
 * @param names the warehouse's name for each of them
 * @param types the type that each is captured as
 * @param key places among the columns; none where only the whole row identifies it
 * @param shared whether the warehouse table has other shards' rows too
 */
record Copy(
    SourceTable source,
    Target target,
    Mode mode,
    List<String> names,
    List<ValueType> types,
    List<Integer> key,
    boolean shared) {

  List<SourceColumn> columns() {
    return source.columns();
  }

  boolean keyless() {
    return key.isEmpty();
  }

  /** The columns that identify a row. */
  List<Integer> identity() {
    return keyless() ? IntStream.range(0, names.size()).boxed().toList() : key;
  }

  /** Whether a key read from either end is spelt exactly as capture spells it. */
  boolean hasPlainKey() {
    return !keyless() && key.stream().allMatch(place -> Canonical.isPlain(types.get(place)));
  }

  Map<String, @Nullable Object> keyOf(List<@Nullable Object> row) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    identity().forEach(place -> values.put(columns().get(place).name(), identifying(row, place)));
    return values;
  }

  /** A decimal identifies its row by its exact text, whatever the warehouse has beside that. */
  @Nullable Object identifying(List<@Nullable Object> row, int place) {
    Object value = row.get(place);
    return value instanceof Approximation near && types.get(place).kind() == ValueType.Kind.DECIMAL
        ? near.exact()
        : value;
  }

  List<@Nullable Object> inOrder(Map<String, @Nullable Object> row) {
    List<@Nullable Object> values = new ArrayList<>();
    columns().forEach(column -> values.add(row.get(column.name())));
    return values;
  }

  /** The same, for reading keys alone. */
  Copy keysOnly() {
    List<Integer> places = key.stream().sorted().toList();
    List<String> kept = places.stream().map(place -> columns().get(place).name()).toList();
    return new Copy(
        source.only(kept::contains),
        target,
        mode,
        places.stream().map(names::get).toList(),
        places.stream().map(types::get).toList(),
        IntStream.range(0, places.size()).boxed().toList(),
        shared);
  }

  /** The warehouse's rows that stand for the source's present ones. */
  String presentRows() {
    String own = shared ? Shard.rowsOf(source.id().key(), "") + " AND " : "";
    return own
        + switch (mode) {
          case SOFT_DELETE -> "NOT " + OwnColumn.DELETED.sql();
          case HISTORY -> OwnColumn.CURRENT.sql();
          case REPLICA, LOG -> "TRUE";
        };
  }
}
