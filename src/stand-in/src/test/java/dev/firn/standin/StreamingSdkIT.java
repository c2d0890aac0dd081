package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.snowflake.ingest.streaming.SnowflakeStreamingIngestChannel;
import com.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import com.snowflake.ingest.streaming.SnowflakeStreamingIngestClientFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Snowflake's own client is a check that the stand-in speaks Snowflake's protocol and not merely
 * Firn's. It runs in another JVM, since only the environment keeps its native code on loopback.
 */
class StreamingSdkIT {
  /** Sends only a few rows: under load the SDK leaves the documented API. */
  public static void main(String[] arguments) throws Exception {
    URI url = URI.create(arguments[0]);
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "url",
            url.toString(),
            "scheme",
            url.getScheme(),
            "host",
            url.getHost(),
            "port",
            String.valueOf(url.getPort()),
            "account",
            "127",
            "user",
            "FIRN",
            "role",
            "FIRN",
            "private_key_file",
            arguments[1]));
    try (SnowflakeStreamingIngestClient client =
        SnowflakeStreamingIngestClientFactory.builder(
                "test", "ANALYTICS", arguments[2], "T-STREAMING")
            .setProperties(properties)
            .setParameterOverrides(Map.of("enable_telemetry_reporting", false))
            .build()) {
      try (SnowflakeStreamingIngestChannel channel = client.openChannel("C").getChannel()) {
        channel.appendRow(Map.of("id", "bad"), "1");
        channel.appendRow(
            Map.of("id", 2, "x", new byte[] {1, -1}, "v", Map.of("a", List.of(true))), "2");
        channel.waitForCommit("2"::equals, Duration.ofMinutes(1)).get();
        assertThat(channel.getChannelStatus().getRowsErrorCount()).isEqualTo(1);
      }
      assertThat(client.openChannel("C").getChannelStatus().getLatestCommittedOffsetToken())
          .isEqualTo("2");
      client.dropChannel("C");
    }
  }

  @Test
  void snowflakesSdkOpensAppendsResumesAndDrops(@TempDir Path dir) throws Exception {
    Map<String, String> settings = SharedStandIn.get().settings();
    String url = settings.get("snowflake.url");
    Path log = dir.resolve("log");
    try (SqlClient sql = SqlClient.inNewSchema(SharedStandIn.get())) {
      sql.run("CREATE TABLE t (id INT, x BINARY, v VARIANT)");
      ProcessBuilder sdk =
          ChildJvm.of(
              StreamingSdkIT.class,
              log,
              url,
              settings.get("snowflake.private-key"),
              sql.connection.getSchema());
      sdk.environment().put("AWS_ENDPOINT_URL", url);
      Process child = sdk.start();
      try {
        await().atMost(Duration.ofMinutes(2)).until(() -> !child.isAlive());
      } finally {
        child.destroyForcibly();
      }
      String problems = Files.readString(log).replaceAll(".*\\| INFO \\|.*\n", "");
      assertThat(child.exitValue()).as(problems).isZero();
      assertThat(sql.run("SELECT id, x, TO_JSON(v) FROM t")).isEqualTo("2,01FF,{\"a\":[true]}");
    }
  }
}
