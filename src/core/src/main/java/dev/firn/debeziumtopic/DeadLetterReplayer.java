package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ReplayRequest;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tries dead letters again. Each is read from its topic with all that has followed it there, and is
 * applied only if none of that was about its row.
 */
public final class DeadLetterReplayer {

  private static final String STATE_KEY = "replayed";

  private static final String WITHHELD =
      "its table is held, or has the rows of another database. Replay it once `firn status` no longer says so";
  private static final String LOST =
      "its topic no longer has it, so Firn cannot tell whether it is still news. Have Debezium snapshot the row, and discard this";
  private static final int REQUESTS_PER_BATCH = 2000;

  private final SourceBuffer buffer;
  private final DebeziumTopicConsumer consumer;
  private final TableInference inference;

  private final WithheldRecords withheld;

  /** Tried in a batch that Kafka may not have yet, with whether the dead letter is done with. */
  private final Map<ReplayRequest, Boolean> tried = new HashMap<>();

  /**
   * The tokens of the last requests that were granted, in case a crash left them in the control
   * topic.
   */
  private final Set<String> granted;

  /** By id, why each dead letter that was just tried has to stay. */
  private final Map<String, String> causes = new HashMap<>();

  /** The dead letters whose changes are in the batch in hand. */
  private final List<Candidate> applied = new ArrayList<>();

  private record Candidate(
      ReplayRequest request, ConsumerRecord<byte[], byte[]> record, DebeziumEvent event) {}

  DeadLetterReplayer(
      SourceBuffer buffer,
      DebeziumTopicConsumer consumer,
      TableInference inference,
      WithheldRecords withheld,
      Map<String, String> state) {
    this.buffer = buffer;
    this.consumer = consumer;
    this.inference = inference;

    this.withheld = withheld;
    this.granted = new HashSet<>(List.of(state.getOrDefault(STATE_KEY, "").split(",", -1)));
  }

  /** Capture does it when it next runs, and removes each dead letter that it is done with. */
  public static void request(SourceBuffer buffer, List<DeadLetter> deadLetters) {
    Map<String, ReplayRequest> requests = new HashMap<>();
    for (DeadLetter deadLetter : deadLetters) {
      requests.put(deadLetter.id(), new ReplayRequest(UUID.randomUUID().toString(), deadLetter));
    }
    buffer.controlTopic().post(ControlEntry.REPLAY_REQUESTS, requests);
  }

  /** Adds to the batch what has been asked for. */
  void replayRequested(Map<String, @Nullable String> state) {

    Collection<ReplayRequest> requests =
        buffer.controlTopic().read(ControlEntry.REPLAY_REQUESTS).values();
    requests.stream()
        .filter(request -> granted.contains(request.token()))
        .forEach(request -> tried.put(request, true));
    Map<String, List<ReplayRequest>> byTopic =
        requests.stream()
            .filter(request -> !granted.contains(request.token()))
            .sorted(Comparator.comparing(request -> request.letter().at()))
            .limit(REQUESTS_PER_BATCH)
            .collect(groupingBy(request -> request.letter().topic(), TreeMap::new, toList()));
    // A table that is catching up has yet to get older changes, which would overwrite a replay.
    if (!byTopic.isEmpty() && !withheld.isCatchingUp()) {
      byTopic.forEach(this::replay);
    }
    save(state);
  }

  /** Keeps the dead letters whose changes capture did not take from the batch. */
  void withhold(Set<TableId> tables, Map<String, @Nullable String> state) {
    applied.stream()
        .filter(candidate -> tables.contains(candidate.event().table()))
        .forEach(candidate -> keep(candidate.request(), WITHHELD));
    save(state);
  }

  private void save(Map<String, @Nullable String> state) {
    if (!causes.isEmpty()) {
      buffer.deadLetters().updateCauses(causes);
      causes.clear();
    }
    if (!tried.isEmpty()) {
      state.put(STATE_KEY, finished().map(ReplayRequest::token).collect(joining(",")));
    }
  }

  /** Once Kafka has the batch. */
  void confirm() {
    if (!tried.isEmpty()) {
      // A step that fails on the change again has made a newer dead letter in the same place.
      Map<String, Instant> times =
          buffer.deadLetters().list().stream().collect(toMap(DeadLetter::id, DeadLetter::at));
      List<DeadLetter> done =
          finished()
              .map(ReplayRequest::letter)
              .filter(each -> each.at().equals(times.get(each.id())))
              .toList();
      buffer.deadLetters().remove(done);
      for (ReplayRequest request : tried.keySet()) {
        buffer.controlTopic().remove(ControlEntry.REPLAY_REQUESTS, request.letter().id());
      }
      tried.clear();
      applied.clear();
    }
  }

  private Stream<ReplayRequest> finished() {
    return tried.keySet().stream().filter(tried::get);
  }

