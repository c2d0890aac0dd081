package dev.firn.capture.state;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.change.Change;
import dev.firn.change.ChunkTally;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.util.Collection;

/** Kafka, as the one session that may write a source's changes has it. */
public interface CaptureStore extends AutoCloseable {

  /** All that earlier sessions committed. */
  StateTopic.Stored storedState();

  ControlTopic controlTopic();

  /** Returns once it is stored, whether or not a transaction follows. */
  void addDeadLetter(DeadLetter deadLetter);

  /** Makes the topics that these tables lack, and begins a transaction. */
  void begin(Collection<CapturedTable> tables);

  /** Returns the partition that the change goes to. */
  int send(Change change, CapturedTable table);

  /** Returns the table's chunks with this one. */
  ChunkTally send(NumberedChunk chunk, CapturedTable table);

  void commit(CaptureStateUpdate update);

  /** The offset of the oldest chunk that Kafka still has. */
  long oldestChunk();

  /** Lets Kafka delete the chunks before an offset. */
  void releaseChunks(long before);

  @Override
  void close();
}
