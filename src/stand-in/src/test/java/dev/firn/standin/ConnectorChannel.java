package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;

/** Leaves on the shared stand-in what Snowflake's Kafka connector leaves: a channel's token. */
public final class ConnectorChannel {
  private ConnectorChannel() {}

  /** Commits one empty row, with the offset as its token. */
  public static void commit(String schema, String table, String channel, long offset)
      throws Exception {
    RestClient rest = new RestClient(SharedStandIn.get().settings(), schema, table);
    String jwt = rest.jwt("127.FIRN", Instant.now(), Duration.ofMinutes(5));
    String form =
        "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope=" + rest.hostname(jwt).body();
    String token = rest.send("POST", "/oauth/token", jwt, form.getBytes(UTF_8), "identity").body();
    String path =
        "/databases/analytics/schemas/%s/pipes/%s-streaming/channels/%s"
            .formatted(schema, table, channel);
    byte[] empty = "{}\n".getBytes(UTF_8);
    String next = rest.send("PUT", "/v2/streaming" + path, token, empty, "identity").nextToken();
    String query = "/rows?continuationToken=" + next + "&endOffsetToken=" + offset;
    rest.send("POST", "/v2/streaming/data" + path + query, token, empty, "identity").nextToken();
  }
}
