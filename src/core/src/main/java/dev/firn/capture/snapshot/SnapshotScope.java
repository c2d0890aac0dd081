package dev.firn.capture.snapshot;

import dev.firn.capture.state.KeyValues;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What of a table to read. */
sealed interface SnapshotScope {
  /** Range by range, each under a new database snapshot, so that it can go on after a restart. */
  record Ranges(@Nullable String cursor) implements SnapshotScope {}

  /** All rows as of one moment. */
  record AtOnce() implements SnapshotScope {}

  /** Only some rows. */
  record Rows(String request, List<KeyValues> keys) implements SnapshotScope {}
}
