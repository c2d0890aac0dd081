package dev.firn.capture.snapshot;

import dev.firn.capture.state.KeyValues;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What of a table to read. */
sealed interface SnapshotScope {
  /** Range by range, each under a new database snapshot, so that it can go on after a restart. */
  sealed interface ByRanges extends SnapshotScope {
    @Nullable String cursor();
  }

  /** The whole table. */
  record Ranges(@Override @Nullable String cursor) implements ByRanges {}

  /** The partial read that began at this {@code seq}. */
  record Partial(@Override @Nullable String cursor, long startSeq) implements ByRanges {}

  /** All rows as of one moment. */
  record AtOnce() implements SnapshotScope {}

  /** Only some rows. */
  record Rows(String request, List<KeyValues> keys) implements SnapshotScope {}
}
