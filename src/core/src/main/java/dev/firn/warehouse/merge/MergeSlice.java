package dev.firn.warehouse.merge;

/**
 * The changes that one MERGE takes: those of a range that lie between two truncations.
 *
 * @param truncated whether a truncation follows, at {@code through}
 * @param withSnapshot whether it begins where a snapshot of a table without a key does, and so
 *     takes all of that snapshot's rows
 * @param fromZero whether none of the table's rows count as copies that the source still has
 */
record MergeSlice(
    ChangeLogRange range,
    long after,
    long through,
    boolean truncated,
    boolean withSnapshot,
    boolean fromZero) {}
