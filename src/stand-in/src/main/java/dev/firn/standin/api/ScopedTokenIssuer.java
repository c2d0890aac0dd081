package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.firn.standin.Timing;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Trades a key-pair JWT or a programmatic access token for the token that the ingest host takes.
 */
public final class ScopedTokenIssuer {
  private static final String GRANT_TYPE = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  private static final String JWT_HEADER = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
  private static final String EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";

  private final TokenVerifier verifier;
  private final Timing timing;
  private final Map<String, Issued> issued = new ConcurrentHashMap<>();

  private record Issued(Instant at, Duration life, String role) {}

  public ScopedTokenIssuer(TokenVerifier verifier, Timing timing) {
    this.verifier = verifier;
    this.timing = timing;
  }

  /** On the account's host, which takes each type of token. */
  void requireLogin(ApiExchange exchange) {
    require(exchange.header("X-Snowflake-Authorization-Token-Type"), bearer(exchange), exchange);
  }

  private AuthenticatedUser require(String type, String token, ApiExchange exchange) {
    AuthenticatedUser caller = verifier.require(type, token, exchange);
    if (exchange.header("Accept").isEmpty()) {
      throw new HttpError(400, "391902", "Unsupported Accept header null is specified.");
    }
    return caller;
  }

  /** The role with which a JWT acts on Snowpipe's API, which takes no other token. */
  String defaultRole(ApiExchange exchange) {
    return verifier.require(TokenVerifier.KEY_PAIR, bearer(exchange), exchange).role(null);
  }

  String issue(ApiExchange exchange, Duration life) {
    Map<String, String> form = exchange.form();
    boolean programmatic =
        EXCHANGE.equals(form.get("grant_type"))
            && "programmatic_access_token".equals(form.get("subject_token_type"));
    AuthenticatedUser caller =
        programmatic
            ? require(TokenVerifier.PROGRAMMATIC, form.getOrDefault("subject_token", ""), exchange)
            : require(TokenVerifier.KEY_PAIR, bearer(exchange), exchange);
    String[] scope = form.getOrDefault("scope", "").split(" ", 2);
    if (!(programmatic || GRANT_TYPE.equals(form.get("grant_type")))
        || !scope[0].equals(LoopbackServers.HOST)) {
      throw HttpError.badRequest(
          "The grant_type must be " + GRANT_TYPE + ", and the scope the ingest host");
    }
    String role =
        caller.role(scope.length == 2 ? scope[1].replace(TokenVerifier.ROLE_SCOPE, "") : null);
    issued.values().removeIf(each -> timing.hasPassed(each.life(), each.at()));
    // Snowflake's SDK reads the expiry from the token, so it has the shape of a JWT.
    long expiry = Instant.now().plus(life).getEpochSecond();
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String token =
        Stream.of(JWT_HEADER, "{\"exp\":" + expiry + "}", UUID.randomUUID().toString())
            .map(part -> base64.encodeToString(part.getBytes(UTF_8)))
            .collect(joining("."));
    issued.put(token, new Issued(timing.now(), life, role));
    return programmatic ? ApiExchange.object().put("access_token", token).toString() : token;
  }

  /** The role for which the request's token was issued, here or by an identity provider. */
  String require(ApiExchange exchange) {
    Issued token = issued.get(bearer(exchange));
    if (token == null) {
      return verifier.require(TokenVerifier.OAUTH, bearer(exchange), exchange).role(null);
    } else if (timing.hasPassed(token.life(), token.at())) {
      throw new HttpError(401, "390303", "The OAuth access token is invalid or has expired.");
    }
    return token.role();
  }

  public void expireAll() {
    issued.clear();
  }

  private static String bearer(ApiExchange exchange) {
    String header = exchange.header("Authorization");
    return header.startsWith("Bearer ") ? header.substring("Bearer ".length()) : "";
  }
}
