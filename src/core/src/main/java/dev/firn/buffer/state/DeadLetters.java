package dev.firn.buffer.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.buffer.format.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The topic of records that were set aside. Each keeps its value and headers whole, and one more
 * header has its {@link DeadLetter}. The topic is compacted: a letter stays until it is dealt with.
 */
public final class DeadLetters {

  private static final String LETTER_HEADER = "firn.dead-letter";

  private final String topic;
  private final Supplier<KafkaConsumer<byte[], byte[]>> readers;
  private final Consumer<List<ProducerRecord<byte[], byte[]>>> sender;

  public DeadLetters(
      String topic,
      Supplier<KafkaConsumer<byte[], byte[]>> readers,
      Consumer<List<ProducerRecord<byte[], byte[]>>> sender) {
    this.topic = topic;
    this.readers = readers;
    this.sender = sender;
  }

  /** Returns once Kafka has the letter. */
  public void add(DeadLetter letter, byte @Nullable [] value, Headers original) {
    List<Header> headers = new ArrayList<>(List.of(original.toArray()));
    headers.add(Format.VERSION_STAMP);
    headers.add(Format.header(LETTER_HEADER, Format.JSON.valueToTree(letter)));
    // An absent value would remove the letter.
    byte[] kept = value == null ? new byte[0] : value;
    sender.accept(
        List.of(new ProducerRecord<>(topic, 0, letter.id().getBytes(UTF_8), kept, headers)));
  }

  /** Gives the letters, which are by id, the causes that they have now. */
  public void explain(Map<String, String> causes) {
    Map<String, ConsumerRecord<byte[], byte[]>> found = new HashMap<>();
    try (CompactedTopic all = new CompactedTopic(topic, readers)) {
      all.catchUp(
          found::clear,
          record -> {
            if (causes.containsKey(CompactedTopic.key(record))) {
              found.put(CompactedTopic.key(record), record);
            }
          });
    }
    found.forEach(
        (id, record) -> {
          String text = Format.text(record.headers(), LETTER_HEADER);
          DeadLetter old =
              text == null ? null : Format.read(text.getBytes(UTF_8), DeadLetter.class);
          String cause = requireNonNull(causes.get(id));
          if (old != null && !old.cause().equals(cause)) {
            add(
                new DeadLetter(
                    old.topic(),
                    old.partition(),
                    old.offset(),
                    old.table(),
                    old.seq(),
                    old.key(),
                    cause,
                    old.at()),
                record.value(),
                record.headers().remove(LETTER_HEADER));
          }
        });
  }

  /** Oldest first. */
  public List<DeadLetter> list() {
    try (Follower follower = follow()) {
      return follower.get();
    }
  }

  /** For a caller that lists the letters again and again. */
  public Follower follow() {
    return new Follower(new CompactedTopic(topic, readers));
  }

  /** Lists the letters, and reads only what is new since the last time. */
  public static final class Follower implements Supplier<List<DeadLetter>>, AutoCloseable {
    private final CompactedTopic all;
    private final Map<String, DeadLetter> letters = new LinkedHashMap<>();

    private Follower(CompactedTopic all) {
      this.all = all;
    }

    @Override
    public synchronized List<DeadLetter> get() {
      all.catchUp(
          letters::clear,
          record -> {
            String letter = Format.text(record.headers(), LETTER_HEADER);
            letters.compute(
                CompactedTopic.key(record),
                (id, old) ->
                    letter == null ? null : Format.read(letter.getBytes(UTF_8), DeadLetter.class));
          });
      return List.copyOf(letters.values());
    }

    @Override
    public synchronized void close() {
      all.close();
    }
  }

  public void remove(List<DeadLetter> letters) {
    sender.accept(letters.stream().map(letter -> Format.entry(topic, letter.id(), null)).toList());
  }
}
