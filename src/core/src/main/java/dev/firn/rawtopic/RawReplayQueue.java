package dev.firn.rawtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.rawtopic.table.TopicHeldException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Feeds the route the dead letters that a person wants replayed. Asking for one appends it to its
 * topic again, so their offsets there rise, and a channel lands each once whoever sends it.
 */
final class RawReplayQueue {

  static final String KEY = "all";

  /** Camel's batch must have room for them beside a poll's records. */
  private static final int MOST_RECORDS = 500;

  private final RawTopicConsumer.SharedState shared;
  private final long mostBytes;
  private final Map<String, OpenPartition> openPartitions = new HashMap<>();
  private List<RawRecord> underWay = List.of();
  private @Nullable IssuedCommand done;

  RawReplayQueue(RawTopicConsumer.SharedState shared, long mostBytes) {
    this.shared = shared;
    this.mostBytes = mostBytes;
  }

  /** The next batch, once the one before it has landed and its dead letters are removed. */
  List<RawRecord> due() {
    if (underWay.stream().anyMatch(each -> each.openPartition.isOpen() && !hasLanded(each))) {
      return List.of();
    }
    List<DeadLetter> landed =
        underWay.stream()
            .filter(each -> hasLanded(each) && each.setAsideFor == null)
            .map(each -> requireNonNull(each.replayedFrom))
            .toList();
    if (!landed.isEmpty()) {
      shared.progress().publish();
      shared.buffer().deadLetters().remove(landed);
    }
    IssuedCommand command = shared.buffer().controlTopic().get(ControlEntry.RAW_REPLAY, KEY);
    underWay = command == null || command.equals(done) ? List.of() : next(command);
    return underWay;
  }

  private static boolean hasLanded(RawRecord raw) {
    return raw.openPartition.landed() > raw.streamOffset;
  }

  private List<RawRecord> next(IssuedCommand command) {
    List<DeadLetterRecords.StoredRecord> asked =
        new DeadLetterRecords(shared.buffer().deadLetters())
            .requestedForReplay(MOST_RECORDS, mostBytes);
    if (asked.isEmpty()) {
      done = command;
    }
    openPartitions.values().removeIf(opened -> !opened.isOpen());
    List<RawRecord> batch = new ArrayList<>();
    String deadLetterTopic = shared.buffer().topics().deadLetters();
    for (DeadLetterRecords.StoredRecord stored : asked) {
      String topic = stored.deadLetter().topic();
      try {
        if (shared.holds().isDue(topic)) {
          OpenPartition opened =
              openPartitions.computeIfAbsent(
                  topic, first -> shared.opener().openForReplays(topic, deadLetterTopic));
          batch.add(new RawRecord(stored.record(), opened, stored.offset(), stored.deadLetter()));
        }
      } catch (TopicHeldException e) {
        shared.holds().hold(topic, e);
      }
    }
    return batch;
  }

  void close() {
    openPartitions.values().forEach(OpenPartition::close);
  }
}
