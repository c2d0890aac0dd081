package dev.firn.snowflake;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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
    this.api = new StreamingApi(new IngestSession(component.http(), account, TIMEOUT));
  }

  /**
   * How many rows did not fit. The count never starts again, so one who keeps it also notices what
   * was skipped just before a crash.
   */
  public Map<String, Long> skipped(String table, Collection<String> channels) {
    Map<String, Long> counts = new HashMap<>();
    statuses(table, channels).forEach((channel, status) -> counts.put(channel, status.skipped()));
    return counts;
  }

  /**
   * What a file loader has in place of that count: the component's problem names the files that
   * earlier runs kept for this table, without waiting for its next row.
   */
  public void watchKeptFiles(String table) {
    component.watchKeptFiles(TableName.resolve(table, List.of()));
  }

  /** The committed offset tokens, empty where there is none. */
  public Map<String, String> tokens(String table, Collection<String> channels) {
    Map<String, String> tokens = new HashMap<>();
    statuses(table, channels)
        .forEach(
            (channel, status) -> tokens.put(channel, Objects.toString(status.committed(), "")));
    return tokens;
  }

  private Map<String, ChannelStatus> statuses(String table, Collection<String> channels) {
    try {
      return api.statuses(TableName.resolve(table, List.of()), channels);
    } catch (IngestException e) {
      // A table has no default pipe until the first channel is opened on it.
      if (e.reason() == IngestException.Reason.CHANNEL_LOST) {
        return Map.of();
      }
      throw e;
    }
  }
}
