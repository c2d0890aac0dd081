package dev.firn.source.postgres.catalog;

import dev.firn.source.SourceEvent;
import dev.firn.source.postgres.catalog.PostgresTable.Leaf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What has happened to a table between two of its definitions. */
public record PostgresTableDiff(PostgresTable before, PostgresTable now) {

  /** For each column that was there before, its name then. */
  public Map<String, String> formerNames() {
    Map<String, String> names = new HashMap<>();
    now.columns()
        .forEach(column -> former(column).ifPresent(was -> names.put(column.name(), was.name())));
    if (before.hasTableOid() && now.hasTableOid()) {
      names.put(PostgresTable.TABLE_OID.name(), PostgresTable.TABLE_OID.name());
    }
    return names;
  }

  /** Why none of its rows can be trusted, whatever became of each column; null if they can. */
  public @Nullable String readReason() {
    if (before.oid() != now.oid()) {
      return "another table has taken its name";
    } else if (!before.storage().membership().equals(now.storage().membership())) {
      return "its place in the publication has changed";
    } else if (before.hasTableOid() != now.hasTableOid()) {
      return "it has got its first child table, or lost its last";
    } else if (before.feed() != now.feed() && now.key().isEmpty()) {
      return "its replica identity has changed";
    }
    return now.columns().stream()
        .filter(column -> former(column).filter(was -> was.number() == 0).isPresent())
        .findFirst()
        .map(column -> "the column " + column.name() + " was known only from the log")
        .orElse(null);
  }

  /** Whether it has taken another column's name, or another has taken its own. */
  public boolean hasSharedAName(PostgresTable.Column column) {
    Optional<PostgresTable.Column> former = former(column);
    Optional<PostgresTable.Column> namesake = before.column(column.name());
    return !namesake.equals(former)
        && (namesake.isPresent() || former.flatMap(was -> now.column(was.name())).isPresent());
  }

  /**
   * Why any row may have changed without a word in the log; null if only {@link #leafReads} can.
   */
  public @Nullable String snapshotReason() {
    // The server refuses SET UNLOGGED only for a table that a publication names.
    if (!now.partitioned()
        && hasNewFiles()
        && Stream.concat(
                Stream.of(now.storage().membership()),
                now.storage().children().values().stream().map(PostgresTable.Child::membership))
            .anyMatch(PublicationMembers::isUnlisted)) {
      return "it was rewritten or truncated, and may have been unlogged meanwhile";
    }
    return null;
  }

  /**
   * For partitions and children that have come, gone or changed.
   *
   * @param isEmpty asks the server about a leaf, and so after the stream's place in the log
   */
  public List<SourceEvent.SnapshotNeeded> leafReads(LongPredicate isEmpty) {
    return now.partitioned()
        ? new PartitionChanges(before, now).reads(isEmpty)
        : new ChildChanges(before, now).reads();
  }

  public boolean hasNewFiles() {
    return now.storage().leaves().entrySet().stream()
        .anyMatch(
            leaf -> {
              Leaf was = before.storage().leaves().get(leaf.getKey());
              return was != null && isKnown(was) && was.file() != leaf.getValue().file();
            });
  }

  /** Not one that only the log has mentioned. */
  private static boolean isKnown(Leaf leaf) {
    return !leaf.equals(Leaf.ONLY_LOGGED);
  }

  /** By attnum; by name where the table was replaced or an attnum is unknown. */
  public Optional<PostgresTable.Column> former(PostgresTable.Column column) {
    Optional<PostgresTable.Column> namesake = before.column(column.name());
    if (before.oid() != now.oid()) {
      return namesake;
    }
    return before.columns().stream()
        .filter(was -> was.number() != 0 && was.number() == column.number())
        .findFirst()
        .or(() -> namesake.filter(was -> was.number() == 0));
  }
}
