package dev.firn.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.firn.change.BulkChange;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A made-up table with a column of each type, whose every change is told to a listener. */
final class TrialTable {
  private static final String KEY = "id";

  /** For each natural type, a value that fits and one that overflows. */
  private static final Map<ValueType.Natural, List<Object>> NATURAL_SAMPLES =
      Map.of(
          ValueType.Natural.BOOLEAN, List.of(1L, 2L),
          ValueType.Natural.GEOGRAPHY,
              List.of(point("0000000000000040", 4326), point("0000000000005940", 4326)),
          ValueType.Natural.GEOMETRY,
              List.of(point("0000000000000040", 3857), point("555555555555d53f", 0)),
          ValueType.Natural.VECTOR, List.of("[0.1,-2]", "[0.1234567890123,1]"));

  private final TableId id;
  private final Consumer<SourceEvent> log;
  private final Map<String, ValueType> types = new LinkedHashMap<>();
  private final Map<Long, Map<String, @Nullable Object>> rows = new TreeMap<>();

  TrialTable(TableId id, Consumer<SourceEvent> log) {
    this.id = id;
    this.log = log;
    types.put(KEY, ValueType.of(Kind.INTEGER));
    for (Kind kind : Kind.values()) {
      types.put(column(kind), kind == Kind.DECIMAL ? ValueType.decimal(10, 2) : ValueType.of(kind));
    }
    for (ValueType.Natural natural : ValueType.Natural.values()) {
      types.put(column(natural), ValueType.of(natural.kind()));
    }
    LongStream.rangeClosed(1, 3).forEach(key -> rows.put(key, row(key)));
    // What a file of CSV could lose.
    requireNonNull(rows.get(1L)).put(column(Kind.TEXT), "\\N, \"two\"\r\nlines ");
    Map<String, @Nullable Object> odd = requireNonNull(rows.get(3L));
    odd.putAll(Map.of(column(Kind.TEXT), "", column(Kind.DECIMAL), "1.005"));
    odd.put(column(Kind.BINARY), null);
  }

  static String keyText(Map<String, @Nullable Object> row) {
    return String.valueOf(row.get(KEY));
  }

  SourceTable definition() {
    List<SourceColumn> columns = new ArrayList<>();
    types.forEach((name, type) -> columns.add(new SourceColumn(name, type, type.toString(), true)));
    return new SourceTable(
        id, columns, List.of(KEY), List.of(KEY), SourceTable.RowImage.WHOLE_ROWS, null);
  }

  SourceEvent defined() {
    return new SourceEvent.TableDefined(definition(), sameNames(), null);
  }

  List<Map<String, @Nullable Object>> rows() {
    return rows.values().stream().map(TrialTable::copy).toList();
  }

  /** An insert, a delete, and an update to a value that overflows and to a null. */
  void changeRows(ChangeOrigin origin) {
    insert(4, origin);
    log.accept(new SourceEvent.RowChanged(id, Op.DELETE, origin, rows.remove(1L), null));
    Map<String, @Nullable Object> row = requireNonNull(rows.get(2L));
    Map<String, @Nullable Object> before = copy(row);
    row.put(column(Kind.DATE), "infinity");
    row.put(column(Kind.BOOLEAN), null);
    log.accept(new SourceEvent.RowChanged(id, Op.UPDATE, origin, before, copy(row)));
  }

  /** After {@link #changeRows}: replaces a value, and removes a range beside an overflow. */
  void changeInBulk(ChangeOrigin origin) {
    RowFilter third = new RowFilter.Equals(column(Kind.TEXT), "");
    RowFilter inRange = new RowFilter.Range(column(Kind.DATE), "2024-02-01", "2024-03-01");
    BulkChange removal =
        BulkChange.remove(new RowFilter.And(List.of(inRange, new RowFilter.Not(third))));
    rows.remove(4L);
    log.accept(new SourceEvent.BulkChanged(id, origin, removal, "a range was removed"));

    Map<String, @Nullable Object> values =
        Map.of(column(Kind.TEXT), "replaced", column(Kind.DATE), "-infinity");
    requireNonNull(rows.get(3L)).putAll(values);
    log.accept(
        new SourceEvent.BulkChanged(
            id, origin, BulkChange.redefine(third, values), "a value was replaced"));
  }

  /** Adds, widens, renames and drops a column, then empties the table and fills it again. */
  void changeColumns(ChangeOrigin origin) {
    Map<String, String> former = sameNames();
    types.put("added", ValueType.of(Kind.TEXT));
    types.put(column(Kind.DECIMAL), ValueType.decimal(20, 2));
    types.put("renamed", requireNonNull(types.remove(column(Kind.TEXT))));
    former.put("renamed", requireNonNull(former.remove(column(Kind.TEXT))));
    types.remove(column(Kind.TIME));
    former.remove(column(Kind.TIME));
    log.accept(new SourceEvent.TableDefined(definition(), former, null));
    rows.clear();
    log.accept(new SourceEvent.Truncated(id, origin));
    insert(5, origin);
  }

  private void insert(long key, ChangeOrigin origin) {
    rows.put(key, row(key));
    log.accept(new SourceEvent.RowChanged(id, Op.CREATE, origin, null, row(key)));
  }

  private Map<String, String> sameNames() {
    return new HashMap<>(types.keySet().stream().collect(toMap(name -> name, name -> name)));
  }

  private Map<String, @Nullable Object> row(long key) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    types.forEach((name, type) -> row.put(name, sample(type.kind(), key)));
    NATURAL_SAMPLES.forEach(
        (natural, values) -> row.put(column(natural), values.get((int) key % 2)));
    return row;
  }

  private static String point(String y, int srid) {
    return "{\"wkb\":\"0101000000000000000000f03f%s\",\"srid\":%s}".formatted(y, srid);
  }

  static String column(ValueType.Natural natural) {
    return "as_" + natural.name().toLowerCase(Locale.ROOT);
  }

  private static Object sample(Kind kind, long key) {
    return switch (kind) {
      case INTEGER -> key;
      case DECIMAL -> "12.50";
      case FLOAT -> 0.1;
      case BOOLEAN -> true;
      case TEXT -> "Ada's \"café\" \\ ❄";
      case BINARY -> "AAH+/w==";
      case DATE -> "2024-02-29";
      case TIME -> "13:14:15.5";
      case TIMESTAMP -> "2024-02-29T13:14:15.123456";
      case INSTANT -> "1969-12-31T23:59:59.5Z";
      case JSON -> "{\"b\":[1,null],\"a\":\"x\"}";
    };
  }

  private static String column(Kind kind) {
    return "a_" + kind.name().toLowerCase(Locale.ROOT);
  }

  private static Map<String, @Nullable Object> copy(Map<String, @Nullable Object> row) {
    return new LinkedHashMap<>(row);
  }
}
