package dev.firn.sandbox.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.ObjectKind;
import java.util.List;
import java.util.Optional;

/**
 * Each stream has a table of its own. A row that is inserted into the stream's source is copied
 * there in the same commit, and leaves when a transaction that has consumed it commits.
 */
final class Streams {
  private Streams() {}

  static List<Entry> on(Catalog catalog, Entry table) {
    return catalog.all(ObjectKind.STREAM).stream()
        .filter(stream -> stream.property("ON").equals(String.valueOf(table.id())))
        .toList();
  }

  static Optional<Entry> source(Catalog catalog, Entry stream) {
    return catalog.find(Long.parseLong(stream.property("ON")));
  }

  /** The stream with the columns that its source has now. */
  static Entry following(Entry stream, Entry table) {
    return stream.withColumns(
        table.columns().stream()
            .map(column -> Column.of(column.id(), column.name(), column.type()))
            .toList());
  }

  /**
   * @param rows what can follow FROM, with no more rows than {@code count}
   */
  static void record(Store store, Link link, Entry table, String rows, long count) {
    for (Entry stream : on(store.catalog(), table)) {
      link.execute(copy(stream, store.reserveRowIds(link, stream, count), rows));
    }
  }

  static String copy(Entry stream, long firstId, String rows) {
    return "INSERT INTO %s BY NAME SELECT %s - 1 + row_number() OVER () AS id, %s FROM %s"
        .formatted(
            stream.storedAs(),
            firstId,
            stream.columns().stream().map(Column::storedAs).collect(joining(", ")),
            rows);
  }
}
