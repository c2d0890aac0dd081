package dev.firn.source.mysql.snapshot;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.Digests;
import dev.firn.source.SourceStateJson;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The order of a table's key, as its index has it, and cursors into that order. */
final class KeysetPagination {

  /**
   * The rows between two keys, each given by the exact values of its first so many columns. No
   * values leave that end open.
   */
  record KeyRange(List<String> after, List<String> through) {
    static final KeyRange ALL = new KeyRange(List.of(), List.of());
  }

  /** It holds only for a key that still sorts as it did. */
  private record Cursor(
      String order,
      List<String> places,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<String> through) {}

  private final List<KeysetColumn> parts;
  private final SnapshotProjection projection;
  private final String fingerprint;

  /** What a range selects besides the columns, and where each part's exact value then is. */
  private final List<String> extras = new ArrayList<>();

  private final List<Integer> exactIndexes = new ArrayList<>();

  KeysetPagination(MySqlSession session, List<String> key, SnapshotProjection projection) {
    MySqlTableName table = projection.table;
    Map<String, String> collations = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (key.stream().anyMatch(name -> !projection.column(name).charset().isEmpty())) {
      session.query(
          "SELECT COLUMN_NAME, COLLATION_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLLATION_NAME IS NOT NULL",
          row -> collations.put(row.getString(1), row.getString(2)),
          table.database(),
          table.table());
    }
    Set<String> descending = key.size() == 1 ? Set.of() : descending(session, table, key);
    this.projection = projection;
    this.parts =
        key.stream()
            .map(
                name ->
                    new KeysetColumn(
                        projection.column(name),
                        collations.getOrDefault(name, ""),
                        descending.contains(name)))
            .toList();
    this.fingerprint = fingerprint(parts);
    for (KeysetColumn part : parts) {
      int index = part.isExactAsRead() ? projection.indexOf(part.column()) : -1;
      if (index < 0) {
        index = projection.width() + extras.size();
        extras.add(part.cursorExpression());
      }
      exactIndexes.add(index);
    }
  }

  /** An index cannot serve an order that turns only some of its parts around. */
  private static Set<String> descending(
      MySqlSession session, MySqlTableName table, List<String> key) {
    Map<String, Map<String, Boolean>> indexes = new TreeMap<>();
    session.query(
        "SELECT INDEX_NAME, COLUMN_NAME, COLLATION = 'D' FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND NON_UNIQUE = 0 ORDER BY SEQ_IN_INDEX",
        row ->
            indexes
                .computeIfAbsent(row.getString(1), first -> new LinkedHashMap<>())
                .put(Objects.toString(row.getString(2)), row.getBoolean(3)),
        table.database(),
        table.table());
    return indexes.values().stream()
        .filter(index -> List.copyOf(index.keySet()).equals(key))
        .limit(1)
        .flatMap(index -> key.stream().filter(name -> index.getOrDefault(name, false)))
        .collect(Collectors.toSet());
  }

  List<KeysetColumn> parts() {
    return parts;
  }

  /** Selects a range's first rows, for {@link #keyOf} too. */
  String select(KeyRange range, int limit) {
    return projection.select(extras) + where(range) + orderBy(parts) + " LIMIT " + limit;
  }

  /** The exact values of a row's key. */
  List<String> keyOf(TextRow row) {
    return IntStream.range(0, parts.size())
        .mapToObj(i -> parts.get(i).exact(row, exactIndexes.get(i)))
        .toList();
  }

  static String orderBy(List<KeysetColumn> order) {
    return order.stream()
        .map(KeysetColumn::order)
        .collect(Collectors.joining(", ", " ORDER BY ", ""));
  }

  List<KeysetColumn> reversed() {
    return parts.stream().map(KeysetColumn::reversed).toList();
  }

  String where(KeyRange range) {
    StringJoiner all = new StringJoiner(") AND (", " WHERE (", ")").setEmptyValue("");
    if (!range.after().isEmpty()) {
      all.add(after(parts, range.after(), false));
    }
    if (!range.through().isEmpty()) {
      all.add(after(reversed(), range.through(), true));
    }
    return all.toString();
  }

  /** Spelt out, because MySQL scans the whole index for {@code (a, b) > (1, 2)}. */
  private static String after(List<KeysetColumn> order, List<String> key, boolean orAt) {
    StringJoiner any = new StringJoiner(" OR ");
    StringBuilder equal = new StringBuilder();
    for (int i = 0; i < key.size(); i++) {
      any.add(equal + order.get(i).after(key.get(i)));
      equal.append(order.get(i).at(key.get(i))).append(" AND ");
    }
    return orAt ? any + " OR " + equal + "TRUE" : any.toString();
  }

  String cursor(KeyRange range) {
    return SourceStateJson.write(new Cursor(fingerprint, range.after(), range.through()));
  }

  KeyRange range(@Nullable String text) {
    if (text == null) {
      return KeyRange.ALL;
    }
    Cursor cursor = SourceStateJson.read(text, Cursor.class);
    if (!cursor.order().equals(fingerprint)) {
      throw projection.changed();
    }
    return new KeyRange(cursor.places(), Objects.requireNonNullElse(cursor.through(), List.of()));
  }

  /** Selects at least the rows with these keys. */
  String lookup(List<Map<String, @Nullable Object>> keys) {
    StringJoiner any = new StringJoiner(" OR ");
    for (Map<String, @Nullable Object> key : keys) {
      any.add(
          parts.stream()
              .map(part -> part.matches(key.get(part.column().name())))
              .collect(Collectors.joining(" AND ")));
    }
    return projection.select(List.of()) + " WHERE " + any;
  }

  private static String fingerprint(List<KeysetColumn> parts) {
    return Digests.hex(
            parts.stream()
                .map(
                    part ->
                        part.column().describe().sourceType()
                            + part.collation()
                            + part.descending())
                .collect(Collectors.joining()))
        .substring(0, 8);
  }
}
