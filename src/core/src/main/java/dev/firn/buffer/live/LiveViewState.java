package dev.firn.buffer.live;

import dev.firn.warehouse.merge.LiveSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a table's live view was last made for.
 *
 * @param view its database, schema and name; empty while there is none
 * @param settings differs whenever the settings call for another view
 * @param watermark the table's, as of its last round
 * @param records capture's count at the watermark
 * @param showsLanded false if it shows only the table
 * @param tags a digest of the table's when they were last found to bring no policy
 * @param sources what it reads, its own table last; none unless it lays changes over a table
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
    List<LiveSource> sources,
    @Nullable String problem) {

  /** The source that is its own table. */
  public @Nullable LiveSource own() {
    return sources.isEmpty() ? null : sources.get(sources.size() - 1);
  }

  /** As one that no settings call for, and so is made again. */
  public LiveViewState withdrawn() {
    return new LiveViewState(view, target, "", watermark, records, false, tags, List.of(), problem);
  }

  public LiveViewState advancedTo(long seq, long count) {
    return new LiveViewState(
        view, target, settings, seq, count, showsLanded, tags, sources, problem);
  }

  public LiveViewState reading(List<LiveSource> others) {
    return new LiveViewState(
        view, target, settings, watermark, records, showsLanded, tags, others, problem);
  }

  public LiveViewState showingOnlyTheTable() {
    return new LiveViewState(
        view, target, settings, watermark, records, false, tags, List.of(), problem);
  }
}
