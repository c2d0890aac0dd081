package dev.firn.change;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How far capture has come with one table.
 *
 * @param note why the table is in its phase or needs attention, with the fix where there is one
 * @param schemaVersion 0 for a table that was held before it had a schema
 * @param lastColumnId the highest column id ever given in this lineage
 * @param records how many records capture has ever written for the table, with one for each row of
 *     a chunk. Snowflake must get exactly as many between two checkpoints as their counts differ by
 * @param lastSeqs for each partition of the topic, the {@code seq} of its last record, or 0
 * @param running the snapshot under way
 * @param baseline the last snapshot that ended
 * @param streamed false where the source's log has nothing on the table, and snapshots alone keep
 *     it
 * @param schemaChanges the latest few, oldest first
 * @param staleSince while Kafka is known to lack some of its changes, the source time up to which
 *     it has them all
 * @param lostVersions null if Kafka has had every version of its rows since its first load
 */
public record TableState(
    TableId table,
    String topic,
    CapturePhase phase,
    @Nullable String note,
    long schemaVersion,
    int lastColumnId,
    long records,
    List<Long> lastSeqs,
    @Nullable TableSnapshot running,
    @Nullable TableSnapshot baseline,
    boolean streamed,
    List<SchemaChange> schemaChanges,
    @Nullable Instant staleSince,
    @Nullable LostVersions lostVersions,
    ChunkTally chunks,
    PartialReadProgress partialReads,
    RecentBulkChanges bulkChanges) {
  /**
   * How far capture has come with the reads of only some of a table's columns or rows. Their
   * records are applied like changes: they are no baseline, and remove rows by a {@link
   * BulkChange}.
   *
   * @param endSeq at which the last one ended, or 0
   * @param columnsEndSeq at which every column that needed a read had last been read, or 0
   */
  public record PartialReadProgress(
      @Nullable TableSnapshot running, long endSeq, long columnsEndSeq) {
    public static final PartialReadProgress NONE = new PartialReadProgress(null, 0, 0);
  }

  /**
   * A table's latest {@link BulkChange}s, for its live view.
   *
   * @param forgottenSeq that of the last one which is no longer among them, or 0
   * @param outlines oldest first, with only the first and last of those that repeat each other
   */
  public record RecentBulkChanges(long forgottenSeq, List<BulkChange.Outline> outlines) {
    public static final RecentBulkChanges NONE = new RecentBulkChanges(0, List.of());
    private static final int MAX_OUTLINES = 24;

    public RecentBulkChanges plus(BulkChange.Outline outline) {
      List<BulkChange.Outline> all = new ArrayList<>(outlines);
      outlines.stream()
          .filter(earlier -> earlier.generalized().equals(outline.generalized()))
          .skip(1)
          .forEach(all::remove);
      all.add(outline);
      return new RecentBulkChanges(
          all.size() > MAX_OUTLINES ? all.remove(0).seq() : forgottenSeq, all);
    }

    /** Those after a {@code seq}, generalized; null if some are forgotten. */
    public @Nullable Set<BulkChange.Outline> after(long seq) {
      return forgottenSeq > seq
          ? null
          : outlines.stream()
              .filter(outline -> outline.seq() > seq)
              .map(BulkChange.Outline::generalized)
              .collect(Collectors.toSet());
    }
  }

  public TableState {
    // Release 0.1.0 stored none.
    chunks = requireNonNullElse(chunks, ChunkTally.NONE);
    partialReads = requireNonNullElse(partialReads, PartialReadProgress.NONE);
    bulkChanges = requireNonNullElse(bulkChanges, RecentBulkChanges.NONE);
  }

  /** The {@code seq} of its last {@link BulkChange}, or 0. */
  public long lastBulkSeq() {
    return bulkChanges.outlines.stream().mapToLong(BulkChange.Outline::seq).max().orElse(0);
  }

  /** The {@code seq} at which its last read of any extent ended, or 0. */
  public long lastReadEnd() {
    return Math.max(baseline == null ? 0 : baseline.endSeq(), partialReads.endSeq());
  }

  /** The last {@code seq} that any of its records, schemas or reads has. */
  public long lastSeq() {
    return lastSeqs.stream().reduce(Math.max(schemaVersion, lastReadEnd()), Math::max);
  }

  /** With the records that it had by a later state. */
  public TableState countedAs(TableState later) {
    return new TableState(
        table,
        topic,
        phase,
        note,
        schemaVersion,
        lastColumnId,
        later.records,
        later.lastSeqs,
        running,
        baseline,
        streamed,
        schemaChanges,
        staleSince,
        lostVersions,
        later.chunks,
        partialReads,
        bulkChanges);
  }

  /**
   * As it goes on under another name, without a snapshot under way.
   *
   * @param name the state of that name, whose topic it gets
   */
  public TableState renamedAs(TableState name, long version) {
    List<SchemaChange> changes = new ArrayList<>(schemaChanges);
    changes.add(new SchemaChange(Instant.now(), "renamed from " + table));
    return new TableState(
        name.table,
        name.topic,
        phase,
        note,
        version,
        lastColumnId,
        records,
        name.lastSeqs,
        null,
        baseline,
        streamed,
        changes,
        staleSince,
        lostVersions,
        name.chunks,
        partialReads,
        bulkChanges);
  }
}
