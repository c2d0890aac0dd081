package dev.firn.buffer.state;

import org.jspecify.annotations.Nullable;

/** Whether a person has paused a whole source, which holds for every destination. */
public record Pauses(Board board) {

  private static final String KEY = "capture";

  public @Nullable Order ofSource() {
    return board.get(Section.PAUSED_SOURCE, KEY);
  }

  public void pauseSource(Order order) {
    board.post(Section.PAUSED_SOURCE, KEY, order);
  }

  public void resumeSource() {
    board.remove(Section.PAUSED_SOURCE, KEY);
  }
}
