package dev.firn.warehouse.merge;

/**
 * The changes that one MERGE takes: those of a range that lie between two {@link BulkRecord}s.
 *
 * @param truncated whether a truncation follows, at {@code through}
 * @param withSnapshot whether it begins where a snapshot of a table without a key does, and so
 *     takes all of that snapshot's rows
 * @param fromZero whether none of the table's rows count as copies that the source still has
 * @param readSince the start of the snapshot with which the range begins, or 0. Older rows are yet
 *     to be swept, and count as no copies
 */
record MergeSlice(
    ChangeLogRange range,
    long after,
    long through,
    boolean truncated,
    boolean withSnapshot,
    boolean fromZero,
    long readSince) {}
