package dev.firn.capture.state;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.PartialRead;
import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState.PartialReadProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One table's partial reads in the order in which they run. Parts go first: they are short, and may
 * bring rows in which a read of columns has to find its place.
 */
final class PartialReadQueue {
  private final List<PartialRead> reads;
  private long endSeq;
  private long columnsEndSeq;

  PartialReadQueue(List<PartialRead> stored, PartialReadProgress progress) {
    this.reads = new ArrayList<>(stored);
    this.endSeq = progress.endSeq();
    this.columnsEndSeq = progress.columnsEndSeq();
  }

  List<PartialRead> all() {
    return List.copyOf(reads);
  }

  boolean isEmpty() {
    return reads.isEmpty();
  }

  PartialReadProgress progress() {
    return new PartialReadProgress(
        isEmpty() ? null : reads.get(0).progress(), endSeq, columnsEndSeq);
  }

  void add(PartialRead read) {
    List<PartialRead> joined = reads.stream().filter(due -> joins(due, read)).toList();
    reads.removeAll(joined);
    reads.add(joined.stream().reduce(PartialRead::and).map(due -> due.and(read)).orElse(read));
    reads.sort(Comparator.comparing(due -> due.selector() == null));
  }

  /**
   * One that has begun goes on, or frequent requests would never let it end. But for further
   * columns it starts over: a history fills a new column in place only in a row that nothing has
   * touched since the column came.
   */
  private static boolean joins(PartialRead due, PartialRead read) {
    return Objects.equals(due.selector(), read.selector())
        && (read.selector() == null || Objects.equals(due.gone(), read.gone()))
        && (due.progress() == null || !read.columns().isEmpty());
  }

  /** Takes a new schema's names. False if a column has changed that picks the rows to remove. */
  boolean follow(TableSchema before, TableSchema now) {
    reads.replaceAll(read -> read.withColumns(successors(read.columns(), before, now)));
    reads.removeIf(read -> read.keysOnly() && read.gone() == null);
    return reads.stream()
        .flatMap(read -> read.testedColumns().stream())
        .allMatch(name -> before.column(name).equals(now.column(name)));
  }

  /** Where one has lost its id, any new column may have been converted from it. */
  private static Set<String> successors(Set<String> names, TableSchema before, TableSchema now) {
    Map<Integer, String> former = new HashMap<>();
    before.columns().forEach(column -> former.put(column.id(), column.name()));
    Set<String> found = new HashSet<>();
    Set<String> added = new HashSet<>();
    for (Column column : now.columns()) {
      String name = former.get(column.id());
      if (name == null) {
        added.add(column.name());
      } else if (names.contains(name)) {
        found.add(column.name());
      }
    }
    if (found.size() < names.size()) {
      found.addAll(added);
    }
    return found;
  }

  void replaceAll(UnaryOperator<PartialRead> change) {
    reads.replaceAll(change);
  }

  void advance(TableSnapshot progress) {
    reads.set(0, reads.get(0).with(progress));
  }

  /** Returns how the first one has ended. */
  TableSnapshot end(long seq) {
    PartialRead done = reads.remove(0);
    endSeq = seq;
    if (!done.columns().isEmpty()) {
      columnsEndSeq = seq;
    }
    return requireNonNull(done.progress());
  }

  void clear() {
    reads.clear();
  }

  @Nullable String note() {
    if (isEmpty()) {
      return null;
    }
    return reads.get(0).note()
        + (reads.size() > 1 ? "; further reads due: " + (reads.size() - 1) : "");
  }
}
