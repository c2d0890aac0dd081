package dev.firn.debeziumtopic.event;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.connect.ConnectValue;
import dev.firn.debeziumtopic.event.EventSourceInfo.LogEntry;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change as a record has it. A tombstone is a delete that names no table.
 *
 * @param key the columns of the record's key; none where it names none
 * @param sentAt when Debezium made the record, which orders a topic's partitions
 * @param blanksNulls whether its converter sends NULL as 0, '' or false
 */
public record DebeziumEvent(
    @Nullable TableId table,
    Op op,
    ChangeOrigin origin,
    List<String> key,
    @Nullable EventRow before,
    @Nullable EventRow after,
    Instant sentAt,
    EventSourceInfo source,
    boolean blanksNulls) {

  public DebeziumEvent of(TableId known, @Nullable String database) {
    EventSourceInfo from = new EventSourceInfo(database, null, EventSourceInfo.SnapshotRow.NONE);
    return new DebeziumEvent(known, op, origin, key, before, after, sentAt, from, blanksNulls);
  }

  /** A truncation of its table, at its place. */
  public DebeziumEvent asTruncation() {
    return new DebeziumEvent(
        table, Op.TRUNCATE, origin, key, null, null, sentAt, source, blanksNulls);
  }

  public boolean isOfSameTable(DebeziumEvent other) {
    return Objects.equals(table, other.table)
        && Objects.equals(source.database(), other.source.database());
  }

  /** Whether the log has it before the other, or it is the same change. */
  public boolean isNoLaterThan(DebeziumEvent other) {
    LogEntry own = source.entry();
    LogEntry theirs = other.source.entry();
    if (own == null || theirs == null || !own.exact() || own.millis() > theirs.millis()) {
      return false;
    }
    int order = own.position().compareTo(theirs.position());
    return order < 0 || (order == 0 && fingerprint() == other.fingerprint());
  }

  /**
   * Tells the changes of one position apart. Java's own hashes would not: they are the same for the
   * rows (1, 31) and (2, 0).
   */
  public long fingerprint() {
    LogEntry entry = requireNonNull(source.entry());
    return mix(
        mix(mix(mix(mix(1, op.name().charAt(0)), entry.millis()), entry.detail()), before), after);
  }

  private static long mix(long start, @Nullable EventRow row) {
    long hash = mix(start, row == null ? -1 : row.values().size());
    for (ConnectValue datum : row == null ? List.<ConnectValue>of() : row.values().values()) {
      String text = datum.value() == null ? "" : datum.text();
      hash = mix(hash, datum.value() == null ? -1 : text.length());
      for (int i = 0; i < text.length(); i++) {
        hash = mix(hash, text.charAt(i));
      }
    }
    return hash;
  }

  private static long mix(long hash, long value) {
    return Long.rotateLeft((hash ^ value) * 0x9E3779B97F4A7C15L, 29);
  }

  /** Whether the new row has a value that may stand for NULL. */
  public boolean mayHaveLostNull() {
    return blanksNulls
        && after != null
        && after.values().entrySet().stream()
            .filter(column -> !key.contains(column.getKey()))
            .anyMatch(column -> column.getValue().value() != null && column.getValue().isBlank());
  }

  public Stream<EventRow> rows() {
    return Stream.of(after, before).filter(Objects::nonNull);
  }
}
