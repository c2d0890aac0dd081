package dev.firn.buffer.live;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a table's live view was last made for.
 *
 * @param view its database, schema and name; empty while there is none
 * @param settings differs whenever the settings call for another view
 * @param watermark the table's then. The view can show only plain changes after it
 * @param records capture's count at the watermark
 * @param showsLanded false if it shows only the table
 * @param tags a digest of the table's when they were last found to bring no policy
 * @param problem why it could not be made, with the fix
 */
public record LiveViewState(
    List<String> view,
    List<String> target,
    String settings,
    long watermark,
    long records,
    boolean showsLanded,
    String tags,
    @Nullable String problem) {

  /** As one that no settings call for, and so is made again. */
  public LiveViewState withdrawn() {
    return new LiveViewState(view, target, "", watermark, records, false, tags, problem);
  }

  public LiveViewState advancedTo(long seq, long count) {
    return new LiveViewState(view, target, settings, seq, count, showsLanded, tags, problem);
  }

  public LiveViewState showingOnlyTheTable() {
    return new LiveViewState(view, target, settings, watermark, records, false, tags, problem);
  }
}
