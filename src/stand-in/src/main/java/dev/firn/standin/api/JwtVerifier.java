package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.standin.Timing;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.sql.ObjectKind;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;

/** Checks a key-pair JWT against the keys of its user. */
public final class JwtVerifier {
  public static final String CODE = "390144";
  public static final String MESSAGE = "JWT token is invalid.";

  private static final String SUBJECT_PREFIX = SessionContext.ACCOUNT + ".";
  private static final Duration CLOCK_SKEW = Duration.ofSeconds(60);
  private static final long LEAST_MILLISECONDS = 100_000_000_000L;

  private final AccountStore store;

  public JwtVerifier(AccountStore store) {
    this.store = store;
  }

  public AuthenticatedUser require(String jwt, ApiExchange exchange) {
    Catalog catalog = store.catalog();
    AuthenticatedUser caller =
        new AuthenticatedUser(
            catalog,
            signer(catalog, jwt.split("\\.", -1))
                .orElseThrow(() -> new HttpError(401, CODE, MESSAGE)));
    caller.requireAddress(exchange.address());
    if (caller.user().flag("DISABLED")) {
      throw new HttpError(
          401, "390101", "User access disabled. Contact your local system administrator.");
    }
    return caller;
  }

  private static Optional<CatalogObject> signer(Catalog catalog, String[] parts) {
    try {
      if (parts.length != 3 || !decode(parts[0]).path("alg").asText().equals("RS256")) {
        return Optional.empty();
      }
      JsonNode claims = decode(parts[1]);
      for (CatalogObject user : catalog.all(ObjectKind.USER)) {
        String subject = SUBJECT_PREFIX + user.name().last().toUpperCase(Locale.ROOT);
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
