package dev.firn.source.mysql.snapshot;

import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.Partitioning;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.Optional;

/** Resolves a {@link SourceTable#part}, which is a {@link Partitioning} with one partition. */
final class PartitionSelection {
  private PartitionSelection() {}

  /** Empty for the whole table, to which rows may have moved if the partition has changed since. */
  static Optional<String> name(MySqlSession session, SourceTable table) {
    if (table.part() == null) {
      return Optional.empty();
    }
    Partitioning wanted = SourceStateJson.read(table.part(), Partitioning.class);
    String name = table.id().table();
    return Partitioning.holds(
            wanted, Partitioning.read(session, table.id().schema(), name).get(name))
        ? Optional.of(wanted.partitions().get(0).name())
        : Optional.empty();
  }

  /** What follows FROM. */
  static String from(MySqlSession session, SourceTable table) {
    return MySqlTableName.of(table.id()).sql()
        + name(session, table)
            .map(name -> " PARTITION (" + MySqlTableName.quote(name) + ")")
            .orElse("");
  }
}
