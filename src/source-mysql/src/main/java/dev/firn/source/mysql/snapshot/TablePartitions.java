package dev.firn.source.mysql.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;

/** Divides a table that has no key by its partitions, the only pieces that SQL can name. */
final class TablePartitions {

  private static final String PARTITIONS =
      """
      SELECT COALESCE(SUBPARTITION_NAME, PARTITION_NAME), %s FROM information_schema.PARTITIONS
      WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND PARTITION_NAME IS NOT NULL AND PARTITION_METHOD <> 'SYSTEM_TIME'
      ORDER BY PARTITION_ORDINAL_POSITION, SUBPARTITION_ORDINAL_POSITION""";

  private record Partition(String name, long rows) {}

  private final MySqlReadSession session;
  private final SourceTable table;
  private final int mostParts;
  private final List<Partition> partitions;

  TablePartitions(MySqlReadSession session, SourceTable table, int mostParts) {
    this.mostParts = mostParts;
    this.session = session;
    this.table = table;
    this.partitions = mostParts == 1 ? List.of() : list("TABLE_ROWS");
  }

  private List<Partition> list(String rows) {
    return session.query(
        PARTITIONS.formatted(rows),
        row -> new Partition(row.getString(1), row.getLong(2)),
        table.id().schema(),
        table.id().table());
  }

  int worthwhileParts(int leastBytes) {
    int possible = Math.min(mostParts, partitions.size());
    long rows = partitions.stream().mapToLong(Partition::rows).sum();
    return possible < 2
        ? 1
        : LockWaiterWatch.retrying(
            () -> PartSizes.worthwhile(session, table, rows, possible, leastBytes));
  }

  /** What follows the table's name in each part's query. */
  List<String> clauses(int parts) {
    if (parts == 1) {
      return List.of("");
    }
    return PartSizes.group(partitions, Partition::rows, parts).stream()
        .map(
            group ->
                group.stream()
                    .map(partition -> MySqlTableName.quote(partition.name()))
                    .collect(joining(", ", " PARTITION (", ")")))
        .toList();
  }

  /** Asks for no sizes, which take long where there are many partitions. */
  void requireUnchanged() {
    if (!partitions.isEmpty() && !names(list("0")).equals(names(partitions))) {
      throw SnapshotProjection.changed(MySqlTableName.of(table.id()));
    }
  }

  private static List<String> names(List<Partition> partitions) {
    return partitions.stream().map(Partition::name).toList();
  }
}
