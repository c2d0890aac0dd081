package dev.firn.capture;

import dev.firn.buffer.Topics;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRules;
import dev.firn.source.Source;
import dev.firn.transform.Places;

/**
 * What stays the same for one source from session to session.
 *
 * @param partitions how many a new table's topic gets
 */
record CaptureContext(
    SourceSettings settings,
    TableRules rules,
    Source source,
    Places hooks,
    OtherSources otherSources,
    Topics topics,
    int partitions) {

  /** Whether the source has only its log, so that nothing can be read again. */
  boolean isLogOnly() {
    return !source.hasTables();
  }
}
