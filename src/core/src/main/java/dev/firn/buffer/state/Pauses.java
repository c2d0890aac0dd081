package dev.firn.buffer.state;

import dev.firn.change.TableId;
import org.jspecify.annotations.Nullable;

/** What a person has paused of one source, as its board has it. */
public final class Pauses {
  /** Apply holds a paused table for this reason, by which the other parts know it. Stored. */
  public static final String REASON = "It is paused. `firn resume` lets it go on.";

  /** One entry, which every destination shares. */
  static final Section<Order> SOURCE =
      new Section<>("paused-source", Order.class, Section.Scope.SOURCE);

  /** By {@link TableId#key}. */
  public static final Section<Order> TABLES = new Section<>("paused-table", Order.class);

  private static final String KEY = "capture";
  private final Board board;

  public Pauses(Board board) {
    this.board = board;
  }

  public @Nullable Order ofSource() {
    return board.read(SOURCE).get(KEY);
  }

  public void pauseSource(Order order) {
    board.post(SOURCE, KEY, order);
  }

  public void resumeSource() {
    board.remove(SOURCE, KEY);
  }
}
