package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LongValue;
import dev.firn.change.TableId;
import dev.firn.snowflake.Append;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;

/**
 * Sends the rows that are too large to stream as files. They have a channel of their own, since
 * their partition's may move past them first.
 */
final class LargeRows {

  /** However well it compresses, since a channel takes only so much in a second. */
  private static final int MOST_STREAMED_BYTES = 16_000_000;

  private final ControlTopic controlTopic;
  private final StageRefusals refusals =
      new StageRefusals(
          "rows that are too large to stream are loaded without their largest values, since files cannot be loaded");
  private volatile Object attempt = new Object();

  LargeRows(ControlTopic controlTopic) {
    this.controlTopic = controlTopic;
  }

  /** Decides once for a whole batch, since one append takes a partition's large rows. */
  void admit(List<LoadRecord> records) {
    if (refusals.persist()) {
      records.forEach(record -> record.mustStream = true);
    }
  }

  /** Whether a record's row can land as it is. Notes in the record if it is large. */
  static boolean canLand(LoadRecord record, byte[] json) {
    boolean streams = json.length <= MOST_STREAMED_BYTES && Append.fits(json);
    record.isLarge |= !streams;
    return streams || !record.mustStream;
  }

  /** Tells apply which columns must grow for a partition's records. */
  void postLongValues(TableId table, List<LoadRecord> records) {
    Map<String, LongValue> last = new HashMap<>();
    for (LoadRecord record : records) {
      for (int column : record.longColumns) {
        LongValue value = new LongValue(table, column, record.seq);
        last.put(value.key(), value);
      }
    }
    if (!last.isEmpty()) {
      controlTopic.post(ControlEntry.LONG_VALUES, last);
    }
  }

  /**
   * @param beside the append of their partition's other rows
   * @param records at least one
   */
  Append append(Append beside, List<LoadRecord> records) {
    String channel = beside.channel() + "_LARGE";
    List<Append.Row> rows = records.stream().map(LoadRecord::appendRow).toList();
    LoadRecord last = records.get(records.size() - 1);
    if (last.mustStream) {
      return new Append(beside.table(), channel, beside.stream(), rows);
    }
    controlTopic.post(
        ControlEntry.LAST_LARGE_ROWS, requireNonNull(last.decoding).table().key(), last.seq);
    Append append = Append.inFiles(beside.table(), channel, beside.stream(), rows);
    Object sentIn = attempt;
    append
        .committed()
        .whenComplete(
            (done, failure) -> {
              if (failure == null) {
                refusals.clear();
              } else if (failure instanceof CompletionException && failure.getCause() != null) {
                refusals.note(sentIn, failure.getCause());
              }
            });
    return append;
  }

  /** While the route is stopped. */
  void beginAttempt() {
    attempt = new Object();
  }
}
