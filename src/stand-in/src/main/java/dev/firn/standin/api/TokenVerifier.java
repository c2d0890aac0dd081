package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.standin.Timing;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.catalog.UserToken;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Checks a key pair's JWT, a programmatic access token, or a token of External OAuth. */
public final class TokenVerifier {
  public static final String CODE = "390144";
  public static final String MESSAGE = "JWT token is invalid.";

  static final String KEY_PAIR = "KEYPAIR_JWT";
  static final String PROGRAMMATIC = "PROGRAMMATIC_ACCESS_TOKEN";
  static final String OAUTH = "OAUTH";
  static final String ROLE_SCOPE = "session:role:";

  private static final String SUBJECT_PREFIX = SessionContext.ACCOUNT + ".";
  private static final Duration CLOCK_SKEW = Duration.ofSeconds(60);
  private static final long LEAST_MILLISECONDS = 100_000_000_000L;

  private final AccountStore store;
  private final Timing timing;
  private final String accountUrl;

  public TokenVerifier(AccountStore store, Timing timing, String accountUrl) {
    this.store = store;
    this.timing = timing;
    this.accountUrl = accountUrl;
  }

  AuthenticatedUser require(String type, String token, ApiExchange exchange) {
    Catalog catalog = store.catalog();
    String[] parts = token.split("\\.", -1);
    AuthenticatedUser caller =
        switch (type) {
          case PROGRAMMATIC -> owner(catalog, token);
          case OAUTH ->
              subject(catalog, parts)
                  .orElseThrow(() -> new HttpError(401, "390303", "Invalid OAuth access token."));
          default ->
              new AuthenticatedUser(
                  catalog,
                  signer(catalog, parts).orElseThrow(() -> new HttpError(401, CODE, MESSAGE)),
                  null,
                  false);
        };
    caller.requireAddress(exchange.address());
    if (caller.user().flag("DISABLED")) {
      throw new HttpError(
          401, "390101", "User access disabled. Contact your local system administrator.");
    }
    return caller;
  }

  private AuthenticatedUser owner(Catalog catalog, String secret) {
    UserToken token =
        UserToken.find(catalog, secret)
            .orElseThrow(
                () -> new HttpError(401, "394400", "Programmatic access token is invalid."));
    if (timing.now().isAfter(token.expiry())) {
      throw new HttpError(401, "394401", "Programmatic access token is expired.");
    } else if (UserProperties.policy(catalog, token.user()).isEmpty()) {
      throw new HttpError(401, "390432", "Fail : Network policy is required.");
    }
    return new AuthenticatedUser(
        catalog, token.user(), token.role().isEmpty() ? null : List.of(token.role()), false);
  }

  /** The user to whom a security integration maps the token. */
  private Optional<AuthenticatedUser> subject(Catalog catalog, String[] parts) {
    try {
      JsonNode claims = decode(parts.length == 3 ? parts[1] : "");
      for (CatalogObject trust : catalog.all(ObjectKind.SECURITY_INTEGRATION)) {
        Optional<PublicKey> key = UserProperties.key(trust, "EXTERNAL_OAUTH_RSA_PUBLIC_KEY");
        if (trust.flag("ENABLED")
            && claims.path("iss").asText().equals(trust.property("EXTERNAL_OAUTH_ISSUER"))
            && (accountUrl + "\n" + trust.property("EXTERNAL_OAUTH_AUDIENCE_LIST"))
                .lines()
                .anyMatch(claims.path("aud").asText()::equals)
            && key.isPresent()
            && isSigned(parts, key.get())) {
          if (timing.now().isAfter(instant(claims.path("exp")))) {
            throw new HttpError(401, "390318", "OAuth access token expired.");
          }
          String name =
              claims.path(trust.property("EXTERNAL_OAUTH_TOKEN_USER_MAPPING_CLAIM")).asText();
          List<String> roles =
              claims
                  .path("scp")
                  .valueStream()
                  .map(JsonNode::asText)
                  .filter(scope -> scope.startsWith(ROLE_SCOPE))
                  .map(scope -> ObjectName.resolve(scope.substring(ROLE_SCOPE.length())))
                  .toList();
          return catalog.all(ObjectKind.USER).stream()
              .filter(user -> UserProperties.loginName(user).equalsIgnoreCase(name))
              .map(user -> new AuthenticatedUser(catalog, user, roles, true))
              .findFirst();
        }
      }
      return Optional.empty();
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static Optional<CatalogObject> signer(Catalog catalog, String[] parts) {
    try {
      if (parts.length != 3 || !decode(parts[0]).path("alg").asText().equals("RS256")) {
        return Optional.empty();
      }
      JsonNode claims = decode(parts[1]);
      for (CatalogObject user : catalog.all(ObjectKind.USER)) {
        String subject = SUBJECT_PREFIX + UserProperties.loginName(user);
        for (PublicKey key :
            UserProperties.KEYS.stream()
                .flatMap(option -> UserProperties.key(user, option).stream())
                .toList()) {
          if (claimsHold(claims, subject, key) && isSigned(parts, key)) {
            return Optional.of(user);
          }
        }
      }
      return Optional.empty();
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static boolean isSigned(String[] parts, PublicKey key) throws GeneralSecurityException {
    Signature signature = Signature.getInstance("SHA256withRSA");
    signature.initVerify(key);
    signature.update((parts[0] + "." + parts[1]).getBytes(UTF_8));
    return signature.verify(Base64.getUrlDecoder().decode(parts[2]));
  }

  /** However late it says that it expires, a JWT lives for an hour at most. */
  private static boolean claimsHold(JsonNode claims, String subject, PublicKey key) {
    String issuer = subject + "." + UserProperties.fingerprint(key);
    Instant now = Instant.now();
    Instant issued = instant(claims.path("iat"));
    return claims.path("sub").asText().equals(subject)
        && claims.path("iss").asText().equals(issuer)
        && issued.isBefore(now.plus(CLOCK_SKEW))
        && now.isBefore(issued.plus(Timing.TOKEN_LIFE))
        && now.isBefore(instant(claims.path("exp")));
  }

  private static Instant instant(JsonNode claim) {
    long value = Math.max(0, claim.asLong());
    return value < LEAST_MILLISECONDS ? Instant.ofEpochSecond(value) : Instant.ofEpochMilli(value);
  }

  private static JsonNode decode(String part) throws IOException {
    return ApiExchange.parse(Base64.getUrlDecoder().decode(part));
  }
}
