package dev.firn.buffer.control;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How much log the source keeps, as last measured.
 *
 * @param bytes PostgreSQL: the WAL that Firn's slot holds back. MySQL: all binlogs
 * @param bytesLeft how much more WAL the slot may hold back, where the server has a limit
 * @param keptSeconds how long MySQL keeps a binlog, where it has a limit
 */
public record SourceLogSize(
    Instant at, String kind, long bytes, @Nullable Long bytesLeft, @Nullable Long keptSeconds) {

  public static final String KEY = "log";
}
