package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Op;
import dev.firn.debeziumtopic.ResendWindow.Mark;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.EventSourceInfo.LogEntry;
import dev.firn.debeziumtopic.event.EventSourceInfo.LogPosition;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds the changes that Debezium sends again after a crash, when it goes back to the last position
 * that it had stored. A position that steps back only raises the suspicion, since a failover resets
 * positions too: a change counts as sent again only if its topic has the same one earlier.
 *
 * <p>A record with a key always goes to the same partition, so each is judged by itself. Records
 * without one go to any, so those of a table are judged together.
 */
final class ResendDetector {

  /** How far a log's times can be out of order, and so where the search for an original ends. */
  private static final Duration DISORDER = Duration.ofHours(1);

  /** Kept in memory where changes come a little out of order, which then needs no search. */
  private static final int RECENT_CHANGES = 2000;

  enum Verdict {
    NEW,
    SENT_AGAIN,
    /** It equals the change before it, position and all, as two rows of one statement can. */
    SAME_AS_LAST,
    /** Likewise, but other changes lie between the two. */
    SAME_AS_EARLIER,
    /** It may have been sent before, but nothing proves that. Only for a table without a key. */
    SUSPECTED
  }

  /**
   * How far the new changes have come. Part of a stored format, so it has nothing of a row.
   *
   * @param millis their latest source time; 0 if they have none
   * @param offsets by partition, that of the last one. Changed in place
   */
  record Latest(Mark mark, long millis, Map<Integer, Long> offsets) {}

  private final EventHistory history;
  private final Map<String, ResendWindow> windows = new HashMap<>();

  ResendDetector(EventHistory history) {
    this.history = history;
  }

  /** Sees each change that is about to be delivered, in its partition's order. */
  Verdict classify(
      ConsumerRecord<byte[], byte[]> record,
      DebeziumEvent event,
      boolean keyless,
      TopicOffset topicOffset) {
    LogEntry entry = event.source().entry();
    if (entry == null || !(entry.exact() || keyless)) {
      return Verdict.NEW;
    }
    String table = "/" + requireNonNull(event.table()).key() + "/" + event.source().database();
    if (topicOffset.isPartitioned() && event.op() == Op.TRUNCATE) {
      forgetBeyond(entry.position(), table, topicOffset);
      return Verdict.NEW;
    }
    boolean spread = topicOffset.isPartitioned() && (keyless || record.key() == null);
    String sender = (spread ? "*" : record.partition()) + table;
    String windowKey = record.topic() + "/" + sender;
    Mark mark = new Mark(entry.position(), record.partition(), event.sentAt());
    Latest latest = topicOffset.latest().get(sender);
    ResendWindow window = windows.get(windowKey);
    Verdict verdict = Verdict.NEW;
    boolean leads = true;
    if (latest == null || startsAfresh(record, entry, mark, latest)) {
      window = new ResendWindow(mark.position(), mark);
    } else {
      int order = mark.position().compareTo(latest.mark().position());
      if (window == null || !window.covers(mark.position())) {
        window =
            order > 0
                ? new ResendWindow(mark.position(), mark)
                : lookBack(record.topic(), event, mark.position(), latest);
        windows.put(windowKey, window);
      }
      verdict = window.compare(mark, event);
      // Within one partition, a position that was passed has had all of its changes.
      if (order < 0 && !spread && entry.exact() && verdict != Verdict.NEW) {
        verdict = Verdict.SENT_AGAIN;
      }
      if (!entry.exact()) {
        verdict = verdict == Verdict.NEW ? verdict : Verdict.SUSPECTED;
      } else if (verdict == Verdict.SENT_AGAIN) {
        return verdict;
      }
      boolean wentBack = entry.exact() && mark.stepsBackFrom(latest.mark());
      if (wentBack && !keyless) {
        // It may undo a later change of its row, which must then be applied again too.
        window = new ResendWindow(mark.position(), mark);
        verdict = Verdict.NEW;
      } else {
        leads = order >= 0;
        // A crash can lose one partition's last records and not another's.
        if (wentBack && verdict == Verdict.NEW && !(spread && window.isResending())) {
          verdict = Verdict.SUSPECTED;
        }
        if (order > 0) {
          window.trim(mark.position(), spread || !entry.exact() ? RECENT_CHANGES : 0);
        }
      }
    }
    window.add(event);
    windows.put(windowKey, window);
    topicOffset.latest().put(sender, advance(latest, leads ? mark : null, entry, record));
    return verdict;
  }

  /** A held table's record is read again, or a failover has reset the positions. */
  private static boolean startsAfresh(
      ConsumerRecord<byte[], byte[]> record, LogEntry entry, Mark mark, Latest latest) {
    return record.offset() <= latest.offsets().getOrDefault(record.partition(), -1L)
        || (entry.millis() > latest.millis() && mark.stepsBackFrom(latest.mark()));
  }

  private static Latest advance(
      @Nullable Latest latest,
      @Nullable Mark leading,
      LogEntry entry,
      ConsumerRecord<byte[], byte[]> record) {
    Map<Integer, Long> offsets = latest == null ? new TreeMap<>() : latest.offsets();
    offsets.put(record.partition(), record.offset());
    return new Latest(
        leading == null ? requireNonNull(latest).mark() : leading,
        Math.max(entry.millis(), latest == null ? 0 : latest.millis()),
        offsets);
  }

  /**
   * A truncation's first copy may lie in any partition, so it is always applied. If it was sent
   * again, so are the changes after it, and those are then needed.
   */
  private static void forgetBeyond(LogPosition truncation, String table, TopicOffset topicOffset) {
    topicOffset
        .latest()
        .entrySet()
        .removeIf(
            sender ->
                sender.getKey().endsWith(table)
                    && sender.getValue().mark().position().compareTo(truncation) > 0);
  }

  private ResendWindow lookBack(
      String topic, DebeziumEvent event, LogPosition from, Latest latest) {
    Instant tooEarly = event.origin().time().minus(DISORDER);
    ResendWindow window = new ResendWindow(from, latest.mark());
    Predicate<DebeziumEvent> reachesBack =
        earlier -> {
          LogEntry entry = earlier.source().entry();
          if (entry == null || !earlier.isOfSameTable(event)) {
            return false;
          }
          window.recall(earlier);
          return entry.position().compareTo(from) < 0 || earlier.origin().time().isBefore(tooEarly);
        };
    for (var last : latest.offsets().entrySet()) {
      history.searchBack(
          new TopicPartition(topic, last.getKey()), last.getValue() + 1, reachesBack);
    }
    return window;
  }
}
