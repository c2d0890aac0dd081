package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.firn.snowflake.InvalidOptions;
import dev.firn.snowflake.SnowflakeConfiguration;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.interfaces.RSAPrivateCrtKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A private key, whose public half the user has. */
final class KeyPairCredential implements Credential {
  // Well under Snowflake's limit of an hour, which leaves room for a clock that runs ahead.
  private static final Duration JWT_LIFE = Duration.ofMinutes(10);

  private final Supplier<RSAPrivateCrtKey> keys;
  private String parsedText = "";
  private @Nullable RSAPrivateCrtKey parsed;

  KeyPairCredential(Supplier<SnowflakeConfiguration> options) {
    this.keys = new LastGood<>(() -> read(options.get()));
  }

  /** Decrypting is slow on purpose, so only a new text is parsed. */
  private synchronized RSAPrivateCrtKey read(SnowflakeConfiguration options) {
    String given = Objects.toString(options.getPrivateKey(), "");
    if (given.isBlank()) {
      throw InvalidOptions.of(
          "privateKey",
          "The Snowflake privateKey is missing. Set it, or token, or the oauth options.");
    }
    String text = PrivateKeys.textOf(given);
    if (parsed == null || !text.equals(parsedText)) {
      parsed = PrivateKeys.parse(text, options.getPrivateKeyPassphrase());
      parsedText = text;
    }
    return parsed;
  }

  @Override
  public String tokenType() {
    return "KEYPAIR_JWT";
  }

  @Override
  public Token token(AccountLogin login) {
    RSAPrivateCrtKey key = keys.get();
    Instant now = Instant.now();
    String subject = login.url().account() + "." + login.user().toUpperCase(Locale.ROOT);
    String claims =
        JsonNodeFactory.instance
            .objectNode()
            .put("iss", subject + "." + UserPublicKey.of(key).fingerprint())
            .put("sub", subject)
            .put("iat", now.getEpochSecond())
            .put("exp", now.plus(JWT_LIFE).getEpochSecond())
            .toString();
    String header = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    String content = encode(header.getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(key);
      signature.update(content.getBytes(UTF_8));
      return new Token(content + "." + encode(signature.sign()), JWT_LIFE.toSeconds());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This Java runtime cannot sign with RSA and SHA-256", e);
    }
  }

  @Override
  public Optional<String> exchangeForm(Token token) {
    return Optional.of("grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer");
  }

  @Override
  public boolean servesSnowpipe() {
    return true;
  }

  @Override
  public void addTo(Properties jdbc, AccountLogin login) {
    jdbc.put("authenticator", "SNOWFLAKE_JWT");
    jdbc.put("privateKey", keys.get());
  }

  @Override
  public String advice() {
    return "that the user's RSA_PUBLIC_KEY belongs to this private key, that its authentication policy allows KEYPAIR, and this machine's clock";
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
