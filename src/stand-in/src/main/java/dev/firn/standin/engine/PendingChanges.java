package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.StreamRewrite;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.translate.DuckDbSql;
import java.util.ArrayList;
import java.util.List;

/**
 * What a transaction has done to one table. Rows are only ever added to its parts, so a row's place
 * can serve as its id, which is negative.
 */
final class PendingChanges {
  /** A smaller change joins an earlier part, so that many statements make no long union. */
  private static final long ROWS_OF_A_PART = 2_048;

  private static final long IDS_OF_A_PART = 1L << 40;

  private final DuckDbConnection duckDb;
  private final CatalogObject table;
  private final List<StagedChange> parts = new ArrayList<>();

  /** Whether a part may replace a row of an earlier one. */
  private boolean replacesOwn;

  private long deletedInBulk;

  PendingChanges(DuckDbConnection duckDb, CatalogObject table) {
    this.duckDb = duckDb;
    this.table = table;
  }

  void add(StagedChange change) {
    replacesOwn |= change.replaces() && parts.stream().anyMatch(StagedChange::hasValues);
    for (int i = parts.size() - 1; i >= 0 && change.rows() < ROWS_OF_A_PART; i--) {
      if (parts.get(i).hasValues() == change.hasValues()) {
        parts.set(i, parts.get(i).absorb(duckDb, change));
        return;
      }
    }
    parts.add(change);
  }

  /** The table as the transaction sees it. */
  String rows() {
    List<String> selects = new ArrayList<>();
    selects.add(
        "SELECT id, %s FROM %s%s"
            .formatted(
                table.storedColumns(),
                table.storedAs(),
                replaces() ? " ANTI JOIN (" + replaced() + ") ON id = replaced" : ""));
    parts.stream()
        .filter(StagedChange::hasValues)
        .forEach(part -> selects.add(surviving(part, ownId(part))));
    return "(" + DuckDbSql.chain("UNION ALL", selects) + ")";
  }

  /** An update is a delete and an insert, which DuckDB does far faster. */
  void write(AccountStore store, ObjectMetadata metadata) {
    long rows = parts.stream().mapToLong(StagedChange::rows).sum();
    long nextId = store.reserveRowIds(duckDb, table, rows);
    if (replaces()) {
      deleteReplaced();
      StreamRewrite rewrite = new StreamRewrite(System.currentTimeMillis());
      String key = String.valueOf(nextId);
      TableStreams.on(store.catalog(), table).stream()
          .filter(stream -> !stream.flag("APPEND_ONLY"))
          .forEach(stream -> metadata.put(stream, StreamRewrite.TOPIC, key, rewrite));
    }
    List<String> selects = new ArrayList<>();
    for (StagedChange part : parts) {
      if (part.hasValues()) {
        String inserted = part.name() + " WHERE action = " + StagedChange.INSERT;
        TableStreams.record(store, duckDb, table, inserted, part.rows());
        selects.add(surviving(part, nextId + " + rowid"));
        nextId += part.rows();
      }
    }
    if (!selects.isEmpty()) {
      duckDb.execute(
          "INSERT INTO %s BY NAME FROM (%s)"
              .formatted(table.storedAs(), DuckDbSql.chain("UNION ALL", selects)));
    }
  }

  /** How many neighbouring rows {@link #write} has deleted. */
  long deletedInBulk() {
    return deletedInBulk;
  }

  void drop() {
    parts.forEach(part -> part.drop(duckDb));
  }

  /** Ids without a gap, as those of a load are, need no join. */
  private void deleteReplaced() {
    List<Long> ids =
        duckDb.numbers(
            "SELECT min(replaced), max(replaced) FROM (%s) WHERE replaced > 0"
                .formatted(replaced()));
    long count =
        parts.stream()
            .mapToLong(part -> part.count(Action.UPDATE) + part.count(Action.DELETE))
            .sum();
    boolean gapless = !replacesOwn && ids.get(1) - ids.get(0) + 1 == count;
    deletedInBulk = gapless ? count : 0;
    duckDb.execute(
        "DELETE FROM %s WHERE id BETWEEN %s AND %s%s"
            .formatted(
                table.storedAs(),
                ids.get(0),
                ids.get(1),
                gapless ? "" : " AND id IN (" + replaced() + ")"));
  }

  private boolean replaces() {
    return parts.stream().anyMatch(StagedChange::replaces);
  }

  private String replaced() {
    return parts.stream()
        .filter(StagedChange::replaces)
        .map(
            part ->
                "SELECT replaced FROM %s WHERE action <> %s"
                    .formatted(part.name(), StagedChange.INSERT))
        .collect(joining(" UNION ALL "));
  }

  private String ownId(StagedChange part) {
    return (-1 - parts.indexOf(part) * IDS_OF_A_PART) + " - rowid";
  }

  private String surviving(StagedChange part, String id) {
    String stays =
        replacesOwn
            ? " AND %s NOT IN (FROM (%s) WHERE replaced < 0)".formatted(ownId(part), replaced())
            : "";
    return "SELECT %s AS id, %s FROM %s WHERE action <> %s%s"
        .formatted(id, table.storedColumns(), part.name(), StagedChange.DELETE, stays);
  }
}
