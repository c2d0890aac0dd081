package dev.firn.capture.state;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.change.Change;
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

  void commit(CaptureStateUpdate update);

  @Override
  void close();
}
