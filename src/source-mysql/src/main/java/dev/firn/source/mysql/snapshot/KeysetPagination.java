package dev.firn.source.mysql.snapshot;

import dev.firn.change.Digests;
import dev.firn.source.SourceStateJson;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The order of a table's key, as its index has it, and cursors into that order. */
final class KeysetPagination {

  /** A cursor holds only for a key that still sorts as it did. */
  private record Cursor(String order, List<String> places) {}

  private final List<KeysetColumn> parts;
  private final SnapshotProjection projection;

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

  /** Selects the rows after the cursor, each followed by the exact values of its key. */
  String range(@Nullable String cursor, int limit) {
    return projection.select(parts.stream().map(KeysetColumn::cursorExpression).toList())
        + (cursor == null ? "" : " WHERE " + after(cursor))
        + parts.stream()
            .map(KeysetColumn::order)
            .collect(Collectors.joining(", ", " ORDER BY ", " LIMIT " + limit));
  }

  /** Spelt out, because MySQL scans the whole index for {@code (a, b) > (1, 2)}. */
  private String after(String text) {
    Cursor cursor = SourceStateJson.read(text, Cursor.class);
    if (!cursor.order().equals(fingerprint())) {
      throw projection.changed();
    }
    StringJoiner any = new StringJoiner(" OR ");
    StringBuilder equal = new StringBuilder();
    for (int i = 0; i < parts.size(); i++) {
      any.add(equal + parts.get(i).after(cursor.places().get(i)));
      equal.append(parts.get(i).at(cursor.places().get(i))).append(" AND ");
    }
    return any.toString();
  }

  /** The cursor for the rows after the current one of a {@link #range}. */
  String cursorAt(ResultSet row) throws SQLException {
    List<String> places = new ArrayList<>();
    for (int i = 1; i <= parts.size(); i++) {
      places.add(new String(row.getBytes(projection.width() + i), StandardCharsets.US_ASCII));
    }
    return SourceStateJson.write(new Cursor(fingerprint(), places));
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

  private String fingerprint() {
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
