package dev.firn.standin.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.Timing;
import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.engine.EngineSession;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.StatementTranslator;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Opens, renews and ends SQL sessions. */
public final class LoginHandler implements AutoCloseable {
  private static final Pattern AUTHORIZATION = Pattern.compile("Snowflake Token=\"(.+)\"");

  private final AccountStore store;
  private final TokenVerifier verifier;
  private final Timing timing;
  private final Executor workers;
  private final Set<JdbcClient> clients = ConcurrentHashMap.newKeySet();
  private final Set<JdbcClient> ending = ConcurrentHashMap.newKeySet();
  private final AtomicLong sessionIds = new AtomicLong();

  public LoginHandler(AccountStore store, TokenVerifier verifier, Timing timing, Executor workers) {
    this.store = store;
    this.verifier = verifier;
    this.timing = timing;
    this.workers = workers;
  }

  static ObjectNode sessionGone() {
    return DriverResponses.failure(
        "390111", "Session no longer exists. New login required to access the service.");
  }

  ObjectNode logIn(ApiExchange exchange) {
    JsonNode request = exchange.json().path("data");
    String method = request.path("AUTHENTICATOR").asText().toUpperCase(Locale.ROOT);
    if (!Set.of("SNOWFLAKE_JWT", TokenVerifier.PROGRAMMATIC, TokenVerifier.OAUTH)
        .contains(method)) {
      return DriverResponses.failure("390100", "Incorrect username or password was specified.");
    }
    SessionContext context;
    try {
      AuthenticatedUser caller = verifier.require(method, request.path("TOKEN").asText(), exchange);
      if (!request
          .path("LOGIN_NAME")
          .asText()
          .equalsIgnoreCase(UserProperties.loginName(caller.user()))) {
        return switch (method) {
          case TokenVerifier.OAUTH ->
              DriverResponses.failure(
                  "390309", "The user differs from the user tied to the access token.");
          case TokenVerifier.PROGRAMMATIC ->
              DriverResponses.failure("394400", "Programmatic access token is invalid.");
          default -> DriverResponses.failure(TokenVerifier.CODE, TokenVerifier.MESSAGE);
        };
      }
      context = context(exchange, caller, request.path("SESSION_PARAMETERS"));
    } catch (HttpError e) {
      return DriverResponses.failure(e.code(), String.valueOf(e.getMessage()));
    } catch (SqlError e) {
      return DriverResponses.failure(e, "");
    }
    JdbcClient client = new JdbcClient(new EngineSession(store, context), timing, workers);
    clients.add(client);
    ObjectNode data =
        ApiExchange.object()
            .put("token", client.token())
            .put("masterToken", client.masterToken())
            .put("validityInSeconds", Timing.TOKEN_LIFE.toSeconds())
            .put("masterValidityInSeconds", Timing.IDLE_SESSION_LIFE.toSeconds())
            .put("sessionId", sessionIds.incrementAndGet())
            .put("serverVersion", StatementTranslator.SERVER_VERSION);
    data.set("parameters", DriverResponses.parameters(context.parameters()));
    data.putObject("sessionInfo")
        .put("databaseName", context.database())
        .put("schemaName", context.schema())
        .put("warehouseName", context.warehouse())
        .put("roleName", context.role());
    return DriverResponses.success(data);
  }

  /**
   * As in Snowflake, a database, schema or warehouse that the role cannot use is just not selected.
   */
  private static SessionContext context(
      ApiExchange exchange, AuthenticatedUser caller, JsonNode requested) {
    Map<String, String> options = new HashMap<>(caller.user().properties());
    requested
        .properties()
        .forEach(
            each -> options.put(each.getKey().toUpperCase(Locale.ROOT), each.getValue().asText()));
    ParameterValues parameters = ParameterValues.of(options);
    ObjectName schema =
        ObjectName.of(name(exchange, "databaseName", ""), name(exchange, "schemaName", "PUBLIC"));
    String role = caller.role(exchange.parameter("roleName"));
    SessionContext context =
        new SessionContext(
            new Privileges(caller.catalog(), role).visible().existingPartOf(schema),
            null,
            parameters,
            caller.user().name().last(),
            role);
    SessionContext computing =
        context.withWarehouse(
            name(
                exchange,
                "warehouse",
                ObjectName.resolve(caller.user().property("DEFAULT_WAREHOUSE"))));
    return computing.canCompute(caller.catalog()) ? computing : context;
  }

  private static String name(ApiExchange exchange, String parameter, String fallback) {
    String given = exchange.parameter(parameter);
    return given == null ? fallback : ObjectName.resolve(given);
  }

  ObjectNode renew(ApiExchange exchange) {
    Optional<JdbcClient> client = find(exchange, JdbcClient::masterToken);
    if (client.isEmpty()) {
      return DriverResponses.failure(
          "390114", "Authentication token has expired. The user must authenticate again.");
    }
    client.get().renewToken();
    return DriverResponses.success(
        ApiExchange.object()
            .put("sessionToken", client.get().token())
            .put("masterToken", client.get().masterToken()));
  }

  Optional<JdbcClient> clientOf(ApiExchange exchange) {
    return find(exchange, JdbcClient::token);
  }

  private Optional<JdbcClient> find(ApiExchange exchange, Function<JdbcClient, String> token) {
    Matcher header = AUTHORIZATION.matcher(exchange.header("Authorization"));
    return header.matches()
        ? clients.stream().filter(client -> token.apply(client).equals(header.group(1))).findFirst()
        : Optional.empty();
  }

  void end(JdbcClient client) {
    ending.add(client);
    clients.remove(client);
    CompletableFuture<Void> unused = client.end().thenRun(() -> ending.remove(client));
  }

  public void endAll() {
    clients.forEach(this::end);
  }

  /** Ends abandoned sessions and stops statements that have run for too long. */
  public void enforceTimeouts() {
    clients.stream().filter(JdbcClient::isAbandoned).forEach(this::end);
    Stream.concat(clients.stream(), ending.stream())
        .forEach(client -> client.unfinished().forEach(QueryRequest::enforceTimeout));
  }

  @Override
  public void close() {
    endAll();
    ending.forEach(client -> client.end().join());
  }
}
