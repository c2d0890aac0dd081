package dev.firn.capture.state;

import dev.firn.buffer.CaptureWriter;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.PipelineJournal;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableState;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Making one fences every earlier writer of the source, so none can add to what it then reads. */
public final class KafkaCaptureStore implements CaptureStore {

  private static final Logger LOG = LoggerFactory.getLogger(KafkaCaptureStore.class);

  private final SourceBuffer buffer;
  private final CaptureWriter writer;
  private final Set<String> existingTopics = new HashSet<>();

  /** The last {@code seq} of each table that has gone since this writer began, by its key. */
  private final Map<String, Long> gone = new HashMap<>();

  private boolean hasChunkTopic;

  public KafkaCaptureStore(SourceBuffer buffer) {
    this.buffer = buffer;
    this.writer = buffer.takeOver();
  }

  @Override
  public StateTopic.Stored storedState() {
    // The producers that knew these topics are closed or fenced.
    Set.copyOf(controlTopic().read(ControlEntry.GONE_IN_USE).keySet())
        .forEach(table -> controlTopic().remove(ControlEntry.GONE_IN_USE, table));
    StateTopic.Stored stored = buffer.state().stored();
    if (stored.position() == null) {
      try (PipelineJournal journal = buffer.cluster().openJournal()) {
        EpochConsent.takeFromTeardown(
            journal.controlTopic(), buffer.topics().source(), buffer.controlTopic());
      }
    }
    return stored;
  }

  @Override
  public ControlTopic controlTopic() {
    return buffer.controlTopic();
  }

  /** It has no value: the steps that would have hidden parts of that did not finish. */
  @Override
  public void addDeadLetter(DeadLetter deadLetter) {
    buffer.deadLetters().add(deadLetter, null, new RecordHeaders());
  }

  @Override
  public void begin(Collection<CapturedTable> tables) {
    Map<String, Integer> missing = new HashMap<>();
    for (CapturedTable table : tables) {
      if (table.phase() != CapturePhase.GONE && !existingTopics.contains(table.topic())) {
        missing.put(table.topic(), table.partitions());
      }
    }
    if (!missing.isEmpty()) {
      buffer.createTableTopics(missing);
      existingTopics.addAll(missing.keySet());
    }
    writer.begin();
  }

  @Override
  public int send(Change change, CapturedTable table) {
    return writer.send(change, topicOf(table), table.partitions());
  }

  /** A table can come and go within one batch. */
  private String topicOf(CapturedTable table) {
    if (existingTopics.add(table.topic())) {
      buffer.createTableTopics(Map.of(table.topic(), table.partitions()));
    }
    return table.topic();
  }

  @Override
  public ChunkTally send(NumberedChunk chunk, CapturedTable table) {
    if (!hasChunkTopic) {
      buffer.createChunkTopic();
      hasChunkTopic = true;
    }
    return writer.send(chunk, table.chunks(), topicOf(table), table.partitions());
  }

  @Override
  public long oldestChunk() {
    ClusterMetadata metadata = buffer.cluster().metadata();
    boolean exists = !metadata.topicIds(List.of(buffer.topics().chunks())).isEmpty();
    return exists
        ? metadata.beginnings(List.of(chunkPartition())).getOrDefault(chunkPartition(), 0L)
        : 0;
  }

  @Override
  public void releaseChunks(long before) {
    // Without the right to delete, the topic's retention does it later.
    var unused =
        buffer
            .cluster()
            .admin()
            .deleteRecords(Map.of(chunkPartition(), RecordsToDelete.beforeOffset(before)))
            .all()
            .whenComplete(
                (done, failure) -> LOG.debug("Deleting the chunks before {}", before, failure));
  }

  private TopicPartition chunkPartition() {
    return new TopicPartition(buffer.topics().chunks(), 0);
  }

  @Override
  public void commit(CaptureStateUpdate update) {
    Map<String, Long> going = new HashMap<>();
    for (StoredTable entry : update.tables()) {
      TableState table = entry.state();
      if (table.phase() == CapturePhase.GONE && existingTopics.remove(table.topic())) {
        going.put(table.table().key(), table.lastSeq());
      }
    }
    if (!going.isEmpty()) {
      // Before `teardown --gone` can see that they have gone.
      controlTopic().post(ControlEntry.GONE_IN_USE, going);
      gone.putAll(going);
    }
    writer.commit(update);
  }

  /**
   * Whether a topic that this writer may have written to is being removed. A producer goes on
   * asking for such a topic, and many brokers then make it again, with their own defaults.
   */
  public boolean isOutdated() {
    return !gone.isEmpty()
        && !Collections.disjoint(
            gone.entrySet(), controlTopic().read(ControlEntry.REMOVED_TABLES).entrySet());
  }

  @Override
  public void close() {
    writer.close();
  }
}