  private void replay(String topic, List<ReplayRequest> requests) {
    // Each is lost unless its record is found.
    requests.forEach(request -> keep(request, LOST));
    if (!consumer.reads(topic)) {
      return;
    }
    Map<String, ReplayRequest> byId =
        requests.stream().collect(toMap(request -> request.letter().id(), request -> request));
    Map<Integer, Long> from =
        requests.stream()
            .map(ReplayRequest::letter)
            .collect(toMap(DeadLetter::partition, DeadLetter::offset, Math::min));
    List<Candidate> candidates = new ArrayList<>();
    scan(
        topic,
        from,
        record -> {
          ReplayRequest request = byId.get(DeadLetter.place(record));
          if (request != null && isSame(request.letter(), record)) {
            consider(request, record, candidates);
          }
        });
    if (candidates.isEmpty()) {
      return;
    }
    List<Candidate> all = List.copyOf(candidates);
    // Another partition may have the row too, where a rule chose the key, or a truncation.
    TopicOffset topicOffset = consumer.offsets.get(topic);
    if (topicOffset.isPartitioned()) {
      topicOffset.offsets().keySet().forEach(partition -> from.put(partition, 0L));
    }
    scan(
        topic,
        from,
        record -> dropOvertaken(record, byId.containsKey(DeadLetter.place(record)), candidates));
    // A dead letter that is overtaken takes the earlier ones about its rows with it.
    for (int i = all.size() - 1; i >= 0; i--) {
      if (!candidates.contains(all.get(i))) {
        dropOvertaken(all.get(i).record(), false, candidates);
      }
    }
    candidates.forEach(this::apply);
  }

  /** A topic that was made again has another record at the same offset. */
  private static boolean isSame(DeadLetter deadLetter, ConsumerRecord<byte[], byte[]> record) {
    return deadLetter.at().toEpochMilli() >= record.timestamp();
  }

  private void consider(
      ReplayRequest request, ConsumerRecord<byte[], byte[]> record, List<Candidate> candidates) {
    try {
      DebeziumEvent event = read(record);
      tried.put(request, true);
      causes.remove(request.letter().id());
      if (event != null && isWithheld(event)) {
        keep(request, WITHHELD);
      } else if (event != null && !repeatsDelete(record, candidates)) {
        if (record.value() == null) {
          Tombstones.requireRow(event, inference);
        }
        candidates.add(new Candidate(request, record, event));
      }
    } catch (UnreadableException e) {
      keep(request, String.valueOf(e.getMessage()));
    }
  }

  private static boolean repeatsDelete(
      ConsumerRecord<byte[], byte[]> record, List<Candidate> candidates) {
    Candidate last = candidates.isEmpty() ? null : candidates.get(candidates.size() - 1);
    return record.value() == null
        && last != null
        && last.event().op() == Op.DELETE
        && Arrays.equals(last.record().key(), record.key());
  }

  /**
   * Dead letters of one partition that are replayed together keep their order, so each of them
   * counts.
   */
  private void dropOvertaken(
      ConsumerRecord<byte[], byte[]> record, boolean replayed, List<Candidate> candidates) {
    try {
      DebeziumEvent later = candidates.isEmpty() ? null : read(record);
      if (later == null || isWithheld(later)) {
        return;
      }
      InferredTable inferred = later.op() == Op.TRUNCATE ? null : inference.tableWith(later);
      Set<List<String>> rows =
          inferred == null ? Set.of() : later.rows().map(inferred::identity).collect(toSet());
      candidates.removeIf(
          candidate -> {
            DebeziumEvent event = candidate.event();
            return !(replayed && record.partition() == candidate.record().partition())
                && follows(record, later, candidate)
                // What Debezium has only sent again is no news.
                && !later.isNoLaterThan(event)
                && Objects.equals(event.table(), later.table())
                // Without a key, a row that is added later is one more.
                && (inferred == null || !inferred.key().isEmpty() || later.op() != Op.CREATE)
                && (inferred == null
                    || event.op() == Op.TRUNCATE
                    || event.rows().map(inferred::identity).anyMatch(rows::contains));
          });
    } catch (UnreadableException neverApplied) {
      // It is a dead letter itself, and so has overtaken nothing.
    }
  }

  private static boolean follows(
      ConsumerRecord<byte[], byte[]> record, DebeziumEvent event, Candidate earlier) {
    return record.partition() == earlier.record().partition()
        ? record.offset() > earlier.record().offset()
        : event.sentAt().isAfter(earlier.event().sentAt());
  }

  private void apply(Candidate candidate) {
    try {
      inference.add(candidate.event());
      applied.add(candidate);
    } catch (UnreadableException e) {
      keep(candidate.request(), String.valueOf(e.getMessage()));
    }
  }

  private @Nullable DebeziumEvent read(ConsumerRecord<byte[], byte[]> record) {
    DebeziumEvent event = consumer.eventReader.read(record);
    return event == null ? null : Tombstones.withTable(event, consumer.offsets.get(record.topic()));
  }

  private boolean isWithheld(DebeziumEvent event) {
    return withheld.isWithheld(requireNonNull(event.table()), event.source().database());
  }

  private void keep(ReplayRequest request, String cause) {
    tried.put(request, false);
    causes.put(request.letter().id(), cause);
  }

  /** Hands over what is left of partitions from their offsets, as far as capture has come. */
  private void scan(
      String topic, Map<Integer, Long> from, Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    Map<Integer, Long> ends = consumer.offsets.get(topic).offsets();
    from.forEach(
        (number, start) ->
            consumer.readAgain(
                new TopicPartition(topic, number), start, ends.getOrDefault(number, 0L), sink));
  }
}
