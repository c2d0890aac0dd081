package dev.firn.verify;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.firn.change.MissingValue;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One row at both ends, and its changes. It has {@link #HIDDEN} for what must not be shown.
 *
 * @param target null until the table is in Snowflake
 * @param differs the columns whose values differ
 * @param changes oldest first
 */
public record RowTrace(
    String table,
    @Nullable String target,
    Map<String, @Nullable Object> key,
    List<String> columns,
    Side source,
    Side snowflake,
    List<String> differs,
    List<TracedChange> changes,
    List<String> notes) {

  public static final MissingValue HIDDEN = new MissingValue("hidden");

  /** Whether an end has the row. */
  public enum Presence {
    @JsonProperty("present")
    PRESENT,
    @JsonProperty("missing")
    MISSING,
    /** The source has it, and a step keeps it from this table. */
    @JsonProperty("filtered")
    FILTERED,
    /** Snowflake keeps it as deleted. */
    @JsonProperty("deleted")
    DELETED,
    /** It was not looked up, and a note says why. */
    @JsonProperty("unknown")
    UNKNOWN
  }

  /** How far a change has come. */
  public enum Progress {
    IN_KAFKA("in Kafka"),
    IN_CHANGE_LOG("in the change log"),
    APPLIED("applied"),
    DEAD_LETTER("dead letter");

    private final String text;

    Progress(String text) {
      this.text = text;
    }

    @JsonValue
    @Override
    public String toString() {
      return text;
    }
  }

  /** One end. Its row is empty unless it is present. */
  public record Side(Presence state, Map<String, @Nullable Object> row) {
    static Side of(Presence state) {
      return new Side(state, Map.of());
    }
  }

  /**
   * One change.
   *
   * @param time of its commit at the source; of a dead letter, when it was set aside
   * @param op null for a dead letter that is known by its key alone
   * @param values of an update, those that differ from the change before it
   * @param cause why it is a dead letter
   */
  public record TracedChange(
      long seq,
      @Nullable Instant time,
      @Nullable String op,
      Progress progress,
      Map<String, @Nullable Object> values,
      @Nullable String cause) {}

  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return "a trace in " + table;
  }
}
