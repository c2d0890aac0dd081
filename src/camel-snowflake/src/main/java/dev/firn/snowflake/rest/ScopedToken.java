package dev.firn.snowflake.rest;

import dev.firn.snowflake.auth.Credential;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;

/** A host, the token that it takes, and when to ask for the next. */
record ScopedToken(URI host, String text, Instant renewAt) {
  /** For a token that names no expiry, or one that has passed by this machine's clock. */
  private static final Duration ASSUMED_LIFE = Duration.ofMinutes(30);

  /** It is renewed when a fifth of its life is left. */
  static ScopedToken of(URI host, Credential.Token token, Instant askedAt) {
    String text = token.text();
    long seconds = token.seconds() > 0 ? token.seconds() : expiry(text) - askedAt.getEpochSecond();
    // Snowflake's tokens last about an hour, so a far later expiry is in another unit.
    Duration life =
        seconds > 0 && seconds <= Duration.ofDays(1).toSeconds()
            ? Duration.ofSeconds(seconds)
            : ASSUMED_LIFE;
    return new ScopedToken(host, text, askedAt.plus(life.multipliedBy(4).dividedBy(5)));
  }

  /** The {@code exp} of a JWT, or else zero. */
  private static long expiry(String text) {
    String[] parts = text.split("\\.", -1);
    try {
      return parts.length == 3
          ? RestResponse.JSON.readTree(Base64.getUrlDecoder().decode(parts[1])).path("exp").asLong()
          : 0;
    } catch (IOException | IllegalArgumentException e) {
      return 0;
    }
  }

  @Override
  public String toString() {
    return "a token until " + renewAt;
  }
}
