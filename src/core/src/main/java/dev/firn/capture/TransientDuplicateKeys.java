package dev.firn.capture;

import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.KeyValues;
import dev.firn.change.Change;
import dev.firn.change.Op;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Follows one transaction's changes to tables whose key a rule has chosen. Nothing keeps such a key
 * unique at every step: in {@code SET id = id + 1} a row takes a key before its holder gives it up.
 */
final class TransientDuplicateKeys {

  private static final int MOST_REMEMBERED = 50_000;

  /**
   * @param row what the transaction last put under the key; null if it last deleted that
   * @param mayBeShared whether an older row may still hold the key too
   */
  private record Holder(@Nullable Map<String, @Nullable Object> row, boolean mayBeShared) {}

  private final Map<List<Object>, Holder> holders = new HashMap<>();
  private @Nullable String transaction;

  /** The change as it should flow. Where that cannot be told, it has the table read again. */
  Change resolve(CapturedTable table, Change change) {
    if (!Objects.equals(transaction, change.origin().transaction())) {
      transaction = change.origin().transaction();
      holders.clear();
    }
    List<Object> key = List.of(table.id(), KeyValues.of(change.row(), change.schema().key()));
    Holder holder = holders.get(key);
    Map<String, @Nullable Object> newer = holder == null ? null : holder.row();
    Map<String, @Nullable Object> before = change.before();
    boolean ofOlderRow =
        newer != null && before != null && !newer.entrySet().containsAll(before.entrySet());
    boolean shared = holder != null && holder.mayBeShared();
    if (ofOlderRow && change.op() == Op.DELETE) {
      // The newer row has replaced this one already. An update tells apply that it was meant to.
      holders.put(key, new Holder(newer, false));
      return new Change(change.schema(), change.seq(), Op.UPDATE, change.origin(), before, newer);
    }
    boolean third = change.op() == Op.CREATE && shared;
    if (ofOlderRow
        || third
        || (change.op() == Op.DELETE && shared)
        || holders.size() >= MOST_REMEMBERED) {
      table.markStale("two of its rows may have had one key for a moment");
      holders.clear();
    }
    boolean displaces = change.op() == Op.CREATE && (holder == null || newer != null);
    holders.put(key, new Holder(change.after(), displaces || shared));
    return change;
  }
}
