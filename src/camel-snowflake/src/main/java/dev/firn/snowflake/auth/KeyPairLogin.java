package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.firn.snowflake.IngestException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.interfaces.RSAPrivateCrtKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Who logs in to which account, and how the account is reached. */
public record KeyPairLogin(
    AccountUrl url,
    String user,
    RSAPrivateCrtKey key,
    @Nullable String role,
    @Nullable HttpProxy proxy) {
  // Well under Snowflake's limit of an hour, which leaves room for a clock that runs ahead.
  private static final Duration JWT_LIFE = Duration.ofMinutes(10);

  /** A signed token with which the user proves to the REST APIs that it holds its key. */
  public String jwt() {
    Instant now = Instant.now();
    String subject = url.account() + "." + user.toUpperCase(Locale.ROOT);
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
      return content + "." + encode(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This Java runtime cannot sign with RSA and SHA-256", e);
    }
  }

  public HttpClient newHttpClient() {
    HttpClient.Builder client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(10));
    return (proxy == null ? client : client.proxy(proxy.selector())).build();
  }

  /** Adds the proxy's login, if it has one. */
  public HttpRequest.Builder throughProxy(HttpRequest.Builder request) {
    if (proxy != null) {
      proxy.authorization().ifPresent(login -> request.header("Proxy-Authorization", login));
    }
    return request;
  }

  public IngestException refused(String answer) {
    return new IngestException(
        IngestException.Reason.REFUSED,
        "Snowflake refused the login of %s (%s). Check the URL, the user and its role, that the user's RSA_PUBLIC_KEY belongs to this private key, that its authentication policy allows KEYPAIR, and this machine's clock."
            .formatted(this, answer));
  }

  @Override
  public String toString() {
    return user + " at " + url.base();
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
