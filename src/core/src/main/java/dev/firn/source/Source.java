package dev.firn.source;

import java.util.Map;
import java.util.Optional;

/** One configured database server. Making one opens no connection. */
public interface Source {

  /**
   * Checks the server, prepares it, and starts to read its log.
   *
   * @param debezium the options of the route's Debezium endpoint. The source adds the connection
   *     and what it depends on, and then the user's {@code debezium.*} settings
   * @param sourceState that of all the batches that reached Kafka. With none, the stream starts
   *     now, and defines every selected table afresh
   * @throws SourceException when it cannot; a gap is never passed over
   */
  ChangeStream stream(Map<String, String> debezium, Map<String, String> sourceState);

  /** Starts anew once a person has accepted a gap. The source state is that from before it. */
  default ChangeStream streamAfterGap(
      Map<String, String> debezium, Map<String, String> sourceState) {
    return stream(debezium, Map.of());
  }

  /**
   * False where there is only the log, and so neither a reader nor an inspector. Such a source
   * changes a column's type only to one that the column's earlier values convert to.
   */
  default boolean hasTables() {
    return true;
  }

  /** A reader with a connection of its own. */
  TableReader reader();

  /** Reads tables for {@code verify}, on a connection of its own. */
  SourceInspector inspector();

  /** Where one job's snapshots and scans go, if not to this server. It opens no connection. */
  default Optional<ReadReplica> replica() {
    return Optional.empty();
  }
}
