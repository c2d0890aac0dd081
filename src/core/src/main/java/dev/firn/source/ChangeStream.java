package dev.firn.source;

import dev.firn.change.TableId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A source's log. After a {@link SourceException} it is closed and opened again. Only {@link #mark}
 * and {@link #abort} may be called from other threads.
 */
public interface ChangeStream extends AutoCloseable {

  /**
   * The next batch, which is empty if nothing came within some tens of milliseconds. The first
   * batch defines every selected table: a table that it leaves out is gone.
   */
  LogBatch poll();

  /**
   * Says that Kafka has every batch polled so far, so the source may release that much of its log.
   */
  void confirm();

  /**
   * Like {@link #confirm}, but for the batches up to this one, where later ones have been polled.
   */
  default void confirmThrough(LogBatch last) {}

  /**
   * Marks the present end of the log. Even on an idle source, a batch will soon report the mark as
   * passed, once all that was committed before this call has been delivered.
   *
   * @return a number that rises with each call
   */
  long mark();

  /**
   * Like {@link #mark}, but the mark is also not passed before every change to tables' definitions
   * and every {@link SourceEvent.SnapshotNeeded} up to now has been delivered.
   */
  long markAfterCatalog();

  /**
   * Says that capture holds these tables, and took none of their changes from the last batch. A
   * source that has only its log delivers no more of them, and keeps their place for a later
   * stream.
   *
   * @return source state to store with that batch, which replaces the batch's own
   */
  default Map<String, @Nullable String> withhold(Set<TableId> tables) {
    return Map.of();
  }

  /**
   * The selected tables with their comments, as the catalog last showed them, which may be ahead of
   * the stream. It is the very same list until the catalog shows another.
   */
  default List<SourceTable> catalog() {
    return List.of();
  }

  /** Fails any call that waits for a server which hangs. The stream must still be closed. */
  default void abort() {}

  @Override
  void close();
}
