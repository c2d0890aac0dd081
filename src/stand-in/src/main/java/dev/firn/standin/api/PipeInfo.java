package dev.firn.standin.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.Timing;
import java.time.Instant;

/**
 * The answer to the one undocumented call without which Snowflake's streaming SDK will not start.
 * Under load the SDK uploads files to the storage named here; that is the stand-in itself, which
 * refuses them, so nothing leaves the machine.
 */
final class PipeInfo {
  private PipeInfo() {}

  static ObjectNode pointingAt(String baseUrl) {
    ObjectNode info = ApiExchange.object();
    info.putObject("encryption_info")
        .put("pipe_key", new byte[32])
        .put("pipe_key_id", 1)
        .put("diversifier", "stand-in");
    info.putObject("parameter_overrides");
    ObjectNode stage =
        info.putObject("stage_location")
            .put("expiry_time_ms", Instant.now().plus(Timing.TOKEN_LIFE).toEpochMilli())
            .put("location_type", "S3")
            .put("location", "stand-in/files/")
            .put("use_s3_regional_url", false)
            .put("region", "us-west-2")
            .put("storage_account", "")
            .put("storage_endpoint", baseUrl)
            .put("bucket_name", "stand-in")
            .put("path_prefix", "files/");
    stage
        .putObject("creds")
        .put("AWS_KEY_ID", "none")
        .put("AWS_SECRET_KEY", "none")
        .put("AWS_TOKEN", "none");
    stage
        .putObject("parameters")
        .put("max_client_lag_seconds", 1)
        .put("rowset_flush_threshold_kb", 1024)
        .put("max_buffered_kb_for_rowset_mode", 60_000)
        .put("rowset_threshold_lookback_seconds", 60)
        .put("rowset_threshold_ewma_weight", 50)
        .put("target_file_size_compressed_mb", 16)
        .put("cpu_throttle_high_watermark_percent", 100)
        .put("cpu_throttle_low_watermark_percent", 99)
        .put("mem_throttle_high_watermark_percent", 99)
        .put("mem_throttle_low_watermark_percent", 98);
    return info;
  }
}
