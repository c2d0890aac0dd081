package dev.firn.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.engine.ChannelState;
import dev.firn.sandbox.engine.Store;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Snowpipe Streaming REST API, with the default pipe of each table. */
final class StreamingApi {
  private static final String PIPE_SUFFIX = "-STREAMING";
  private static final Pattern ROUTE =
      Pattern.compile(
          "(?<method>\\w+) /v2/streaming(?<data>/data)?/databases/(?<database>[^/]+)/schemas/(?<schema>[^/]+)"
              + "/pipes/(?<pipe>[^/]+?)(?:/channels/(?<channel>[^/]+)(?<rows>/rows)?|(?<call>:[a-z-]+))");

  private final Store store;
  private final Channels channels;
  private final ScopedTokens tokens;
  private final Meter meter;
  private final Faults faults;
  private final String baseUrl;

  StreamingApi(
      Store store,
      Channels channels,
      ScopedTokens tokens,
      Meter meter,
      Faults faults,
      String baseUrl) {
    this.baseUrl = baseUrl;
    this.store = store;
    this.channels = channels;
    this.tokens = tokens;
    this.meter = meter;
    this.faults = faults;
  }

  static boolean serves(Exchange exchange) {
    return exchange.route().matches("\\w+ /(v2/streaming|oauth)/.*");
  }

  void handle(Exchange exchange) throws IOException {
    Matcher route = ROUTE.matcher(exchange.route());
    if (exchange.route().equals("GET /v2/streaming/hostname")) {
      tokens.requireJwt(exchange);
      exchange.replyText(Loopback.HOST);
    } else if (exchange.route().equals("POST /oauth/token")) {
      exchange.replyText(tokens.issue(exchange, faults.currentTokenLife()));
    } else if (route.matches()) {
      String role = tokens.require(exchange);
      if (faults.takeMissedPipeCall()) {
        throw new Refusal(
            404, "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED", "The pipe does not exist.");
      }
      onPipe(exchange, route, table(route, new Access(store.catalog(), role)));
    } else {
      throw exchange.unknownRoute();
    }
  }

  private void onPipe(Exchange exchange, Matcher route, Entry table) throws IOException {
    String call =
        Stream.of("method", "data", "rows", "call")
            .map(route::group)
            .filter(Objects::nonNull)
            .collect(joining());
    switch (call) {
      case "PUT" -> exchange.reply(200, open(table, name(route, "channel"), exchange.json()));
      case "DELETE" -> {
        channels.drop(table, name(route, "channel"), failsOnUncommitted(exchange.json()));
        exchange.reply(200, Exchange.object());
      }
      case "POST/data/rows" -> append(exchange, table, name(route, "channel"));
      case "POST:bulk-channel-status" -> exchange.reply(200, statuses(table, exchange.json()));
      case "POST:pipe-info" -> exchange.reply(200, PipeInfo.pointingAt(baseUrl));
      default -> throw exchange.unknownRoute();
    }
  }

  private ObjectNode open(Entry table, String channel, JsonNode request) {
    Channels.Status status =
        channels.open(
            table, channel, request.path("offset_token").textValue(), failsOnUncommitted(request));
    return Exchange.object()
        .put("next_continuation_token", status.continuationToken())
        .set("channel_status", describe(table, status));
  }

  private void append(Exchange exchange, Entry table, String channel) throws IOException {
    String token = exchange.parameter("continuationToken");
    if (token == null) {
      throw Refusal.badRequest("An append needs a continuationToken");
    }
    Rowset rows = Rowset.of(exchange);
    String next = channels.append(table, channel, token, rows, faults::takeSkippedRow);
    meter.streamed(rows.rows());
    if (!faults.takeLostAppendReply()) {
      exchange.reply(200, Exchange.object().put("next_continuation_token", next));
    }
  }

  /** Unlike the names in a path, these must be spelt exactly. */
  private ObjectNode statuses(Entry table, JsonNode request) {
    ObjectNode statuses = Exchange.object();
    for (JsonNode name : request.path("channel_names")) {
      channels
          .status(table, name.asText())
          .ifPresent(status -> statuses.set(name.asText(), describe(table, status)));
    }
    return Exchange.object().set("channel_statuses", statuses);
  }

  private ObjectNode describe(Entry table, Channels.Status status) {
    ChannelState state = status.state();
    ChannelState.RowError error = state.lastError();
    return Exchange.object()
        .put("database_name", table.name().parts().get(0))
        .put("schema_name", table.name().parts().get(1))
        .put("pipe_name", table.name().last() + PIPE_SUFFIX)
        .put("channel_name", state.name())
        .put(
            "channel_status_code",
            status.continuationToken() == null ? "ERR_CHANNEL_MUST_BE_REOPENED" : "SUCCESS")
        .put("last_committed_offset_token", state.offsetToken())
        .put("created_on_ms", state.createdAtMillis())
        .put("rows_inserted", state.rowsInserted())
        .put("rows_parsed", state.rowsInserted() + state.rowErrors())
        .put("rows_error_count", state.rowErrors())
        .put("last_error_offset_upper_bound", error == null ? null : error.offsetToken())
        .put("last_error_message", error == null ? null : error.message())
        .put(
            "last_error_timestamp",
            error == null ? null : Instant.ofEpochMilli(error.atMillis()).toString())
        .put("snowflake_avg_processing_latency_ms", faults.currentCommitDelay().toMillis());
  }

  private static Entry table(Matcher route, Access access) {
    String pipe = name(route, "pipe");
    if (!pipe.endsWith(PIPE_SUFFIX)) {
      throw new Refusal(
          404,
          "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED",
          "The stand-in has only default pipes, named TABLE" + PIPE_SUFFIX);
    }
    Name name =
        Name.of(
            name(route, "database"),
            name(route, "schema"),
            pipe.substring(0, pipe.length() - PIPE_SUFFIX.length()));
    return access
        .visible()
        .find(ObjectKind.TABLE, name)
        .filter(entry -> entry.kind() == ObjectKind.TABLE && access.has(entry, "INSERT"))
        .orElseThrow(
            () ->
                new Refusal(
                    404,
                    "ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED",
                    "Table '" + name + "' does not exist or not authorized."));
  }

  private static boolean failsOnUncommitted(JsonNode request) {
    return request.path("fail_on_uncommitted_rows").asBoolean();
  }

  private static String name(Matcher route, String part) {
    return Name.resolve(URLDecoder.decode(route.group(part).replace("+", "%2B"), UTF_8));
  }
}
