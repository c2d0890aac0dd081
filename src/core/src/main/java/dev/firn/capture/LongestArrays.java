package dev.firn.capture;

import dev.firn.change.TableId;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The most elements that any row has had in each child table. Where a source has only its log, and
 * that lacks a row's old array, deleting up to this length is the only way to leave none behind.
 */
final class LongestArrays {

  private static final String NOTE = "longest-array/";

  private final Ledger ledger;
  private final Map<TableId, OptionalInt> lengths = new HashMap<>();

  LongestArrays(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Empty for a table that release 0.1.0 filled without counting. */
  OptionalInt of(TableId child) {
    return lengths.computeIfAbsent(child, this::stored);
  }

  void see(TableId child, int length) {
    if (length > of(child).orElse(Integer.MAX_VALUE)) {
      lengths.put(child, OptionalInt.of(length));
      ledger.note(Map.of(NOTE + child.key(), Integer.toString(length)));
    }
  }

  private OptionalInt stored(TableId child) {
    String noted = ledger.noted(NOTE + child.key());
    if (noted != null) {
      return OptionalInt.of(Integer.parseInt(noted));
    }
    return ledger.table(child).entry().state().records() == 0
        ? OptionalInt.of(0)
        : OptionalInt.empty();
  }
}
