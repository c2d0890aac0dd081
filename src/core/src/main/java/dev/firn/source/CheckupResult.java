package dev.firn.source;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What looking at a database has found, without changing anything.
 *
 * @param tables the selected ones; none if the server could not be asked
 * @param clockAhead how far the server's clock is ahead of this machine's
 */
public record CheckupResult(
    List<CheckupFinding> findings, List<SizedTable> tables, Duration clockAhead) {

  /** A table with the server's estimates. It has no count of rows before it was analysed. */
  public record SizedTable(
      SourceTable definition, @Nullable Long rows, long bytes, boolean ofExtension) {
    public SizedTable(SourceTable definition, @Nullable Long rows, long bytes) {
      this(definition, rows, bytes, false);
    }
  }
}
