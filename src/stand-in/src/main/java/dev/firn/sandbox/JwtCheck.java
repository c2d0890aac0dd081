package dev.firn.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Users;
import dev.firn.sandbox.engine.Store;
import dev.firn.sandbox.sql.ObjectKind;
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
final class JwtCheck {
  static final String CODE = "390144";
  static final String MESSAGE = "JWT token is invalid.";

  private static final String SUBJECT_PREFIX = Context.ACCOUNT + ".";
  private static final Duration CLOCK_SKEW = Duration.ofSeconds(60);
  private static final long LEAST_MILLISECONDS = 100_000_000_000L;

  private final Store store;

  JwtCheck(Store store) {
    this.store = store;
  }

  Caller require(String jwt, Exchange exchange) {
    Catalog catalog = store.catalog();
    Caller caller =
        new Caller(
            catalog,
            signer(catalog, jwt.split("\\.", -1))
                .orElseThrow(() -> new Refusal(401, CODE, MESSAGE)));
    caller.requireAddress(exchange.address());
    if (caller.user().flag("DISABLED")) {
      throw new Refusal(
          401, "390101", "User access disabled. Contact your local system administrator.");
    }
    return caller;
  }

  private static Optional<Entry> signer(Catalog catalog, String[] parts) {
    try {
      if (parts.length != 3 || !decode(parts[0]).path("alg").asText().equals("RS256")) {
        return Optional.empty();
      }
      JsonNode claims = decode(parts[1]);
      for (Entry user : catalog.all(ObjectKind.USER)) {
        String subject = SUBJECT_PREFIX + user.name().last().toUpperCase(Locale.ROOT);
        for (PublicKey key :
            Users.KEYS.stream().flatMap(option -> Users.key(user, option).stream()).toList()) {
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
    String issuer = subject + "." + Users.fingerprint(key);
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
    return Exchange.parse(Base64.getUrlDecoder().decode(part));
  }
}
