package dev.firn.snowflake;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.streaming.ChannelStatus;
import dev.firn.snowflake.streaming.StreamingApi;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Asks Snowpipe Streaming about the channels of a table's default pipe, without opening them. A
 * table is {@code DATABASE.SCHEMA.TABLE}, and a channel that does not exist is left out.
 *
 * <p>Not public API.
 */
public final class ChannelReports {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final SnowflakeComponent component;
  private final StreamingApi api;

  public ChannelReports(SnowflakeComponent component, SnowflakeAccount account) {
    this.component = component;
    this.api = new StreamingApi(component.newRestClient(account, TIMEOUT));
  }

  /**
   * How many rows did not fit. The count never starts again, so one who keeps it also notices what
   * was skipped just before a crash.
   */
  public Map<String, Long> skipped(String table, Collection<String> channels) {
    return read(table, channels, ChannelStatus::skipped);
  }

  /**
   * What a file loader has in place of that count: the component's problem names the files that
   * earlier runs kept for this table, without waiting for its next row.
   */
  public void watchKeptFiles(String table) {
    component.watchKeptFiles(QualifiedName.parse(table, List.of()));
  }

  /** The committed offset tokens, empty where there is none. */
  public Map<String, String> tokens(String table, Collection<String> channels) {
    return read(table, channels, status -> Objects.toString(status.committed(), ""));
  }

  private <T> Map<String, T> read(
      String table, Collection<String> channels, Function<ChannelStatus, T> part) {
    try {
      return api.statuses(QualifiedName.parse(table, List.of()), channels).entrySet().stream()
          .collect(Collectors.toMap(Map.Entry::getKey, entry -> part.apply(entry.getValue())));
    } catch (IngestException e) {
      // A table has no default pipe until the first channel is opened on it.
      if (e.reason() == IngestException.Reason.CHANNEL_LOST) {
        return Map.of();
      }
      throw e;
    }
  }
}
