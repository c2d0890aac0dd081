package dev.firn.snowflake.auth;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.RSAPublicKeySpec;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * The half of a key pair that Snowflake holds.
 *
 * @param base64 the value for a user's {@code RSA_PUBLIC_KEY}
 * @param fingerprint as {@code DESCRIBE USER} shows it
 */
public record UserPublicKey(String base64, String fingerprint) {

  /** Takes the key as {@code SnowflakeAccount.of} does. */
  public static UserPublicKey of(String privateKey, @Nullable String passphrase) {
    return of(PrivateKeys.read(privateKey, passphrase));
  }

  static UserPublicKey of(RSAPrivateCrtKey key) {
    try {
      byte[] encoded =
          KeyFactory.getInstance("RSA")
              .generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()))
              .getEncoded();
      Base64.Encoder base64 = Base64.getEncoder();
      return new UserPublicKey(
          base64.encodeToString(encoded),
          "SHA256:" + base64.encodeToString(MessageDigest.getInstance("SHA-256").digest(encoded)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This Java runtime lacks RSA or SHA-256", e);
    }
  }
}
