package dev.firn.source.postgres.catalog;

import dev.firn.source.SourceEvent;
import dev.firn.source.postgres.catalog.PostgresTable.Leaf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What has happened to a table between two of its definitions. */
public record PostgresTableDiff(PostgresTable before, PostgresTable now) {

  /** Text and varchar. Any other change of type may print the same bytes differently. */
  private static final Set<Long> PLAIN_TEXT = Set.of(25L, 1043L);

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

  /** Whether its rows may differ from what the log has said, so that none can be trusted. */
  public boolean isRewritten() {
    // TRUNCATE and VACUUM FULL make new files too, but alter no column.
    Set<Map.Entry<Integer, Long>> versions = before.storage().columnVersions().entrySet();
    boolean altered = !versions.containsAll(now.storage().columnVersions().entrySet());
    return before.oid() != now.oid()
        || !before.storage().membership().equals(now.storage().membership())
        || (altered && hasNewFiles())
        || before.hasTableOid() != now.hasTableOid()
        || (before.feed() != now.feed() && now.key().isEmpty())
        || now.columns().stream().anyMatch(this::hasOtherValues);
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
    return now.columns().stream().anyMatch(this::mayHaveOtherExpression)
        ? "a generated column was altered"
        : null;
  }

  /** For partitions and children that have come, gone or changed. */
  public List<SourceEvent.SnapshotNeeded> leafReads() {
    return now.partitioned()
        ? new PartitionChanges(before, now).reads()
        : new ChildChanges(before, now).reads();
  }

  /** A virtual column gets one without a rewrite. */
  private boolean mayHaveOtherExpression(PostgresTable.Column column) {
    Long was = before.storage().columnVersions().get(column.number());
    return column.generated()
        && was != null
        && !was.equals(now.storage().columnVersions().get(column.number()));
  }

  private boolean hasNewFiles() {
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

  private boolean hasOtherValues(PostgresTable.Column column) {
    Optional<PostgresTable.Column> former = former(column);
    // Reads go by name, so one that began before a name moved may have got the wrong column.
    Optional<PostgresTable.Column> namesake = before.column(column.name());
    if (namesake.isPresent() && !namesake.equals(former)) {
      return true;
    }
    if (former.isEmpty()) {
      return column.filled() || column.generated() || wasInAChild(column);
    }
    PostgresTable.Column was = former.get();
    return was.number() == 0
        || !column.type().readsAs(was.type())
        || (was.typeOid() != column.typeOid()
            && !PLAIN_TEXT.containsAll(List.of(was.typeOid(), column.typeOid())));
  }

  private boolean wasInAChild(PostgresTable.Column added) {
    return before.storage().children().values().stream()
        .anyMatch(child -> child.ownColumns().contains(added.name()));
  }

  /** By attnum; by name where the table was replaced or an attnum is unknown. */
  private Optional<PostgresTable.Column> former(PostgresTable.Column column) {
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
