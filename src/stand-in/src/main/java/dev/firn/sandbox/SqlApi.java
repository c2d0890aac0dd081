package dev.firn.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.sandbox.sql.SqlError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The calls that Snowflake's JDBC driver makes. */
final class SqlApi {
  private static final Pattern RESULT = Pattern.compile("GET /queries/([\\w-]+)/result");
  private static final Pattern CHUNK = Pattern.compile("GET " + ResultFiles.PATH + "([\\w-]+)");

  private final Logins logins;
  private final Path resultDir;
  private final String baseUrl;
  private final Timing timing;
  private final Meter meter;
  private final Faults faults;

  SqlApi(Logins logins, Path resultDir, String baseUrl, Timing timing, Meter meter, Faults faults) {
    this.logins = logins;
    this.resultDir = resultDir;
    this.baseUrl = baseUrl;
    this.timing = timing;
    this.meter = meter;
    this.faults = faults;
  }

  void handle(Exchange exchange) throws IOException, InterruptedException {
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
              faults.forbidsKeyPairs()
                  ? Replies.failure(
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
  private @Nullable ObjectNode withinSession(Exchange exchange) throws InterruptedException {
    Client client = logins.clientOf(exchange).orElse(null);
    if (client == null) {
      return Logins.sessionGone();
    } else if (client.tokenExpired()) {
      return Replies.failure("390112", "Your session has expired. Please login again.");
    }
    client.touch();
    Matcher result = RESULT.matcher(exchange.route());
    if (result.matches()) {
      Optional<QueryRun> run = client.byQueryId(result.group(1));
      return run.isPresent()
          ? answer(client, run.get(), result.group(1))
          : Replies.failure(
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
    return Replies.success(Exchange.object());
  }

  private @Nullable ObjectNode query(Client client, Exchange exchange) throws InterruptedException {
    String requestId = exchange.parameter("requestId");
    if (requestId == null) {
      throw Refusal.badRequest("A query needs a requestId");
    }
    JsonNode request = exchange.json();
    Optional<QueryRun> run =
        client.submit(
            requestId,
            () ->
                new QueryRun(
                    request, client.session(), new ResultFiles(resultDir, baseUrl), meter, faults));
    return run.isPresent() ? answer(client, run.get(), run.get().id()) : Logins.sessionGone();
  }

  private @Nullable ObjectNode answer(Client client, QueryRun run, String queryId)
      throws InterruptedException {
    ObjectNode reply = run.await(queryId, timing.synchronousWait());
    if (run.isDone() && run.committed() && faults.takeLostCommitReply()) {
      logins.end(client);
      return null;
    }
    return client.hasEnded() ? Logins.sessionGone() : reply;
  }
}
