package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.interfaces.RSAPrivateCrtKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;

/** The signed token with which a user proves to Snowflake's REST APIs that it holds its key. */
final class KeyPairJwt {
  // Well under Snowflake's limit of an hour, which leaves room for a clock that runs ahead.
  private static final Duration LIFE = Duration.ofMinutes(10);

  private KeyPairJwt() {}

  static String sign(String account, String user, RSAPrivateCrtKey key, Instant now) {
    try {
      String subject = account + "." + user.toUpperCase(Locale.ROOT);
      String claims =
          JsonNodeFactory.instance
              .objectNode()
              .put("iss", subject + "." + PublicHalf.of(key).fingerprint())
              .put("sub", subject)
              .put("iat", now.getEpochSecond())
              .put("exp", now.plus(LIFE).getEpochSecond())
              .toString();
      String content =
          encode("{\"alg\":\"RS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
              + "."
              + encode(claims.getBytes(UTF_8));
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(key);
      signature.update(content.getBytes(UTF_8));
      return content + "." + encode(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This Java runtime cannot sign with RSA and SHA-256", e);
    }
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
