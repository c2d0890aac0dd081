package dev.firn.source.postgres.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.firn.change.RowFilter;
import dev.firn.source.ReadExtent;
import dev.firn.source.RowFilters;
import dev.firn.source.SourceEvent.SnapshotNeeded;
import dev.firn.source.postgres.catalog.PostgresTable.Column;
import dev.firn.source.postgres.catalog.PostgresTable.Leaf;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * What to read of a table whose partitions were attached, detached, dropped, truncated or
 * rewritten, none of which is in the log. Rows that have gone lay within their partition's bound.
 * Where that gives no filter, they at least lay outside the bounds of the partitions that stayed.
 */
final class PartitionChanges {
  private static final String REASON = "a partition was attached, detached, dropped or truncated";
  private static final String NO_FILTER =
      REASON + ", and Snowflake cannot tell its rows by their values";

  private final PostgresTable before;
  private final PostgresTable now;
  private final Map<Long, List<Long>> formerPartitions;
  private final Map<Long, List<Long>> partitions;

  /** Whether rows may have gone from a leaf whose bound was never seen. */
  private final boolean hasUnplacedLoss;

  /** Leaves with rows that the log has not brought. */
  private final Set<Long> filled = new HashSet<>();

  /** Leaves that may have rows which the filter picks. */
  private final Set<Long> covering = new HashSet<>();

  PartitionChanges(PostgresTable before, PostgresTable now) {
    this.before = before;
    this.now = now;
    this.formerPartitions = byParent(before);
    this.partitions = byParent(now);
    this.hasUnplacedLoss =
        before.storage().leaves().keySet().stream()
            .anyMatch(oid -> !before.storage().bounds().containsKey(oid) && mayHaveLeft(oid));
  }

  private static Map<Long, List<Long>> byParent(PostgresTable table) {
    Map<Long, PartitionBound> bounds = table.storage().bounds();
    return bounds.keySet().stream()
        .sorted()
        .collect(groupingBy(oid -> requireNonNull(bounds.get(oid)).parent()));
  }

  List<SnapshotNeeded> reads(LongPredicate isEmpty) {
    RowFilter gone = goneFrom(now.oid());
    Map<Long, Leaf> leaves = now.storage().leaves();
    List<SnapshotNeeded> reads = new ArrayList<>();
    if (!gone.equals(RowFilters.NONE)) {
      if (!filled.isEmpty() && filled.containsAll(leaves.keySet())) {
        return List.of(new SnapshotNeeded(now.id(), REASON, new ReadExtent.Whole()));
      }
      if (!gone.equals(RowFilter.all()) && RowFilters.isShort(gone)) {
        covering.addAll(filled);
        // These are newer than the catalog snapshot, so they may have taken any free place.
        leaves.keySet().stream()
            .filter(oid -> Leaf.ONLY_LOGGED.equals(leaves.get(oid)))
            .forEach(covering::add);
        // An empty default partition would cost a table without a key, or with steps, a whole read.
        String selector =
            covering.stream().allMatch(isEmpty::test) ? null : LeafSelector.of(covering);
        ReadExtent part = new ReadExtent.Part(gone, selector);
        return List.of(new SnapshotNeeded(now.id(), REASON, part));
      }
      reads.add(new SnapshotNeeded(now.id(), NO_FILTER, new ReadExtent.Keys()));
    }
    if (!filled.isEmpty()) {
      ReadExtent part = new ReadExtent.Part(null, LeafSelector.of(filled));
      reads.add(new SnapshotNeeded(now.id(), REASON, part));
    }
    return reads;
  }

