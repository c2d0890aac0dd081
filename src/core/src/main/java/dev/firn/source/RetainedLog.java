package dev.firn.source;

import org.jspecify.annotations.Nullable;

/**
 * How much log a server keeps.
 *
 * @param kind {@code WAL} or {@code binlog}
 * @param bytesLeft until the server gives the slot up, where it has such a limit
 * @param keptSeconds after which the server deletes a log, read or not, where it does
 */
public record RetainedLog(
    String kind, long bytes, @Nullable Long bytesLeft, @Nullable Long keptSeconds) {}
