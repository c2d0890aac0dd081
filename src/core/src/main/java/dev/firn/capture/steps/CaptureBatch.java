package dev.firn.capture.steps;

import dev.firn.buffer.DeadLetter;
import dev.firn.capture.steps.RowCompletion.Group;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The body of an exchange of a capture route: a list of changes, whose class says how far they have
 * come.
 */
public abstract sealed class CaptureBatch extends AbstractList<Change> {

  /** Numbered, from the log and from snapshots. {@code completeRows} takes it. */
  public static final class Sequenced extends CaptureBatch {
    /**
     * The changes that lack values for which the warehouse has nothing to fall back on: a large
     * value across a change of key or beside a snapshot, or a column that is not logged.
     */
    final Map<Group, List<Change>> incomplete = new LinkedHashMap<>();

    /** The changes that were read by their keys, and not by a snapshot. */
    public final Set<Long> rereadSeqs = new HashSet<>();

    public Sequenced(List<Change> changes) {
      super(changes, new ArrayList<>());
    }

    public boolean lacksValuesOf(TableId table) {
      return incomplete.keySet().stream().anyMatch(group -> group.schema().table().equals(table));
    }

    /**
     * Adds a change from the log.
     *
     * @param trusted whether the warehouse's earlier values will do for those that an update omits
     */
    public void append(Change change, SourceTable definition, boolean trusted) {
      changes.add(change);
      Group group = Group.lackedBy(change, definition, trusted);
      if (group != null) {
        incomplete.computeIfAbsent(group, first -> new ArrayList<>()).add(change);
      }
    }
  }

  /** With the values that the log left out. {@code beforeKafka} takes it. */
  public static final class Completed extends CaptureBatch {
    final Set<Long> rereadSeqs;

    Completed(Sequenced batch) {
      super(batch.changes, batch.chunks);
      this.rereadSeqs = batch.rereadSeqs;
    }
  }

  /** As the user's steps have made it. {@code commitToKafka} takes it. */
  public static final class Transformed extends CaptureBatch {
    /** For the changes that a step failed on. */
    final List<DeadLetter> deadLetters;

    Transformed(List<Change> changes, List<NumberedChunk> chunks, List<DeadLetter> deadLetters) {
      super(changes, chunks);
      this.deadLetters = deadLetters;
    }
  }

  /** In Kafka, together with the source's position. */
  public static final class Committed extends CaptureBatch {
    Committed(List<Change> changes) {
      super(changes, List.of());
    }
  }

  public List<Change> changes;

  /** Rows that no step needs to see, beside the changes and in their order. */
  public final List<NumberedChunk> chunks;

  private CaptureBatch(List<Change> changes, List<NumberedChunk> chunks) {
    this.changes = changes;
    this.chunks = chunks;
  }

  /** Its changes and the rows of its chunks. */
  public int records() {
    return size() + chunks.stream().mapToInt(each -> each.chunk().rows()).sum();
  }

  @Override
  public Change get(int index) {
    return changes.get(index);
  }

  @Override
  public int size() {
    return changes.size();
  }
}
