package dev.firn.standin.engine;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.ObjectKind;
import java.util.List;

/**
 * Each stream has a table of its own. A row that is inserted into the stream's source is copied
 * there in the same commit, and leaves when a transaction that has consumed it commits.
 */
public final class TableStreams {
  private TableStreams() {}

  public static List<CatalogObject> on(Catalog catalog, CatalogObject table) {
    return catalog.all(ObjectKind.STREAM).stream()
        .filter(stream -> stream.property("ON").equals(String.valueOf(table.id())))
        .toList();
  }

  /** The stream with the columns that its source has now. */
  public static CatalogObject following(CatalogObject stream, CatalogObject table) {
    return stream.withColumns(
        table.columns().stream()
            .map(column -> CatalogColumn.of(column.id(), column.name(), column.type()))
            .toList());
  }

  /**
   * Copies inserted rows to the streams of their table.
   *
   * @param rows what can follow FROM, with no more rows than {@code count}
   */
  public static void record(
      AccountStore store, DuckDbConnection duckDb, CatalogObject table, String rows, long count) {
    for (CatalogObject stream : on(store.catalog(), table)) {
      duckDb.execute(copy(stream, store.reserveRowIds(duckDb, stream, count), rows));
    }
  }

  public static String copy(CatalogObject stream, long firstId, String rows) {
    return "INSERT INTO %s BY NAME SELECT %s - 1 + row_number() OVER () AS id, %s FROM %s"
        .formatted(stream.storedAs(), firstId, stream.storedColumns(), rows);
  }
}