  /** Picks, among the rows of the table or of a partition that stayed, all that may have gone. */
  private RowFilter goneFrom(long parent) {
    Leaf leaf = now.storage().leaves().get(parent);
    if (leaf != null) {
      if (requireNonNull(before.storage().leaves().get(parent)).file() == leaf.file()) {
        return RowFilters.NONE;
      }
      filled.add(parent);
      return RowFilter.all();
    }
    List<RowFilter> gone = new ArrayList<>();
    List<RowFilter> accountedFor = new ArrayList<>();
    // Those that may have rows in a former sibling's place, and outside all that is accounted for.
    List<Long> successors = new ArrayList<>();
    List<Long> unaccounted = new ArrayList<>();
    boolean isPlaced = !hasUnplacedLoss;
    for (long partition : partitions.getOrDefault(parent, List.of())) {
      PartitionBound bound = requireNonNull(now.storage().bounds().get(partition));
      if (!hasStayed(partition)) {
        leavesOf(partition).stream().filter(this::hasBroughtRows).forEach(filled::add);
        successors.add(partition);
        continue;
      }
      RowFilter inside = goneFrom(partition);
      Optional<RowFilter> own = filterOf(bound);
      if (own.isPresent()) {
        gone.add(RowFilters.allOf(List.of(own.get(), inside)));
        accountedFor.add(own.get());
      } else {
        isPlaced &= inside.equals(RowFilters.NONE);
        (bound.takesTheRest() ? successors : unaccounted).add(partition);
      }
    }
    for (long partition : formerPartitions.getOrDefault(parent, List.of())) {
      if (!hasStayed(partition)) {
        Optional<RowFilter> own =
            filterOf(requireNonNull(before.storage().bounds().get(partition)));
        own.ifPresent(gone::add);
        isPlaced &= own.isPresent();
        cover(successors);
      }
    }
    if (!isPlaced) {
      gone.add(RowFilters.not(RowFilters.anyOf(accountedFor)));
      cover(successors);
      cover(unaccounted);
    }
    return RowFilters.anyOf(gone);
  }

  /** Empties the list, so that asking again costs nothing. */
  private void cover(List<Long> some) {
    some.forEach(partition -> covering.addAll(leavesOf(partition)));
    some.clear();
  }

  /** Whether it has been attached all the time. Release 0.1.0 stored that only of leaves. */
  private boolean hasStayed(long partition) {
    PartitionBound was = before.storage().bounds().get(partition);
    PartitionBound is = now.storage().bounds().get(partition);
    if (was != null || is == null) {
      return was != null && is != null && was.attached() == is.attached();
    }
    Leaf leaf = before.storage().leaves().get(partition);
    return leaf != null
        ? leaf.attached() == is.attached()
        : partitions.getOrDefault(partition, List.of()).stream().anyMatch(this::hasStayed);
  }

  private boolean mayHaveLeft(long oid) {
    Leaf leaf = now.storage().leaves().get(oid);
    if (leaf == null) {
      return true;
    }
    return !leaf.equals(Leaf.ONLY_LOGGED) && !hasStayed(oid) && hasBroughtRows(oid);
  }

  /** A table's first file is named by its oid, so another one has come from a truncation. */
  private boolean hasBroughtRows(long oid) {
    Leaf was = before.storage().leaves().get(oid);
    Leaf is = requireNonNull(now.storage().leaves().get(oid));
    return !is.cameEmpty() || (was != null && (!was.equals(Leaf.ONLY_LOGGED) || is.file() != oid));
  }

  private List<Long> leavesOf(long partition) {
    return now.storage().leaves().containsKey(partition)
        ? List.of(partition)
        : partitions.getOrDefault(partition, List.of()).stream()
            .flatMap(below -> leavesOf(below).stream())
            .toList();
  }

  /** A column may be altered once no partition has it in its key. */
  private Optional<RowFilter> filterOf(PartitionBound bound) {
    List<Column> key = new ArrayList<>();
    for (int number : bound.key()) {
      Optional<Long> type = column(before, number).map(Column::typeOid);
      column(now, number).filter(is -> type.equals(Optional.of(is.typeOid()))).ifPresent(key::add);
    }
    return key.size() < bound.key().size() ? Optional.empty() : BoundFilter.of(key, bound.values());
  }

  private static Optional<Column> column(PostgresTable table, int number) {
    return table.columns().stream().filter(column -> column.number() == number).findFirst();
  }
}
