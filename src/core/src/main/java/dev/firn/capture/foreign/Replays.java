package dev.firn.capture.foreign;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.ReplayRequest;
import dev.firn.buffer.state.Section;
import dev.firn.change.Op;
import dev.firn.change.TableId;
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
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tries dead letters again. Each is read from its topic with all that has followed it there, and is
 * applied only if none of that was about its row.
 */
public final class Replays {

  private static final String NOTE = "replayed";

  private static final String WITHHELD =
      "its table is held, or has the rows of another database. Replay it once `firn status` no longer says so";
  private static final int LETTERS_PER_BATCH = 2000;

  private final SourceBuffer buffer;
  private final Feed feed;
  private final Shapes shapes;
  private final Envelopes envelopes;
  private final Withholding withholding;

  /** Tried in a batch that Kafka may not have yet, with whether the letter is done with. */
  private final Map<ReplayRequest, Boolean> tried = new HashMap<>();

  /** The tokens of the last wishes that were granted, in case a crash left them on the board. */
  private final Set<String> granted;

  /** By id, why each letter that was just tried has to stay. */
  private final Map<String, String> causes = new HashMap<>();

  /** The letters whose changes are in the batch in hand. */
  private final List<Candidate> applied = new ArrayList<>();

  private record Candidate(
      ReplayRequest wish, ConsumerRecord<byte[], byte[]> record, Event event) {}

  Replays(
      SourceBuffer buffer,
      Feed feed,
      Shapes shapes,
      Envelopes envelopes,
      Withholding withholding,
      Map<String, String> notes) {
    this.buffer = buffer;
    this.feed = feed;
    this.shapes = shapes;
    this.envelopes = envelopes;
    this.withholding = withholding;
    this.granted = new HashSet<>(List.of(notes.getOrDefault(NOTE, "").split(",", -1)));
  }

  /** Capture does it when it next runs, and removes each letter that it is done with. */
  public static void ask(SourceBuffer buffer, List<DeadLetter> letters) {
    letters.forEach(
        letter ->
            buffer
                .board()
                .post(
                    Section.REPLAY_REQUESTS,
                    letter.id(),
                    new ReplayRequest(UUID.randomUUID().toString(), letter)));
  }

  /** Adds to the batch what has been asked for. */
  void attend(Map<String, @Nullable String> notes) {
    Map<String, List<ReplayRequest>> byTopic = new TreeMap<>();
    Collection<ReplayRequest> wishes = buffer.board().read(Section.REPLAY_REQUESTS).values();
    wishes.stream()
        .filter(wish -> granted.contains(wish.token()))
        .forEach(wish -> tried.put(wish, true));
    wishes.stream()
        .filter(wish -> !granted.contains(wish.token()))
        .sorted(Comparator.comparing(wish -> wish.letter().at()))
        .limit(LETTERS_PER_BATCH)
        .forEach(
            wish ->
                byTopic
                    .computeIfAbsent(wish.letter().topic(), topic -> new ArrayList<>())
                    .add(wish));
    // A table that is catching up has yet to get older changes, which would overwrite a letter's.
    if (!byTopic.isEmpty() && !withholding.isCatchingUp()) {
      byTopic.forEach(this::replay);
    }
    note(notes);
  }

  /** Keeps the letters whose changes capture did not take from the batch. */
  void withhold(Set<TableId> tables, Map<String, @Nullable String> notes) {
    applied.stream()
        .filter(candidate -> tables.contains(candidate.event().table()))
        .forEach(candidate -> keep(candidate.wish(), WITHHELD));
    note(notes);
  }

  private void note(Map<String, @Nullable String> notes) {
    if (!causes.isEmpty()) {
      buffer.deadLetters().explain(causes);
      causes.clear();
    }
    if (!tried.isEmpty()) {
      notes.put(
          NOTE,
          tried.keySet().stream()
              .filter(tried::get)
              .map(ReplayRequest::token)
              .collect(joining(",")));
    }
  }

  /** Once Kafka has the batch. */
  void confirm() {
    if (!tried.isEmpty()) {
      // A step that fails on the change again has made a newer letter in the same place.
      Map<String, Instant> times =
          buffer.deadLetters().list().stream().collect(toMap(DeadLetter::id, DeadLetter::at));
      buffer
          .deadLetters()
          .remove(
              tried.keySet().stream()
                  .filter(tried::get)
                  .map(ReplayRequest::letter)
                  .filter(letter -> letter.at().equals(times.get(letter.id())))
                  .toList());
      tried
          .keySet()
          .forEach(wish -> buffer.board().remove(Section.REPLAY_REQUESTS, wish.letter().id()));
      tried.clear();
      applied.clear();
    }
  }

