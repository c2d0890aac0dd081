package dev.firn.apply;

import java.util.List;
import java.util.Optional;

/**
 * Sees that the route, which users may copy and edit, calls every step of a round in turn. Without
 * one of them, the later ones would report work that was not done.
 */
final class StepOrder {
  private static final List<String> STEPS =
      List.of(
          "chooseCheckpoint",
          "hasLanded",
          "planTables",
          "logsAreWhole",
          "updateDynamicTables",
          "askForSnapshots",
          "alterTables",
          "updateLogViews",
          "mergeWithWatermarks",
          "swapColumns",
          "purgeLogs",
          "postProgress");

  private int next;

  /** Returns what is wrong with the route, if the step is not the next one. */
  Optional<String> begin(String step) {
    String expected = STEPS.get(next);
    if (!step.equals(expected)) {
      return Optional.of(
          "The apply route calls %s where %s is due, so nothing counts as applied. Give it the steps of routes/apply.yaml, with their filters and in their order"
              .formatted(step, expected));
    }
    next = (next + 1) % STEPS.size();
    return Optional.empty();
  }

  /** The next poll begins with the first step. */
  void endPoll() {
    next = 0;
  }
}
