package dev.firn.source;

import java.util.List;
import java.util.Map;

/** Finds and removes what capture has left on a source's server. */
public interface SourceTeardown extends AutoCloseable {
  /**
   * Something that capture uses, such as a replication slot.
   *
   * @param removal the statement that removes it
   */
  record ServerObject(String description, boolean madeByFirn, String removal) {}

  /** Whether some process is capturing the source. */
  boolean isInUse();

  /**
   * Lists what exists now.
   *
   * @param sourceState as capture stored it; empty once Kafka's data is gone
   */
  List<ServerObject> find(String pipelineName, Map<String, String> sourceState);

  void remove(ServerObject object);

  @Override
  void close();
}
