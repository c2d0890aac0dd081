package dev.firn.source.mysql;

import dev.firn.source.SourceException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;

/**
 * Runs a Debezium connector's task on the caller's thread. Debezium's engine would store offsets on
 * a schedule of its own and restart from them unasked; here the caller keeps the position.
 */
final class DebeziumTask implements AutoCloseable {

  private final SourceTask task;
  private final @Nullable Map<String, Object> offset;

  private DebeziumTask(SourceTask task, @Nullable Map<String, Object> offset) {
    this.task = task;
    this.offset = offset;
  }

  /** Starts the task after the offset, or where its settings say if there is none. */
  static DebeziumTask start(
      SourceTask task, Map<String, String> settings, @Nullable Map<String, Object> offset) {
    Map<String, String> withoutRetries = new HashMap<>(settings);
    withoutRetries.put("errors.max.retries", "0");
    DebeziumTask started = new DebeziumTask(task, offset);
    task.initialize(started.new Context(withoutRetries));
    try {
      task.start(withoutRetries);
    } catch (RuntimeException e) {
      try {
        task.stop();
      } catch (RuntimeException alsoFailed) {
        e.addSuppressed(alsoFailed);
      }
      throw e;
    }
    return started;
  }

  /** Waits at most the connector's {@code poll.interval.ms}, and throws what ended its reader. */
  List<SourceRecord> poll() {
    try {
      List<SourceRecord> records = task.poll();
      return records == null ? List.of() : records;
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  @Override
  public void close() {
    task.stop();
  }

  private static SourceException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SourceException(
        SourceException.Kind.OUTAGE, "reading the log was interrupted", cause);
  }

  /** A connector reads one database, so every partition that it asks about is that one. */
  private final class Context implements SourceTaskContext, OffsetStorageReader {

    private final Map<String, String> settings;

    Context(Map<String, String> settings) {
      this.settings = settings;
    }

    @Override
    public Map<String, String> configs() {
      return settings;
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
      return this;
    }

    @Override
    public @Nullable PluginMetrics pluginMetrics() {
      return null;
    }

    @Override
    public <T> @Nullable Map<String, Object> offset(Map<String, T> partition) {
      return offset;
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(
        Collection<Map<String, T>> partitions) {
      Map<Map<String, T>, Map<String, Object>> offsets = new HashMap<>();
      partitions.forEach(partition -> offsets.put(partition, offset));
      return offsets;
    }
  }
}
