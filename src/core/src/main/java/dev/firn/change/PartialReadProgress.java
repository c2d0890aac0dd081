package dev.firn.change;

import org.jspecify.annotations.Nullable;

/**
 * How far capture has come with the reads of only some of a table's columns or rows. Their records
 * are applied like changes: they are no baseline, and remove rows by a {@link BulkChange}.
 *
 * @param endSeq at which the last one ended, or 0
 * @param columnsEndSeq at which every column that needed a read had last been read, or 0
 */
public record PartialReadProgress(
    @Nullable TableSnapshot running, long endSeq, long columnsEndSeq) {
  public static final PartialReadProgress NONE = new PartialReadProgress(null, 0, 0);
}
