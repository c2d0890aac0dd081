package dev.firn.standin.api;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.Faults;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.engine.StoredChannel;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import java.io.IOException;
import java.time.Instant;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Snowpipe Streaming REST API, with the default pipe of each table. */
public final class StreamingHandler {
  private static final String PIPE_SUFFIX = "-STREAMING";
  private static final Pattern ROUTE =
      Pattern.compile(
          "(?<method>\\w+) /v2/streaming(?<data>/data)?/databases/(?<database>[^/]+)/schemas/(?<schema>[^/]+)"
              + "/pipes/(?<pipe>[^/]+?)(?:/channels/(?<channel>[^/]+)(?<rows>/rows)?|(?<call>:[a-z-]+))");

  private final ServerContext server;
  private final OpenChannels channels;
  private final ScopedTokenIssuer tokens;

  public StreamingHandler(ServerContext server, OpenChannels channels, ScopedTokenIssuer tokens) {
    this.server = server;
    this.channels = channels;
    this.tokens = tokens;
  }

  public static boolean serves(ApiExchange exchange) {
    return exchange.route().matches("\\w+ /(v2/streaming|oauth)/.*");
  }

  public void handle(ApiExchange exchange) throws IOException {
    Matcher route = ROUTE.matcher(exchange.route());
    if (exchange.route().equals("GET /v2/streaming/hostname")) {
      tokens.requireLogin(exchange);
      exchange.replyText(LoopbackServers.HOST);
    } else if (exchange.route().equals("POST /oauth/token")) {
      exchange.replyText(tokens.issue(exchange, server.faults().currentTokenLife()));
    } else if (route.matches()) {
      String role = tokens.require(exchange);
      if (server.faults().strikes(Faults.Fault.MISSED_PIPE_CALL)) {
        throw new HttpError(
            404, "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED", "The pipe does not exist.");
      }
      onPipe(exchange, route, table(route, new Privileges(server.store().catalog(), role)));
    } else {
      throw exchange.unknownRoute();
    }
  }

  private void onPipe(ApiExchange exchange, Matcher route, CatalogObject table) throws IOException {
    String call =
        Stream.of("method", "data", "rows", "call")
            .map(route::group)
            .filter(Objects::nonNull)
            .collect(joining());
    switch (call) {
      case "PUT" -> exchange.reply(200, open(table, name(route, "channel"), exchange.json()));
      case "DELETE" -> {
        channels.drop(table, name(route, "channel"), failsOnUncommitted(exchange.json()));
        exchange.reply(200, ApiExchange.object());
      }
      case "POST/data/rows" -> append(exchange, table, name(route, "channel"));
      case "POST:bulk-channel-status" -> exchange.reply(200, statuses(table, exchange.json()));
      case "POST:pipe-info" -> exchange.reply(200, PipeInfo.pointingAt(server.baseUrl()));
      default -> throw exchange.unknownRoute();
    }
  }

  private ObjectNode open(CatalogObject table, String channel, JsonNode request) {
    OpenChannels.Status status =
        channels.open(
            table, channel, request.path("offset_token").textValue(), failsOnUncommitted(request));
    return ApiExchange.object()
        .put("next_continuation_token", status.continuationToken())
        .set("channel_status", describe(table, status));
  }

  private void append(ApiExchange exchange, CatalogObject table, String channel)
      throws IOException {
    String token = exchange.parameter("continuationToken");
    if (token == null) {
      throw HttpError.badRequest("An append needs a continuationToken");
    }
    AppendedRowset rows = AppendedRowset.of(exchange);
    String next = channels.append(table, channel, token, rows, server);
    server.meter().streamed(rows.rows());
    if (!server.faults().strikes(Faults.Fault.LOST_APPEND_REPLY)) {
      exchange.reply(200, ApiExchange.object().put("next_continuation_token", next));
    }
  }

  /** Unlike the names in a path, these must be spelt exactly. */
  private ObjectNode statuses(CatalogObject table, JsonNode request) {
    ObjectNode statuses = ApiExchange.object();
    for (JsonNode name : request.path("channel_names")) {
      channels
          .status(table, name.asText())
          .ifPresent(status -> statuses.set(name.asText(), describe(table, status)));
    }
    return ApiExchange.object().set("channel_statuses", statuses);
  }

  private ObjectNode describe(CatalogObject table, OpenChannels.Status status) {
    StoredChannel state = status.state();
    StoredChannel.RowError error = state.lastError();
    return ApiExchange.object()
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
        .put(
            "snowflake_avg_processing_latency_ms", server.faults().currentCommitDelay().toMillis());
  }

  private static CatalogObject table(Matcher route, Privileges access) {
    String pipe = name(route, "pipe");
    if (!pipe.endsWith(PIPE_SUFFIX)) {
      throw new HttpError(
          404,
          "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED",
          "The stand-in has only default pipes, named TABLE" + PIPE_SUFFIX);
    }
    ObjectName name =
        ObjectName.of(
            name(route, "database"),
            name(route, "schema"),
            pipe.substring(0, pipe.length() - PIPE_SUFFIX.length()));
    return access
        .visible()
        .find(ObjectKind.TABLE, name)
        .filter(entry -> entry.kind() == ObjectKind.TABLE && access.has(entry, "INSERT"))
        .orElseThrow(
            () ->
                new HttpError(
                    404,
                    "ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED",
                    "Table '" + name + "' does not exist or not authorized."));
  }

  private static boolean failsOnUncommitted(JsonNode request) {
    return request.path("fail_on_uncommitted_rows").asBoolean();
  }

  private static String name(Matcher route, String part) {
    return ObjectName.resolve(ApiExchange.decodeSegment(route.group(part)));
  }
}
