package dev.firn.debeziumtopic;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.TableRules;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.connect.registry.RegistryDecoder;
import dev.firn.source.ChangeStream;
import dev.firn.source.Source;
import dev.firn.source.SourceInspector;
import dev.firn.source.TableReader;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The topics of one {@code topic.*} block with {@code as = debezium}. */
public final class DebeziumTopicSource implements Source {
  private final TopicSettings block;
  private final @Nullable RegistryDecoder registry;
  private final TableRules rules;
  private final Supplier<SourceBuffer> buffers;

  public DebeziumTopicSource(
      TopicSettings settings, TableRules rules, Supplier<SourceBuffer> buffer) {

    this.block = settings;
    this.registry = RegistryDecoder.of(settings);
    this.rules = rules;
    this.buffers = buffer;
  }

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> state) {
    return open(state, false);
  }

  /** Goes on from the oldest records that are left, and keeps every table as it is. */
  @Override
  public ChangeStream streamAfterGap(Map<String, String> debezium, Map<String, String> state) {
    return open(state, true);
  }

  private ChangeStream open(Map<String, String> state, boolean passGaps) {
    SourceBuffer buffer = buffers.get();
    TableInference inference = new TableInference(rules, state);
    DebeziumTopicConsumer consumer = new DebeziumTopicConsumer(buffer, block, registry, state);
    try {
      consumer.discover(passGaps);

      return new DebeziumTopicStream(buffer, block, inference, consumer, state);
    } catch (RuntimeException e) {
      consumer.close();
      throw e;
    }
  }

  @Override
  public boolean hasTables() {
    return false;
  }

  @Override
  public TableReader reader() {
    throw noTables();
  }

  @Override
  public SourceInspector inspector() {
    throw noTables();
  }

  private SettingsException noTables() {
    return new SettingsException(
        "topic.%s has only its topics' records, and no database to read rows from."
            .formatted(block.name()));
  }
}
