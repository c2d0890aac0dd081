package dev.firn.capture.steps;

import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.TableId;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The most elements that any row has had in each child table. Where a source has only its log, and
 * that lacks a row's old array, deleting up to this length is the only way to leave none behind.
 */
final class LongestArrayLengths {

  private static final String STATE_PREFIX = "longest-array/";

  private final PendingCaptureState state;
  private final Map<TableId, OptionalInt> lengths = new HashMap<>();

  LongestArrayLengths(PendingCaptureState state) {
    this.state = state;
  }

  /** Empty for a table that release 0.1.0 filled without counting. */
  OptionalInt of(TableId child) {
    return lengths.computeIfAbsent(child, this::stored);
  }

  void see(TableId child, int length) {
    if (length > of(child).orElse(Integer.MAX_VALUE)) {
      lengths.put(child, OptionalInt.of(length));
      state.putSourceState(Map.of(STATE_PREFIX + child.key(), Integer.toString(length)));
    }
  }

  private OptionalInt stored(TableId child) {
    String length = state.sourceState(STATE_PREFIX + child.key());
    if (length != null) {
      return OptionalInt.of(Integer.parseInt(length));
    }
    return state.table(child).records() == 0 ? OptionalInt.of(0) : OptionalInt.empty();
  }
}
