package dev.firn.snowflake.streaming;

import static dev.firn.snowflake.rest.SnowflakeRestClient.encode;
import static dev.firn.snowflake.rest.SnowflakeRestClient.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.channel.RowCompression;
import dev.firn.snowflake.channel.Rowset;
import dev.firn.snowflake.rest.RestResponse;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;

/**
 * The calls of the Snowpipe Streaming REST API. Each blocks, is tried once, and throws {@link
 * IngestException}.
 */
public record StreamingApi(SnowflakeRestClient client, LongConsumer streamedBytes) {
  private static final String ROOT = "/v2/streaming";
  private static final Pattern PERMANENT_CODES =
      Pattern.compile(
          "ERR_(PIPE|TABLE|SCHEMA|DATABASE)_DOES_NOT_EXIST.*|ERR_PIPE_IN_INVALID_STATE|ERR_CHANNEL_SCHEMA_EVOLUTION.*");
  private static final Pattern REOPEN_CODES =
      Pattern.compile("STALE_.*|ERR_CHANNEL_(MUST_BE_REOPENED|HAS_INVALID|DOES_NOT_EXIST).*");

  public StreamingApi(SnowflakeRestClient client) {
    this(client, bytes -> {});
  }

  /** An open channel, and the token that its next append must bring. */
  record OpenedChannel(String continuation, ChannelStatus status) {}

  /**
   * Takes a channel over from whoever had it.
   *
   * @param force whether to discard its uncommitted rows, or else to leave it alone while it has
   *     any
   * @return nothing if it was left alone
   */
  Optional<OpenedChannel> open(QualifiedName table, String channel, boolean force) {
    RestResponse response = callChannel("PUT", table, channel, force);
    if (response.status() == 409 && !isPermanent(response.code())) {
      return Optional.empty();
    }
    if (!response.isSuccess()) {
      throw refusal(response, table, false);
    }
    JsonNode body = response.json();
    return Optional.of(
        new OpenedChannel(continuation(body), ChannelStatus.of(field(body, "channel_status"))));
  }

  /** Hands rows over, which does not commit them, and returns the next continuation token. */
  String append(
      QualifiedName table, String channel, String continuation, String stream, Rowset rowset) {
    String query =
        "continuationToken=%s&startOffsetToken=%s&endOffsetToken=%s"
            .formatted(
                encode(continuation),
                encode(new OffsetToken(stream, rowset.first()).text()),
                encode(new OffsetToken(stream, rowset.last()).text()));
    RestResponse response =
        client.call(
            ROOT + "/data" + channelPath(table, channel) + "/rows?" + query,
            HttpRequest.newBuilder()
                .header("Content-Type", "application/x-ndjson")
                .header("Content-Encoding", RowCompression.FASTEST.contentEncoding())
                .POST(BodyPublishers.ofByteArray(rowset.body())));
    JsonNode body = response.json();
    if (!response.isSuccess() || body.path("status_code").asInt() != 0) {
      throw refusal(response, table, true);
    }
    streamedBytes.accept(rowset.textBytes());
    return continuation(body);
  }

  /** By name. A channel that Snowflake does not know is left out. */
  public Map<String, ChannelStatus> statuses(QualifiedName table, Collection<String> channels) {
    ObjectNode request = JsonNodeFactory.instance.objectNode();
    channels.forEach(request.putArray("channel_names")::add);
    RestResponse response =
        client.call(ROOT + pipePath(table) + ":bulk-channel-status", json("POST", request));
    if (!response.isSuccess()) {
      throw refusal(response, table, true);
    }
    Map<String, ChannelStatus> statuses = new HashMap<>();
    field(response.json(), "channel_statuses")
        .properties()
        .forEach(entry -> statuses.put(entry.getKey(), ChannelStatus.of(entry.getValue())));
    return statuses;
  }

  /** Deletes a channel with its offset token, unless it has uncommitted rows. */
  void drop(QualifiedName table, String channel) {
    RestResponse response = callChannel("DELETE", table, channel, false);
    if (!response.isSuccess()) {
      throw refusal(response, table, true);
    }
  }

  private static String continuation(JsonNode body) {
    return field(body, "next_continuation_token").asText();
  }

  private static JsonNode field(JsonNode body, String name) {
    if (!body.hasNonNull(name)) {
      throw IngestException.unavailable("Snowflake's answer lacks %s", name);
    }
    return body.get(name);
  }

  private RestResponse callChannel(
      String method, QualifiedName table, String channel, boolean force) {
    JsonNode body = JsonNodeFactory.instance.objectNode().put("fail_on_uncommitted_rows", !force);
    return client.call(ROOT + channelPath(table, channel), json(method, body));
  }

  private static String channelPath(QualifiedName table, String channel) {
    return pipePath(table) + "/channels/" + encode(channel);
  }

  /** The name of a table's default pipe is quoted only if the table's must be. */
  private static String pipePath(QualifiedName table) {
    String pipe = table.name() + "-STREAMING";
    boolean plain = Identifiers.spell(table.name()).equals(table.name());
    return "/databases/%s/schemas/%s/pipes/%s"
        .formatted(
            encode(Identifiers.spell(table.database())),
            encode(Identifiers.spell(table.schema())),
            encode(plain ? pipe : Sql.name(pipe)));
  }

  /**
   * Why a call about a table was turned down.
   *
   * @param opened whether the call needed an open channel
   */
  private static IngestException refusal(
      RestResponse response, QualifiedName table, boolean opened) {
    String code = response.code();
    int status = response.status();
    if (status == 404
        && (code.startsWith("ERR_PIPE_DOES_NOT_EXIST") || (!opened && !isPermanent(code)))) {
      return takesNoRows(Reason.PIPE_NOT_FOUND, table, response.toString());
    } else if (status == 403 || isPermanent(code)) {
      return takesNoRows(Reason.PERMANENT, table, response.toString());
    } else if (status == 409
        || (opened && (status == 404 || response.isSuccess()))
        || REOPEN_CODES.matcher(code).matches()) {
      return new IngestException(
          Reason.CHANNEL_LOST,
          "A channel of %s must be opened again (%s)".formatted(table, response));
    }
    return IngestException.permanent(
        "Snowflake refused a request for %s (%s). See its Snowpipe Streaming documentation for this code.",
        table, response);
  }

  static boolean isPermanent(String code) {
    return PERMANENT_CODES.matcher(code).matches();
  }

  static IngestException takesNoRows(Reason reason, QualifiedName table, String answer) {
    return new IngestException(
        reason,
        "Snowflake takes no rows for %s (%s). Check that the table exists, and that the role has INSERT on it and USAGE on its database and schema."
            .formatted(table, answer));
  }
}
