package dev.firn.buffer.state;

import dev.firn.buffer.format.Format;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** A {@link Board} in a compacted topic, keyed by kind and key. */
public final class BoardTopic implements Board, AutoCloseable {

  private final CompactedTopic topic;
  private final Consumer<List<ProducerRecord<byte[], byte[]>>> sender;

  /** By kind and key. An entry is its JSON's bytes until it is first asked for. */
  private final Map<String, Map<String, Object>> sections = new HashMap<>();

  public BoardTopic(CompactedTopic topic, Consumer<List<ProducerRecord<byte[], byte[]>>> sender) {
    this.topic = topic;
    this.sender = sender;
  }

  @Override
  public synchronized <T> Map<String, T> read(Section<T> section) {
    topic.catchUp(sections::clear, this::accept);
    Map<String, T> entries = new HashMap<>();
    Map<String, Object> stored = sections.computeIfAbsent(section.name(), name -> new HashMap<>());
    stored.replaceAll(
        (key, entry) -> entry instanceof byte[] json ? Format.read(json, section.type()) : entry);
    stored.forEach((key, entry) -> entries.put(key, section.type().cast(entry)));
    return entries;
  }

  @Override
  public <T> void post(Section<T> section, Map<String, T> entries) {
    if (!entries.isEmpty()) {
      sender.accept(
          entries.entrySet().stream()
              .map(entry -> record(section, entry.getKey(), entry.getValue()))
              .toList());
    }
  }

  @Override
  public void remove(Section<?> section, String key) {
    sender.accept(List.of(record(section, key, null)));
  }

  private ProducerRecord<byte[], byte[]> record(
      Section<?> section, String key, @Nullable Object entry) {
    return Format.entry(topic.name(), section.name() + "/" + key, entry);
  }

  private void accept(String storedKey, ConsumerRecord<byte[], byte[]> record) {
    String[] key = storedKey.split("/", 2);
    if (key.length == 2) {
      sections
          .computeIfAbsent(key[0], name -> new HashMap<>())
          .compute(key[1], (name, old) -> record.value());
    }
  }

  @Override
  public synchronized void close() {
    topic.close();
  }
}
