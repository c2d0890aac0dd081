package dev.firn.standin.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.Faults;
import dev.firn.standin.sql.SqlError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The calls that Snowflake's JDBC driver makes. */
public final class JdbcHandler {
  private static final Pattern RESULT = Pattern.compile("GET /queries/([\\w-]+)/result");
  private static final Pattern CHUNK = Pattern.compile("GET " + ResultChunks.PATH + "([\\w-]+)");

  private final ServerContext server;
  private final LoginHandler logins;
  private final Path resultDir;

  public JdbcHandler(ServerContext server, LoginHandler logins, Path resultDir) {
    this.server = server;
    this.logins = logins;
    this.resultDir = resultDir;
  }

  public void handle(ApiExchange exchange) throws IOException, InterruptedException {
    Matcher chunk = CHUNK.matcher(exchange.route());
    if (chunk.matches() && Files.exists(resultDir.resolve(chunk.group(1)))) {
      exchange.replyFile(resultDir.resolve(chunk.group(1)));
      return;
    } else if (!exchange.route().matches("\\w+ /(session|queries)\\b.*")) {
      throw exchange.unknownRoute();
    }
    ObjectNode reply =
        switch (exchange.route()) {
          case "POST /session/v1/login-request" ->
              server.faults().forbidsKeyPairs()
                  ? DriverResponses.failure(
                      "390202",
                      "Authentication attempt rejected by the current authentication policy.")
                  : logins.logIn(exchange);
          case "POST /session/token-request" -> logins.renew(exchange);
          default -> withinSession(exchange);
        };
    if (reply != null) {
      exchange.reply(200, reply);
    }
  }

  /** Null if the reply is to be lost. */
  private @Nullable ObjectNode withinSession(ApiExchange exchange) throws InterruptedException {
    JdbcClient client = logins.clientOf(exchange).orElse(null);
    if (client == null) {
      return LoginHandler.sessionGone();
    } else if (client.tokenExpired()) {
      return DriverResponses.failure("390112", "Your session has expired. Please login again.");
    }
    client.touch();
    Matcher result = RESULT.matcher(exchange.route());
    if (result.matches()) {
      Optional<QueryRequest> run = client.byQueryId(result.group(1));
      return run.isPresent()
          ? answer(client, run.get(), result.group(1))
          : DriverResponses.failure(
              new SqlError(709, "02000", "Statement " + result.group(1) + " not found"), "");
    }
    switch (exchange.route()) {
      case "POST /queries/v1/query-request" -> {
        return query(client, exchange);
      }
      case "POST /queries/v1/abort-request" ->
          client
              .byRequestId(exchange.json().path("requestId").asText())
              .ifPresent(run -> run.cancel(SqlError.canceled()));
      case "POST /session" -> logins.end(client);
      case "POST /session/heartbeat" -> {}
      default -> throw exchange.unknownRoute();
    }
    return DriverResponses.success(ApiExchange.object());
  }

  private @Nullable ObjectNode query(JdbcClient client, ApiExchange exchange)
      throws InterruptedException {
    String requestId = exchange.parameter("requestId");
    if (requestId == null) {
      throw HttpError.badRequest("A query needs a requestId");
    }
    JsonNode request = exchange.json();
    ResultChunks files = new ResultChunks(resultDir, server.baseUrl());
    Optional<QueryRequest> run =
        client.submit(requestId, () -> new QueryRequest(server, request, client.session(), files));
    return run.isPresent() ? answer(client, run.get(), run.get().id()) : LoginHandler.sessionGone();
  }

  private @Nullable ObjectNode answer(JdbcClient client, QueryRequest run, String queryId)
      throws InterruptedException {
    ObjectNode reply = run.await(queryId, server.timing().synchronousWait());
    if (run.isDone()
        && run.committed()
        && server.faults().strikes(Faults.Fault.LOST_COMMIT_REPLY)) {
      logins.end(client);
      return null;
    }
    return client.hasEnded() ? LoginHandler.sessionGone() : reply;
  }
}
