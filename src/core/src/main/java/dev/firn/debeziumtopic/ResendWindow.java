package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.debeziumtopic.ResendDetector.Verdict;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.EventSourceInfo.LogPosition;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A table's changes from some position on, by their fingerprints. One statement can write equal
 * rows, so each pass of Debezium over a position repeats only as many as were delivered before it.
 */
final class ResendWindow {

  /** Rows that share a position are made into records within this, and no restart is as quick. */
  private static final Duration ONE_STATEMENT = Duration.ofSeconds(1);

  /** Where a change lies in its database's log, and how it was sent. Part of a stored format. */
  record Mark(LogPosition position, int partition, Instant sentAt) {

    /** Between partitions, only a later time shows that it was not merely overtaken. */
    boolean stepsBackFrom(Mark other) {
      return position.compareTo(other.position) < 0
          && (partition == other.partition || sentAt.isAfter(other.sentAt));
    }
  }

  /** The changes that have one fingerprint. */
  private static final class Copies {
    Instant sentAt;
    int delivered;
    int pass;

    /** How many of them that pass has yet to repeat. */
    int expected;

    Copies(Instant sentAt, int pass) {
      this.sentAt = sentAt;
      this.pass = pass;
    }

    boolean areSentWith(DebeziumEvent event) {
      return Duration.between(sentAt, event.sentAt()).abs().compareTo(ONE_STATEMENT) < 0;
    }
  }

  private final NavigableMap<LogPosition, Map<Long, Copies>> changes = new TreeMap<>();
  private int size;
  private LogPosition from;

  /** The furthest that the present pass has come. */
  private Mark reached;

  private int pass;
  private boolean resending;
  private long last;
  private Instant lastSentAt = Instant.MIN;

  ResendWindow(LogPosition from, Mark reached) {
    this.from = from;
    this.reached = reached;
  }

  boolean covers(LogPosition position) {
    return position.compareTo(from) >= 0;
  }

  /** Whether the present pass has repeated a change. */
  boolean isResending() {
    return resending;
  }

  /** Sees each change in turn, and says how it relates to those that were added. */
  Verdict compare(Mark mark, DebeziumEvent event) {
    if (mark.stepsBackFrom(reached)) {
      pass++;
      resending = false;
      reached = mark;
    } else if (mark.position().compareTo(reached.position()) >= 0) {
      reached = mark;
    }
    Map<Long, Copies> known = changes.get(mark.position());
    Copies copies = known == null ? null : known.get(event.fingerprint());
    if (copies == null) {
      return Verdict.NEW;
    }
    if (copies.pass < pass) {
      copies.pass = pass;
      copies.expected = copies.delivered;
    }
    if (copies.expected > 0) {
      copies.expected--;
      resending = true;
      return Verdict.SENT_AGAIN;
    }
    // A producer that retries repeats the time too.
    if (copies.areSentWith(event) && !copies.sentAt.equals(event.sentAt())) {
      return Verdict.NEW;
    }
    return last == event.fingerprint() ? Verdict.SAME_AS_LAST : Verdict.SAME_AS_EARLIER;
  }

  /** Takes a change that is delivered. */
  void add(DebeziumEvent event) {
    last = event.fingerprint();
    Copies copies = copies(event, last);
    copies.delivered++;
    copies.sentAt = event.sentAt();
  }

  /**
   * Takes a change that its topic has, in any order. Of equal ones, only those that were sent first
   * are sure to have been delivered.
   */
  void recall(DebeziumEvent event) {
    long fingerprint = event.fingerprint();
    Copies copies = copies(event, fingerprint);
    if (copies.areSentWith(event)) {
      copies.delivered++;
    } else if (event.sentAt().isBefore(copies.sentAt)) {
      copies.delivered = 1;
      copies.sentAt = event.sentAt();
    }
    if (!event.sentAt().isBefore(lastSentAt)) {
      last = fingerprint;
      lastSentAt = event.sentAt();
    }
  }

  private Copies copies(DebeziumEvent event, long fingerprint) {
    return changes
        .computeIfAbsent(
            requireNonNull(event.source().entry()).position(), first -> new HashMap<>())
        .computeIfAbsent(
            fingerprint,
            first -> {
              size++;
              return new Copies(event.sentAt(), pass);
            });
  }

  /** Forgets the earliest positions while it has more changes than wanted. */
  void trim(LogPosition next, int wanted) {
    while (size > wanted) {
      size -= changes.pollFirstEntry().getValue().size();
      LogPosition first = changes.isEmpty() ? next : changes.firstKey();
      from = first.compareTo(from) > 0 ? first : from;
    }
  }
}
