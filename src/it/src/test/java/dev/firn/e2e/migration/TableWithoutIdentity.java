package dev.firn.e2e.migration;

import dev.firn.e2e.migration.MigratingTable.Migration;
import dev.firn.testing.Database;
import java.util.Random;

/** A PostgreSQL table whose updates and deletes the log cannot carry. */
final class TableWithoutIdentity extends MigratingTable {
  TableWithoutIdentity(Database source, Random random, String group) {
    super(source, random, group, "audit");
  }

  @Override
  String create() {
    return "CREATE TABLE %s (id int, mark int); %s".formatted(name, fill());
  }

  @Override
  String write() {
    return "INSERT INTO %s VALUES (%d, 0)".formatted(name, IDS + nextMark());
  }

  @Override
  Migration migrate() {
    // Only a read can show a waiting `verify` that there was no update, since the statistics lag.
    return random.nextInt(3) == 0
        ? new Migration(
            "delete without identity",
            false,
            "DELETE FROM %s WHERE id >= %d".formatted(name, anyId()))
        : new Migration("insert without identity", false, write());
  }
}
