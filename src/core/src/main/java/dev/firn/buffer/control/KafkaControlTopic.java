package dev.firn.buffer.control;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CompactedTopic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** A {@link ControlTopic} in a compacted topic, keyed by kind and key. */
public final class KafkaControlTopic implements ControlTopic, AutoCloseable {

  private final CompactedTopic topic;
  private final Consumer<List<ProducerRecord<byte[], byte[]>>> sender;

  /** By kind and key. An entry is its JSON's bytes until it is first asked for. */
  private final Map<String, Map<String, Object>> entriesByKind = new HashMap<>();

  public KafkaControlTopic(
      CompactedTopic topic, Consumer<List<ProducerRecord<byte[], byte[]>>> sender) {
    this.topic = topic;
    this.sender = sender;
  }

  @Override
  public synchronized <T> Map<String, T> read(ControlEntry<T> kind) {
    topic.catchUp(entriesByKind::clear, this::accept);
    Map<String, T> entries = new HashMap<>();
    Map<String, Object> stored =
        entriesByKind.computeIfAbsent(kind.name(), name -> new HashMap<>());
    stored.replaceAll(
        (key, entry) ->
            entry instanceof byte[] json ? RecordFormat.read(json, kind.type()) : entry);
    stored.forEach((key, entry) -> entries.put(key, kind.type().cast(entry)));
    return entries;
  }

  @Override
  public <T> void post(ControlEntry<T> kind, Map<String, T> entries) {
    if (!entries.isEmpty()) {
      sender.accept(
          entries.entrySet().stream()
              .map(entry -> record(kind, entry.getKey(), entry.getValue()))
              .toList());
    }
  }

  @Override
  public void remove(ControlEntry<?> kind, String key) {
    sender.accept(List.of(record(kind, key, null)));
  }

  /** The further destinations that have ever posted here. */
  public synchronized List<String> destinations() {
    topic.catchUp(entriesByKind::clear, this::accept);
    return entriesByKind.entrySet().stream()
        .filter(kind -> kind.getKey().contains("@") && !kind.getValue().isEmpty())
        .map(kind -> kind.getKey().substring(kind.getKey().indexOf('@') + 1))
        .distinct()
        .toList();
  }

  private ProducerRecord<byte[], byte[]> record(
      ControlEntry<?> kind, String key, @Nullable Object entry) {
    return RecordFormat.entry(topic.name(), kind.name() + "/" + key, entry);
  }

  private void accept(String storedKey, ConsumerRecord<byte[], byte[]> record) {
    String[] key = storedKey.split("/", 2);
    if (key.length == 2) {
      entriesByKind
          .computeIfAbsent(key[0], name -> new HashMap<>())
          .compute(key[1], (name, old) -> record.value());
    }
  }

  @Override
  public synchronized void close() {
    topic.close();
  }
}
