package dev.firn.buffer.live;

import java.time.Instant;
import java.util.List;

/**
 * The checkpoint that Snowflake has committed for a source's live views.
 *
 * @param behind the keys of the live tables whose views do not stand at it
 * @param awaitsRound whether a later change is one that only a round can apply
 */
public record LiveCheckpoint(
    long seq, Instant sourceTime, List<String> behind, boolean awaitsRound) {
  public static final String KEY = "checkpoint";

  /** Whether the view of the table with this key stands at it. */
  public boolean shows(String table, LiveViewState view) {
    return view.showsLanded() && !behind.contains(table);
  }
}
