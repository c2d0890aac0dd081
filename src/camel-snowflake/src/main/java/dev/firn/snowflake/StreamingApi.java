package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.IngestException.Reason;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The calls of the Snowpipe Streaming REST API. Each blocks, is tried once, and throws {@link
 * IngestException}.
 */
final class StreamingApi {
  private static final String ROOT = "/v2/streaming";

  /** An open channel, and the token that its next append must bring. */
  record Opened(String continuation, ChannelStatus status) {}

  private final IngestSession session;

  StreamingApi(IngestSession session) {
    this.session = session;
  }

  /**
   * Takes a channel over from whoever had it.
   *
   * @param force whether to discard its uncommitted rows, or else to leave it alone while it has
   *     any
   * @return nothing if it was left alone
   */
  Optional<Opened> open(TableName table, String channel, boolean force) {
    Reply reply =
        session.call(
            ROOT + table.channelPath(channel),
            json("PUT", object().put("fail_on_uncommitted_rows", !force)));
    if (reply.status() == 409 && !Reply.needsAPerson(reply.code())) {
      return Optional.empty();
    }
    if (!reply.isSuccess()) {
      throw reply.refusal(table, false);
    }
    JsonNode body = reply.json();
    return Optional.of(
        new Opened(continuation(body), ChannelStatus.of(field(body, "channel_status"))));
  }

  /** Hands rows over, which does not commit them, and returns the next continuation token. */
  String append(
      TableName table, String channel, String continuation, String stream, Packet packet) {
    Reply reply =
        session.call(
            ROOT
                + "/data"
                + table.channelPath(channel)
                + "/rows?continuationToken="
                + encode(continuation)
                + "&startOffsetToken="
                + encode(new OffsetToken(stream, packet.first()).text())
                + "&endOffsetToken="
                + encode(new OffsetToken(stream, packet.last()).text()),
            HttpRequest.newBuilder()
                .header("Content-Type", "application/x-ndjson")
                .header("Content-Encoding", Compression.FASTEST.contentEncoding())
                .POST(BodyPublishers.ofByteArray(packet.body())));
    JsonNode body = reply.json();
    if (!reply.isSuccess() || body.path("status_code").asInt() != 0) {
      throw reply.refusal(table, true);
    }
    return continuation(body);
  }

  /** By name. A channel that Snowflake does not know is left out. */
  Map<String, ChannelStatus> statuses(TableName table, Collection<String> channels) {
    ObjectNode request = object();
    channels.forEach(request.putArray("channel_names")::add);
    Reply reply =
        session.call(ROOT + table.pipePath() + ":bulk-channel-status", json("POST", request));
    if (!reply.isSuccess()) {
      throw reply.refusal(table, true);
    }
    Map<String, ChannelStatus> statuses = new HashMap<>();
    field(reply.json(), "channel_statuses")
        .properties()
        .forEach(entry -> statuses.put(entry.getKey(), ChannelStatus.of(entry.getValue())));
    return statuses;
  }

  /** Deletes a channel with its offset token, unless it has uncommitted rows. */
  void drop(TableName table, String channel) {
    Reply reply =
        session.call(
            ROOT + table.channelPath(channel),
            json("DELETE", object().put("fail_on_uncommitted_rows", true)));
    if (!reply.isSuccess()) {
      throw reply.refusal(table, true);
    }
  }

  private static String continuation(JsonNode body) {
    return field(body, "next_continuation_token").asText();
  }

  private static JsonNode field(JsonNode body, String name) {
    if (!body.hasNonNull(name)) {
      throw new IngestException(Reason.UNAVAILABLE, "Snowflake's answer lacks " + name);
    }
    return body.get(name);
  }

  private static HttpRequest.Builder json(String method, ObjectNode body) {
    return HttpRequest.newBuilder()
        .header("Content-Type", "application/json")
        .method(method, BodyPublishers.ofString(body.toString()));
  }

  private static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20");
  }
}
