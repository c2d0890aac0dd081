package dev.firn.buffer.state;

import dev.firn.change.TableId;
import org.jspecify.annotations.Nullable;

/** What a person has paused of one source, as its board has it. */
public final class Pauses {
  public static final String REASON = HoldCause.PAUSE_MESSAGE;

  /** By {@link TableId#key}. */
  public static final Section<Order> TABLES = Section.PAUSED_TABLES;

  private static final String KEY = "capture";
  private final Board board;

  public Pauses(Board board) {
    this.board = board;
  }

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