  private void replay(String topic, List<ReplayRequest> wishes) {
    wishes.forEach(wish -> tried.put(wish, false));
    Set<ReplayRequest> unseen = new HashSet<>(wishes);
    if (feed.reads(topic)) {
      Map<String, ReplayRequest> byPlace =
          wishes.stream().collect(toMap(wish -> wish.letter().id(), wish -> wish));
      List<Candidate> candidates = new ArrayList<>();
      Map<Integer, Long> from =
          wishes.stream()
              .collect(
                  toMap(
                      wish -> wish.letter().partition(),
                      wish -> wish.letter().offset(),
                      Math::min));
      Set<Integer> partitions = feed.bookmark(topic).offsets().keySet();
      from.forEach(
          (partition, offset) ->
              scan(
                  topic,
                  partition,
                  offset,
                  record -> {
                    ReplayRequest wish = byPlace.get(place(record));
                    if (wish != null && isSame(wish.letter(), record) && unseen.remove(wish)) {
                      consider(wish, record, candidates);
                    }
                  }));
      List<Candidate> all = List.copyOf(candidates);
      // Another partition may have the row too, where a rule chose the key, or a truncation.
      for (int partition : candidates.isEmpty() ? Set.<Integer>of() : partitions) {
        scan(
            topic,
            partition,
            partitions.size() == 1 ? from.getOrDefault(partition, 0L) : 0,
            record -> dropOvertaken(record, byPlace.containsKey(place(record)), candidates));
      }
      // A letter that is overtaken takes the earlier ones about its rows with it.
      for (int i = all.size() - 1; i >= 0; i--) {
        if (!candidates.contains(all.get(i))) {
          dropOvertaken(all.get(i).record(), false, candidates);
        }
      }
      candidates.forEach(this::apply);
    }
    unseen.forEach(
        wish ->
            keep(
                wish,
                "its topic no longer has it, so Firn cannot tell whether it is still news. Have Debezium snapshot the row, and discard this"));
  }

  private static String place(ConsumerRecord<?, ?> record) {
    return record.topic() + "/" + record.partition() + "/" + record.offset();
  }

  /** A topic that was made again has another record at the same offset. */
  private static boolean isSame(DeadLetter letter, ConsumerRecord<byte[], byte[]> record) {
    return letter.at().toEpochMilli() >= record.timestamp();
  }

  private void consider(
      ReplayRequest wish, ConsumerRecord<byte[], byte[]> record, List<Candidate> candidates) {
    try {
      Event event = read(record);
      tried.put(wish, true);
      if (event != null && isWithheld(event)) {
        keep(wish, WITHHELD);
      } else if (event != null && !repeatsDelete(record, candidates)) {
        if (record.value() == null) {
          Tombstones.requireRow(event, shapes);
        }
        candidates.add(new Candidate(wish, record, event));
      }
    } catch (UnreadableException e) {
      keep(wish, String.valueOf(e.getMessage()));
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
   * Letters of one partition that are replayed together keep their order, so each of them counts.
   */
  private void dropOvertaken(
      ConsumerRecord<byte[], byte[]> record, boolean replayed, List<Candidate> candidates) {
    try {
      Event later = candidates.isEmpty() ? null : read(record);
      if (later == null || isWithheld(later)) {
        return;
      }
      Shape shape = later.op() == Op.TRUNCATE ? null : shapes.shapeWith(later);
      Set<List<String>> rows =
          shape == null ? Set.of() : later.rows().map(shape::identity).collect(toSet());
      candidates.removeIf(
          candidate -> {
            Event event = candidate.event();
            return !(replayed && record.partition() == candidate.record().partition())
                && follows(record, later, candidate)
                // What Debezium has only sent again is no news.
                && !later.isNoLaterThan(event)
                && Objects.equals(event.table(), later.table())
                // Without a key, a row that is added later is one more.
                && (shape == null || !shape.key().isEmpty() || later.op() != Op.CREATE)
                && (shape == null
                    || event.op() == Op.TRUNCATE
                    || event.rows().map(shape::identity).anyMatch(rows::contains));
          });
    } catch (UnreadableException neverApplied) {
      // It is a dead letter itself, and so has overtaken nothing.
    }
  }

  private static boolean follows(
      ConsumerRecord<byte[], byte[]> record, Event event, Candidate earlier) {
    return record.partition() == earlier.record().partition()
        ? record.offset() > earlier.record().offset()
        : event.sentAt().isAfter(earlier.event().sentAt());
  }

  private void apply(Candidate candidate) {
    try {
      shapes.add(candidate.event());
      applied.add(candidate);
    } catch (UnreadableException e) {
      keep(candidate.wish(), String.valueOf(e.getMessage()));
    }
  }

  private @Nullable Event read(ConsumerRecord<byte[], byte[]> record) {
    Event event = envelopes.read(record);
    return event == null ? null : Tombstones.withTable(event, feed.bookmark(record.topic()));
  }

  private boolean isWithheld(Event event) {
    return withholding.isWithheld(requireNonNull(event.table()), event.source().database());
  }

  private void keep(ReplayRequest wish, String cause) {
    tried.put(wish, false);
    causes.put(wish.letter().id(), cause);
  }

  /** Hands over what is left of a partition from the offset, as far as capture has come. */
  private void scan(
      String topic, int number, long from, Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    long end = feed.bookmark(topic).offsets().getOrDefault(number, 0L);
    new Rereader(buffer.cluster(), envelopes)
        .records(new TopicPartition(topic, number), from, end, sink);
  }
}
