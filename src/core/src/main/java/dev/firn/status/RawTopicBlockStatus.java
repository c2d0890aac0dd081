package dev.firn.status;

import dev.firn.buffer.control.IssuedCommand;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.rawtopic.RawTopicStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one block of raw topics is doing. */
public record RawTopicBlockStatus(
    String block, @Nullable IssuedCommand paused, StageStatus load, List<RawTopicStatus> topics) {

  static RawTopicBlockStatus read(RawTopicAdmin raw) {
    StageStatus load = StageStatus.of(PipelineStage.LOAD, raw.report(), Instant.now());
    return new RawTopicBlockStatus(raw.name(), raw.pauses().ofSource(), load, raw.status());
  }

  public boolean hasFault() {
    return load.isFaulty() || topics.stream().anyMatch(RawTopicStatus::hasFault);
  }
}
