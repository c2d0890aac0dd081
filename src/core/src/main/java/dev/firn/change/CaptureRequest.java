package dev.firn.change;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Something that a command or a stage asks of capture, which answers in its {@link Checkpoint}.
 *
 * @param tables none for all of the source's
 * @param keys for {@link Kind#REREAD}: the rows, each as its key columns' values
 * @param by who asked; for {@link Kind#REPAIR}, why
 */
public record CaptureRequest(
    String id,
    Kind kind,
    List<TableId> tables,
    List<Map<String, @Nullable Object>> keys,
    String by,
    Instant at) {

  /** What is asked. */
  public enum Kind {
    /** Answer once snapshots have ended and Kafka has all that was committed before the request. */
    CATCH_UP,
    /** Read the tables again. The answer comes when that has begun. */
    SNAPSHOT,
    /** Read some rows of one table again, and delete those that the source no longer has. */
    REREAD,
    /** The tables lack changes, so read them again when their turn comes. */
    REPAIR
  }

  public static CaptureRequest of(Kind kind, List<TableId> tables, String by) {
    return new CaptureRequest(
        UUID.randomUUID().toString(), kind, tables, List.of(), by, Instant.now());
  }

  public static CaptureRequest reread(
      TableId table, List<Map<String, @Nullable Object>> keys, String by) {
    return new CaptureRequest(
        UUID.randomUUID().toString(), Kind.REREAD, List.of(table), keys, by, Instant.now());
  }

  /** The id under which apply asks for a snapshot that is later than this one. */
  public static String idOfApply(TableId table, long baselineSeq) {
    return "apply/" + table.key() + "/" + baselineSeq;
  }

  /** For a table that lacks changes up to a {@code seq}. Asking twice for those makes one. */
  public static CaptureRequest repair(TableId table, long seq, String reason) {
    String id = "repair/" + table.key() + "/" + seq;
    return new CaptureRequest(id, Kind.REPAIR, List.of(table), List.of(), reason, Instant.now());
  }

  /** The {@code seq} of a {@link #repair}, at which its table had that name. */
  public long repairSeq() {
    return Long.parseLong(id.substring(id.lastIndexOf('/') + 1));
  }

  @Override
  public String toString() {
    return kind + " " + tables + " by " + by;
  }
}
