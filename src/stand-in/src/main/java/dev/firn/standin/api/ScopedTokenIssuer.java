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

/** Trades a key-pair JWT for the token that the ingest host takes. */
public final class ScopedTokenIssuer {
  private static final String GRANT_TYPE = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  private static final String JWT_HEADER = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
  private static final String ROLE_SCOPE = "session:role:";

  private final JwtVerifier jwts;
  private final Timing timing;
  private final Map<String, Issued> issued = new ConcurrentHashMap<>();

  private record Issued(Instant at, Duration life, String role) {}

  public ScopedTokenIssuer(JwtVerifier jwts, Timing timing) {
    this.jwts = jwts;
    this.timing = timing;
  }

  AuthenticatedUser requireJwt(ApiExchange exchange) {
    AuthenticatedUser caller = jwts.require(bearer(exchange), exchange);
    if (exchange.header("Accept").isEmpty()) {
      throw new HttpError(400, "391902", "Unsupported Accept header null is specified.");
    }
    return caller;
  }

  /** The role with which a JWT acts where none can be named. */
  String defaultRole(ApiExchange exchange) {
    return jwts.require(bearer(exchange), exchange).role(null);
  }

  String issue(ApiExchange exchange, Duration life) {
    AuthenticatedUser caller = requireJwt(exchange);
    Map<String, String> form = exchange.form();
    String[] scope = form.getOrDefault("scope", "").split(" ", 2);
    if (!GRANT_TYPE.equals(form.get("grant_type")) || !scope[0].equals(LoopbackServers.HOST)) {
      throw HttpError.badRequest(
          "The grant_type must be " + GRANT_TYPE + ", and the scope the ingest host");
    }
    String role = caller.role(scope.length == 2 ? scope[1].replace(ROLE_SCOPE, "") : null);
    issued.values().removeIf(each -> timing.hasPassed(each.life(), each.at()));
    // Snowflake's SDK reads the expiry from the token, so it has the shape of a JWT.
    long expiry = Instant.now().plus(life).getEpochSecond();
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String token =
        Stream.of(JWT_HEADER, "{\"exp\":" + expiry + "}", UUID.randomUUID().toString())
            .map(part -> base64.encodeToString(part.getBytes(UTF_8)))
            .collect(joining("."));
    issued.put(token, new Issued(timing.now(), life, role));
    return token;
  }

  /** The role for which the request's token was issued. */
  String require(ApiExchange exchange) {
    Issued token = issued.get(bearer(exchange));
    if (token == null || timing.hasPassed(token.life(), token.at())) {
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
