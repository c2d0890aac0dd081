package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.debeziumtopic.ResendDetector.Verdict;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

/** Debezium writes a keyless table's rows, many of them equal, to three partitions, and crashes. */
class RandomResendsTest {

  private static final int PARTITIONS = 3;

  private final DebeziumEventReader eventReader = new DebeziumEventReader("feed", null);

  private record Change(int lsn, int value) {}

  private record Sent(Change change, ConsumerRecord<byte[], byte[]> record, DebeziumEvent event) {}

  @Test
  void noRowIsLostAndNoneComesTwiceUnannounced() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      List<Change> log = new ArrayList<>();
      for (int lsn = 1; lsn <= 40; lsn++) {
        for (int rows = random.nextInt(4) == 0 ? 4 : 1; rows > 0; rows--) {
          log.add(new Change(lsn, random.nextInt(2)));
        }
      }
      check(seed, log, send(log, random));
    }
  }

  /** A crash can lose each partition's last records. Many records share a millisecond. */
  private List<List<Sent>> send(List<Change> log, Random random) {
    List<List<Sent>> topic = new ArrayList<>();
    while (topic.size() < PARTITIONS) {
      topic.add(new ArrayList<>());
    }
    long now = 1000;
    int stored = 0;
    for (int crashesLeft = 2; crashesLeft >= 0; crashesLeft--) {
      int end = crashesLeft == 0 ? log.size() : random.nextInt(stored, log.size());
      int[] lostFrom = random.ints(PARTITIONS, end - 3, end + 3).toArray();
      int partition = 0;
      for (int i = stored; i < end; i++) {
        now += random.nextInt(2);
        partition = random.nextInt(3) == 0 ? random.nextInt(PARTITIONS) : partition;
        if (crashesLeft == 0 || i < lostFrom[partition]) {
          topic.get(partition).add(sent(log.get(i), partition, topic.get(partition).size(), now));
        }
      }
      int lsn = log.get(random.nextInt(stored, Math.max(stored + 1, end - 3))).lsn();
      stored = (int) log.stream().filter(change -> change.lsn() < lsn).count();
      now += 60_000;
    }
    return topic;
  }

  private Sent sent(Change change, int partition, int offset, long now) {
    String envelope =
        "{'op':'c','ts_ms':%d,'source':{'connector':'postgresql','lsn':%d,'ts_ms':%2$d},'after':{'v':%d}}"
            .formatted(now, change.lsn(), change.value());
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>("in.t", partition, offset, null, SingleQuotedJson.bytes(envelope));
    return new Sent(change, record, eventReader.read(record));
  }

  private static void check(int seed, List<Change> log, List<List<Sent>> topic) {
    ResendDetector resends =
        new ResendDetector(
            (partition, from, end, sink) ->
                topic
                    .get(partition.partition())
                    .subList((int) from, (int) end)
                    .forEach(sent -> sink.accept(sent.event())));
    TopicOffset topicOffset = TopicOffset.atStart("id");
    List<Sent> merged = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      topicOffset.offsets().put(partition, 0L);
      merged.addAll(topic.get(partition));
    }
    merged.sort(Comparator.comparing(sent -> sent.event().sentAt()));
    Deque<Change> missing = new ArrayDeque<>(log);
    List<Change> twice = new ArrayList<>();
    List<Change> deadLetters = new ArrayList<>();
    boolean announced = false;
    for (Sent sent : merged) {
      Verdict verdict = resends.classify(sent.record(), sent.event(), true, topicOffset);
      announced |= verdict == Verdict.SUSPECTED;
      if (verdict == Verdict.SAME_AS_LAST || verdict == Verdict.SAME_AS_EARLIER) {
        deadLetters.add(sent.change());
      } else if (verdict != Verdict.SENT_AGAIN && !missing.remove(sent.change())) {
        twice.add(sent.change());
      }
    }
    boolean hasLetters = !deadLetters.isEmpty();
    deadLetters.forEach(missing::remove);
    assertThat(missing).as("lost, with seed %d", seed).isEmpty();
    if (!announced && !hasLetters) {
      assertThat(twice).as("twice, with seed %d", seed).isEmpty();
    }
  }
}
