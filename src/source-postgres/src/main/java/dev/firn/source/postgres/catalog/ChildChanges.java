package dev.firn.source.postgres.catalog;

import static java.util.Objects.requireNonNull;

import dev.firn.source.ReadExtent;
import dev.firn.source.RowFilters;
import dev.firn.source.SourceEvent.SnapshotNeeded;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What to read of a table whose inheritance children have come or gone. */
record ChildChanges(PostgresTable before, PostgresTable now) {
  private static final String REASON = "a child table was added, removed or published anew";

  List<SnapshotNeeded> reads() {
    List<Long> changed =
        Stream.of(before, now)
            .flatMap(table -> table.storage().children().keySet().stream())
            .distinct()
            .filter(oid -> !Objects.equals(since(before, oid), since(now, oid)))
            .sorted()
            .toList();
    if (changed.isEmpty()) {
      return List.of();
    }
    ReadExtent extent =
        now.hasTableOid()
            ? new ReadExtent.Part(
                RowFilters.anyOf(changed.stream().map(PostgresTable::rowsOf).toList()),
                LeafSelector.of(
                    changed.stream().filter(now.storage().children()::containsKey).toList()))
            : new ReadExtent.Whole();
    return List.of(new SnapshotNeeded(now.id(), REASON, extent));
  }

  /** Since when it has been a child and been published; null if it is none. */
  private static @Nullable String since(PostgresTable table, long oid) {
    PostgresTable.Child child = table.storage().children().get(oid);
    return child == null
        ? null
        : requireNonNull(table.storage().leaves().get(oid)).attached() + " " + child.membership();
  }
}
