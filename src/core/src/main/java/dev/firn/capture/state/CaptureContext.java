package dev.firn.capture.state;

import dev.firn.config.SourceSettings;
import dev.firn.config.TableRules;
import dev.firn.kafka.SourceTopics;
import dev.firn.source.Source;
import dev.firn.transform.TransformHooks;

/**
 * What stays the same for one source from session to session.
 *
 * @param partitions how many a new table's topic gets
 */
public record CaptureContext(
    SourceSettings settings,
    TableRules rules,
    Source source,
    TransformHooks hooks,
    OtherSources otherSources,
    SourceTopics topics,
    int partitions) {

  /** Whether the source has only its log, so that nothing can be read again. */
  public boolean isLogOnly() {
    return !source.hasTables();
  }
}
