package dev.firn.debeziumtopic.event;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.change.Op;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * What an envelope's {@code source} says about where its change was read.
 *
 * @param database as {@code SERVER/DATABASE}, the server being the connector's topic prefix
 * @param entry null for a snapshot's row, and where the envelope has no position
 */
public record EventSourceInfo(
    @Nullable String database, @Nullable LogEntry entry, SnapshotRow snapshot) {

  static final EventSourceInfo NONE = new EventSourceInfo(null, null, SnapshotRow.NONE);

  /** Which of its table's rows a snapshot has read. An incremental snapshot counts as none. */
  public enum SnapshotRow {
    NONE,
    FIRST,
    MIDDLE,
    LAST
  }

  /**
   * What is the same each time that Debezium sends a change.
   *
   * @param exact false for a connector whose positions Firn does not know. The time stands in
   * @param millis the source's time; 0 if it gives none
   * @param detail tells changes of one position apart, where the connector can
   */
  public record LogEntry(LogPosition position, boolean exact, long millis, int detail) {}

  /** A place in a database's log, which several changes can share. Part of a stored format. */
  public record LogPosition(String major, String minor) implements Comparable<LogPosition> {

    /** Orders digits without padding, and text with it. */
    private static final Comparator<String> PART =
        Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private static final Comparator<LogPosition> ORDER =
        Comparator.comparing(LogPosition::major, PART).thenComparing(LogPosition::minor, PART);

    @Override
    public int compareTo(LogPosition other) {
      return ORDER.compare(this, other);
    }
  }

  static EventSourceInfo of(JsonNode source, Op op) {
    String server = text(source, "name");
    String database = text(source, "db");
    return new EventSourceInfo(
        server.isEmpty() && database.isEmpty() ? null : server + "/" + database,
        op == Op.READ ? null : entry(source),
        op == Op.READ ? snapshotRow(text(source, "snapshot")) : SnapshotRow.NONE);
  }

  private static SnapshotRow snapshotRow(String mark) {
    return switch (mark) {
      case "first", "first_in_data_collection" -> SnapshotRow.FIRST;
      case "true" -> SnapshotRow.MIDDLE;
      case "last", "last_in_data_collection" -> SnapshotRow.LAST;
      default -> SnapshotRow.NONE;
    };
  }

  private static @Nullable LogEntry entry(JsonNode source) {
    long millis = source.path("ts_ms").asLong();
    return switch (text(source, "connector")) {
      // Transactions come in the order of their commits, and a sequence starts with the last one's.
      case "postgresql" ->
          exact(firstNumber(text(source, "sequence")), text(source, "lsn"), millis, 0);
      case "mysql", "mariadb" ->
          exact(text(source, "file"), text(source, "pos"), millis, source.path("row").asInt());
      case "sqlserver" -> exact(text(source, "commit_lsn"), text(source, "change_lsn"), millis, 0);
      case "" -> null;
      default -> {
        LogPosition time = new LogPosition("", Long.toString(millis));
        yield millis <= 0 ? null : new LogEntry(time, false, millis, source.toString().hashCode());
      }
    };
  }

  private static @Nullable LogEntry exact(String major, String minor, long millis, int detail) {
    return minor.isEmpty()
        ? null
        : new LogEntry(new LogPosition(major, minor), true, millis, detail);
  }

  /** Of {@code ["24023928","24023990"]}; empty where that is null. */
  private static String firstNumber(String sequence) {
    int end = sequence.startsWith("[\"") ? sequence.indexOf('"', 2) : -1;
    return end < 0 ? "" : sequence.substring(2, end);
  }

  private static String text(JsonNode source, String field) {
    return source.path(field).asText("");
  }
}
