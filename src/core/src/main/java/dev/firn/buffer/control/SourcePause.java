package dev.firn.buffer.control;

import org.jspecify.annotations.Nullable;

/** Whether a person has paused a whole source, which holds for every destination. */
public record SourcePause(ControlTopic controlTopic) {

  private static final String KEY = "capture";

  public @Nullable IssuedCommand ofSource() {
    return controlTopic.get(ControlEntry.PAUSED_SOURCE, KEY);
  }

  public void pauseSource(IssuedCommand command) {
    controlTopic.post(ControlEntry.PAUSED_SOURCE, KEY, command);
  }

  public void resumeSource() {
    controlTopic.remove(ControlEntry.PAUSED_SOURCE, KEY);
  }
}
