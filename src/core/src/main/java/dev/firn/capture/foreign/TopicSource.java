package dev.firn.capture.foreign;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.SchemaRegistry;
import dev.firn.config.SettingsException;
import dev.firn.config.TableRules;
import dev.firn.config.TopicSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.TableReader;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The topics of one {@code topic.*} block with {@code as = debezium}. */
public final class TopicSource implements Source {
  private final TopicSettings block;
  private final @Nullable SchemaRegistry registry;
  private final TableRules rules;
  private final Supplier<SourceBuffer> buffers;

  public TopicSource(TopicSettings settings, TableRules rules, Supplier<SourceBuffer> buffer) {

    this.block = settings;
    this.registry = SchemaRegistry.of(settings.registry());
    this.rules = rules;
    this.buffers = buffer;
  }

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> notes) {
    return open(notes, false);
  }

  /** Goes on from the oldest records that are left, and keeps every table as it is. */
  @Override
  public ChangeStream streamAfterGap(Map<String, String> debezium, Map<String, String> notes) {
    return open(notes, true);
  }

  private ChangeStream open(Map<String, String> notes, boolean passGaps) {
    SourceBuffer buffer = buffers.get();
    Shapes shapes = new Shapes(rules, notes);
    Envelopes envelopes = new Envelopes(block.name(), registry);
    Feed feed = new Feed(buffer, block::includes, envelopes, notes);
    try {
      feed.discover(passGaps);

      return new TopicStream(buffer, block, shapes, feed, envelopes, notes);
    } catch (RuntimeException e) {
      feed.close();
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
  public Inspector inspector() {
    throw noTables();
  }

  private SettingsException noTables() {
    return new SettingsException(
        "topic.%s has only its topics' records, and no database to read rows from."
            .formatted(block.name()));
  }
}
