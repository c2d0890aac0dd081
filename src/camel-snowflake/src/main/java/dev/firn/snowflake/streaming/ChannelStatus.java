package dev.firn.snowflake.streaming;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/**
 * What Snowflake says of a channel. Its last error message is left out, as it may quote a row.
 *
 * @param skipped how many rows it has ever skipped
 * @param lastSkipped an offset token at or beyond the last of them
 */
public record ChannelStatus(
    String code, @Nullable String committed, long skipped, @Nullable String lastSkipped) {

  static ChannelStatus of(JsonNode status) {
    return new ChannelStatus(
        status.path("channel_status_code").asText("SUCCESS"),
        status.path("last_committed_offset_token").textValue(),
        status.path("rows_error_count").asLong(status.path("rows_errors").asLong()),
        status.path("last_error_offset_upper_bound").textValue());
  }

  boolean isHealthy() {
    return code.equals("SUCCESS") || code.equals("ACTIVE");
  }
}
