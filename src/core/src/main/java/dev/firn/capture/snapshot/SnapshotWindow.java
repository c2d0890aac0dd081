package dev.firn.capture.snapshot;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceException;
import dev.firn.source.TableReader;
import dev.firn.warehouse.changelog.RowKeyBuilder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The changes that the stream brings for a table while it is being read. A read sees some of them
 * and not others, and this is what keeps either from undoing or repeating the other.
 *
 * <p>With a key, every change flows, and a row that was read is dropped if its key changed since
 * the read began. Without one, the table is read as of one moment, and only the changes which that
 * moment does not include flow. A cascade names no keys, so its record is repeated after each read
 * that began before it.
 */
final class SnapshotWindow {

  /** Past this, the read is repeated. A replica's lag must fit, so it grows with the heap. */
  static final long MOST_BYTES = Math.max(32 << 20, Runtime.getRuntime().maxMemory() / 16);

  private static final int BYTES_PER_KEY = 160;
  private static final int BYTES_PER_VALUE = 64;

  /** The changes that a read must see, and how many there have been in all. */
  record Seen(Collection<ChangeOrigin> origins, long count) {}

  private final boolean keyed;
  private final RowKeyBuilder keys;
  private final Map<String, Long> lastChanged = new HashMap<>();

  /** The records of cascades, by their places among the changes. */
  private final NavigableMap<Long, Change> cascades = new TreeMap<>();

  /** For each read whose rows have no place yet, how many changes it has seen. */
  private final Queue<Long> openReads = new PriorityQueue<>();

  private final List<Change> withheld = new ArrayList<>();
  private Set<ChangeOrigin> unconfirmed = new LinkedHashSet<>();
  private long count;
  private TableReader.@Nullable ConsistentRead frozen;

  private long withheldBytes;
  private boolean readsReplica;
  private @Nullable SourceException doubt;

  SnapshotWindow(TableSchema schema) {
    this.keyed = !schema.keyless();
    this.keys = new RowKeyBuilder(schema);
  }

  /** Notes a streamed change, and says whether it may flow now. */
  synchronized boolean admit(Change change) {
    count++;
    if (frozen == null && !readsReplica) {
      unconfirmed.add(change.origin());
    }
    // The read will wait until it sees these, so their rows need not be remembered.
    if (openReads.isEmpty()) {
      return keyed;
    }
    if (change.bulk() != null) {
      cascades.put(count, change);
      return true;
    } else if (keyed) {
      lastChanged.put(keys.keyOf(change.row()), count);
      return true;
    }
    if (frozen != null && (withheld.isEmpty() || includes(frozen, change))) {
      return !includes(frozen, change);
    }
    withheld.add(change);
    for (Object value : change.row().values()) {
      withheldBytes += BYTES_PER_VALUE + (value instanceof String text ? text.length() : 0);
    }
    return false;
  }

  /** For the reader, before each read. */
  synchronized Seen beforeRead() {
    openReads.add(count);
    Seen seen = new Seen(unconfirmed, count);
    unconfirmed = new LinkedHashSet<>();
    return seen;
  }

  /** In place of {@link #beforeRead}, for a replica. Returns how many changes there have been. */
  synchronized long rememberFromNow() {
    readsReplica = true;
    return beforeRead().count();
  }

  /** For a read that sees so many changes, from which on they are being remembered already. */
  synchronized void rememberFrom(long seen) {
    openReads.add(seen);
  }

  synchronized void stopRemembering(long seen) {
    openReads.remove(seen);
  }

  /** For the reader, when all the table will be read as of one moment. */
  synchronized void frozeAt(TableReader.ConsistentRead moment) {
    frozen = moment;
    unconfirmed.clear();
  }

  /** The withheld changes that may flow after all, once the moment of the read is known. */
  synchronized List<Change> release() {
    TableReader.ConsistentRead moment = frozen;
    if (moment == null || withheld.isEmpty()) {
      return List.of();
    }
    withheldBytes = 0;
    List<Change> unseen = withheld.stream().filter(change -> !includes(moment, change)).toList();
    withheld.clear();
    return unseen;
  }

  private boolean includes(TableReader.ConsistentRead moment, Change change) {
    try {
      return moment.includes(change.origin());
    } catch (SourceException e) {
      doubt = e;
      return false;
    }
  }

  /** Why the rows are of no use, if it is unknown whether they hold some change. */
  synchronized @Nullable SourceException doubt() {
    return doubt;
  }

  /** The keys for which the stream has something as new as the read has. */
  synchronized Set<String> supersededIn(SnapshotRead read) {
    return lastChanged.entrySet().stream()
        .filter(changed -> changed.getValue() > read.changesBefore())
        .map(Map.Entry::getKey)
        .collect(toSet());
  }

  /** The cascades that the read may have missed, in order. */
  synchronized List<Change> cascadesAfter(SnapshotRead read) {
    return List.copyOf(cascades.tailMap(read.changesBefore(), false).values());
  }

  synchronized boolean isAmong(Set<String> superseded, Map<String, @Nullable Object> row) {
    return !superseded.isEmpty() && superseded.contains(keys.keyOf(row));
  }

  /**
   * Forgets the changes that all later reads have seen. A frozen one sees no more as it goes on.
   */
  synchronized void passed(SnapshotRead read) {
    if (frozen == null) {
      openReads.remove(read.changesBefore());
      long seenByAll = requireNonNullElse(openReads.peek(), count);
      lastChanged.values().removeIf(changed -> changed <= seenByAll);
      cascades.headMap(seenByAll, true).clear();
    }
  }

  /** A frozen read cannot go on from where it was, so it remembers however many keys it must. */
  synchronized boolean isTooLarge() {
    return withheldBytes > MOST_BYTES
        || (frozen == null
            && lastChanged.size() + cascades.size() + unconfirmed.size()
                > MOST_BYTES / BYTES_PER_KEY);
  }
}
