package dev.firn.source.mysql.snapshot;

import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.Partitioning;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;

/** Resolves a {@link SourceTable#part}, which is a {@link Partitioning} with one partition. */
final class PartitionSelection {
  private PartitionSelection() {}

  /** The partitions that its rows can be in by now; none for the whole table. */
  static List<String> names(MySqlSession session, SourceTable table) {
    if (table.part() == null) {
      return List.of();
    }
    Partitioning wanted = SourceStateJson.read(table.part(), Partitioning.class);
    String name = table.id().table();
    Partitioning live = Partitioning.read(session, table.id().schema(), name).get(name);
    if (live == null) {
      return List.of();
    }
    List<String> names = (Partitioning.holds(wanted, live) ? wanted : live).overlapping(wanted);
    // Where its rows have gone, any one partition costs less than all.
    return names.isEmpty() ? List.of(live.partitions().get(0).name()) : names;
  }

  /** What follows FROM. */
  static String from(MySqlSession session, SourceTable table) {
    List<String> names = names(session, table).stream().map(MySqlTableName::quote).toList();
    return MySqlTableName.of(table.id()).sql()
        + (names.isEmpty() ? "" : " PARTITION (" + String.join(", ", names) + ")");
  }
}
