package dev.firn.capture;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Pauses;

/** Whether a person has paused a source, and whether this process has let go of it. */
public final class PauseSwitch {
  private final Pauses pauses;
  private volatile boolean obeyed;

  public PauseSwitch(Board board) {
    this.pauses = new Pauses(board);
  }

  public static String beanName(String source) {
    return "pause-" + source;
  }

  public boolean isObeyed() {
    return obeyed;
  }

  boolean isOrdered() {
    return pauses.ofSource() != null;
  }

  void obeyed(boolean now) {
    obeyed = now;
  }
}
