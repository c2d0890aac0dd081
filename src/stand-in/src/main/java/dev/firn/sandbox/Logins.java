package dev.firn.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Parameters;
import dev.firn.sandbox.engine.Session;
import dev.firn.sandbox.engine.Store;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.translate.Translator;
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
final class Logins implements AutoCloseable {
  private static final Pattern AUTHORIZATION = Pattern.compile("Snowflake Token=\"(.+)\"");

  private final Store store;
  private final JwtCheck jwts;
  private final Timing timing;
  private final Executor workers;
  private final Set<Client> clients = ConcurrentHashMap.newKeySet();
  private final Set<Client> ending = ConcurrentHashMap.newKeySet();
  private final AtomicLong sessionIds = new AtomicLong();

  Logins(Store store, JwtCheck jwts, Timing timing, Executor workers) {
    this.store = store;
    this.jwts = jwts;
    this.timing = timing;
    this.workers = workers;
  }

  static ObjectNode sessionGone() {
    return Replies.failure(
        "390111", "Session no longer exists. New login required to access the service.");
  }

  ObjectNode logIn(Exchange exchange) {
    JsonNode request = exchange.json().path("data");
    if (!request.path("AUTHENTICATOR").asText().equalsIgnoreCase("SNOWFLAKE_JWT")) {
      return Replies.failure("390100", "Incorrect username or password was specified.");
    }
    Context context;
    try {
      Caller caller = jwts.require(request.path("TOKEN").asText(), exchange);
      if (!request.path("LOGIN_NAME").asText().equalsIgnoreCase(caller.user().name().last())) {
        return Replies.failure(JwtCheck.CODE, JwtCheck.MESSAGE);
      }
      context = context(exchange, caller, request.path("SESSION_PARAMETERS"));
    } catch (Refusal e) {
      return Replies.failure(e.code(), String.valueOf(e.getMessage()));
    } catch (SqlError e) {
      return Replies.failure(e, "");
    }
    Client client = new Client(new Session(store, context), timing, workers);
    clients.add(client);
    ObjectNode data =
        Exchange.object()
            .put("token", client.token())
            .put("masterToken", client.masterToken())
            .put("validityInSeconds", Timing.TOKEN_LIFE.toSeconds())
            .put("masterValidityInSeconds", Timing.IDLE_SESSION_LIFE.toSeconds())
            .put("sessionId", sessionIds.incrementAndGet())
            .put("serverVersion", Translator.SERVER_VERSION);
    data.set("parameters", Replies.parameters(context.parameters()));
    data.putObject("sessionInfo")
        .put("databaseName", context.database())
        .put("schemaName", context.schema())
        .put("warehouseName", context.warehouse())
        .put("roleName", context.role());
    return Replies.success(data);
  }

  /**
   * As in Snowflake, a database, schema or warehouse that the role cannot use is just not selected.
   */
  private static Context context(Exchange exchange, Caller caller, JsonNode requested) {
    Map<String, String> options = new HashMap<>(caller.user().properties());
    requested
        .properties()
        .forEach(
            each -> options.put(each.getKey().toUpperCase(Locale.ROOT), each.getValue().asText()));
    Parameters parameters = Parameters.of(options);
    Name schema =
        Name.of(name(exchange, "databaseName", ""), name(exchange, "schemaName", "PUBLIC"));
    String role = caller.role(exchange.parameter("roleName"));
    Context context =
        new Context(
            new Access(caller.catalog(), role).visible().existingPartOf(schema),
            null,
            parameters,
            caller.user().name().last(),
            role);
    Context computing =
        context.withWarehouse(
            name(exchange, "warehouse", Name.resolve(caller.user().property("DEFAULT_WAREHOUSE"))));
    return computing.canCompute(caller.catalog()) ? computing : context;
  }

  private static String name(Exchange exchange, String parameter, String fallback) {
    String given = exchange.parameter(parameter);
    return given == null ? fallback : Name.resolve(given);
  }

  ObjectNode renew(Exchange exchange) {
    Optional<Client> client = find(exchange, Client::masterToken);
    if (client.isEmpty()) {
      return Replies.failure(
          "390114", "Authentication token has expired. The user must authenticate again.");
    }
    client.get().renewToken();
    return Replies.success(
        Exchange.object()
            .put("sessionToken", client.get().token())
            .put("masterToken", client.get().masterToken()));
  }

  Optional<Client> clientOf(Exchange exchange) {
    return find(exchange, Client::token);
  }

  private Optional<Client> find(Exchange exchange, Function<Client, String> token) {
    Matcher header = AUTHORIZATION.matcher(exchange.header("Authorization"));
    return header.matches()
        ? clients.stream().filter(client -> token.apply(client).equals(header.group(1))).findFirst()
        : Optional.empty();
  }

  void end(Client client) {
    ending.add(client);
    clients.remove(client);
    CompletableFuture<Void> unused = client.end().thenRun(() -> ending.remove(client));
  }

  void endAll() {
    clients.forEach(this::end);
  }

  /** Ends abandoned sessions and stops statements that have run for too long. */
  void patrol() {
    clients.stream().filter(Client::isAbandoned).forEach(this::end);
    Stream.concat(clients.stream(), ending.stream())
        .forEach(client -> client.unfinished().forEach(QueryRun::enforceTimeout));
  }

  @Override
  public void close() {
    endAll();
    ending.forEach(client -> client.end().join());
  }
}
