package dev.firn.snowflake;

import static dev.firn.snowflake.IngestSession.encode;
import static dev.firn.snowflake.IngestSession.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The calls of the Snowpipe Streaming REST API. Each blocks, is tried once, and throws {@link
 * IngestException}.
 */
record StreamingApi(IngestSession session) {
  private static final String ROOT = "/v2/streaming";
  private static final Pattern NEEDS_A_PERSON =
      Pattern.compile(
          "ERR_(PIPE|TABLE|SCHEMA|DATABASE)_DOES_NOT_EXIST.*|ERR_PIPE_IN_INVALID_STATE|ERR_CHANNEL_SCHEMA_EVOLUTION.*");
  private static final Pattern NEEDS_OPENING =
      Pattern.compile("STALE_.*|ERR_CHANNEL_(MUST_BE_REOPENED|HAS_INVALID|DOES_NOT_EXIST).*");

  /** An open channel, and the token that its next append must bring. */
  record Opened(String continuation, ChannelStatus status) {}

  /**
   * Takes a channel over from whoever had it.
   *
   * @param force whether to discard its uncommitted rows, or else to leave it alone while it has
   *     any
   * @return nothing if it was left alone
   */
  Optional<Opened> open(Target table, String channel, boolean force) {
    Reply reply = callChannel("PUT", table, channel, force);
    if (reply.status() == 409 && !needsAPerson(reply.code())) {
      return Optional.empty();
    }
    if (!reply.isSuccess()) {
      throw refusal(reply, table, false);
    }
    JsonNode body = reply.json();
    return Optional.of(
        new Opened(continuation(body), ChannelStatus.of(field(body, "channel_status"))));
  }

  /** Hands rows over, which does not commit them, and returns the next continuation token. */
  String append(Target table, String channel, String continuation, String stream, Packet rowset) {
    String query =
        "continuationToken=%s&startOffsetToken=%s&endOffsetToken=%s"
            .formatted(
                encode(continuation),
                encode(new OffsetToken(stream, rowset.first()).text()),
                encode(new OffsetToken(stream, rowset.last()).text()));
    Reply reply =
        session.call(
            ROOT + "/data" + channelPath(table, channel) + "/rows?" + query,
            HttpRequest.newBuilder()
                .header("Content-Type", "application/x-ndjson")
                .header("Content-Encoding", Compression.FASTEST.contentEncoding())
                .POST(BodyPublishers.ofByteArray(rowset.body())));
    JsonNode body = reply.json();
    if (!reply.isSuccess() || body.path("status_code").asInt() != 0) {
      throw refusal(reply, table, true);
    }
    return continuation(body);
  }

  /** By name. A channel that Snowflake does not know is left out. */
  Map<String, ChannelStatus> statuses(Target table, Collection<String> channels) {
    ObjectNode request = JsonNodeFactory.instance.objectNode();
    channels.forEach(request.putArray("channel_names")::add);
    Reply reply =
        session.call(ROOT + pipePath(table) + ":bulk-channel-status", json("POST", request));
    if (!reply.isSuccess()) {
      throw refusal(reply, table, true);
    }
    Map<String, ChannelStatus> statuses = new HashMap<>();
    field(reply.json(), "channel_statuses")
        .properties()
        .forEach(entry -> statuses.put(entry.getKey(), ChannelStatus.of(entry.getValue())));
    return statuses;
  }

  /** Deletes a channel with its offset token, unless it has uncommitted rows. */
  void drop(Target table, String channel) {
    Reply reply = callChannel("DELETE", table, channel, false);
    if (!reply.isSuccess()) {
      throw refusal(reply, table, true);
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

  private Reply callChannel(String method, Target table, String channel, boolean force) {
    JsonNode body = JsonNodeFactory.instance.objectNode().put("fail_on_uncommitted_rows", !force);
    return session.call(ROOT + channelPath(table, channel), json(method, body));
  }

  private static String channelPath(Target table, String channel) {
    return pipePath(table) + "/channels/" + encode(channel);
  }

  /** The name of a table's default pipe is quoted only if the table's must be. */
  private static String pipePath(Target table) {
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
  private static IngestException refusal(Reply reply, Target table, boolean opened) {
    String code = reply.code();
    int status = reply.status();
    if (status == 404
        && (code.startsWith("ERR_PIPE_DOES_NOT_EXIST") || (!opened && !needsAPerson(code)))) {
      return takesNoRows(Reason.PIPE_NOT_FOUND, table, reply.toString());
    } else if (status == 403 || needsAPerson(code)) {
      return takesNoRows(Reason.PERMANENT, table, reply.toString());
    } else if (status == 409
        || (opened && (status == 404 || reply.isSuccess()))
        || NEEDS_OPENING.matcher(code).matches()) {
      return new IngestException(
          Reason.CHANNEL_LOST, "A channel of %s must be opened again (%s)".formatted(table, reply));
    }
    return IngestException.permanent(
        "Snowflake refused a request for %s (%s). See its Snowpipe Streaming documentation for this code.",
        table, reply);
  }

  static boolean needsAPerson(String code) {
    return NEEDS_A_PERSON.matcher(code).matches();
  }

  static IngestException takesNoRows(Reason reason, Target table, String answer) {
    return new IngestException(
        reason,
        "Snowflake takes no rows for %s (%s). Check that the table exists, and that the role has INSERT on it and USAGE on its database and schema."
            .formatted(table, answer));
  }
}
