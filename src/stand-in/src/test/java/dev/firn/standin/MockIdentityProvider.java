package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.firn.standin.api.LoopbackServers;
import java.io.IOException;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Instant;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;

/** An OAuth server with one client. Its tokens name that client, and last ten minutes. */
public final class MockIdentityProvider implements AutoCloseable {
  private static final String GRANT = "grant_type=client_credentials&scope=";

  public volatile String secret;
  public final AtomicInteger issued = new AtomicInteger();

  private final String client;
  private final KeyPair keys = KeyPairGenerator.getInstance("RSA").generateKeyPair();
  private final HttpServer server = LoopbackServers.bind(0, "the identity provider");

  public MockIdentityProvider(String client, String secret)
      throws IOException, GeneralSecurityException {
    this.client = client;
    this.secret = secret;
    server.createContext("/token", this::answer);
    server.start();
  }

  public String tokenUrl() {
    return LoopbackServers.url(server) + "/token";
  }

  /** The statement with which an account trusts it. */
  public String integration() {
    return """
        CREATE SECURITY INTEGRATION "%s" TYPE = EXTERNAL_OAUTH ENABLED = TRUE EXTERNAL_OAUTH_TYPE = CUSTOM
          EXTERNAL_OAUTH_ISSUER = '%s' EXTERNAL_OAUTH_AUDIENCE_LIST = ('snowflake')
          EXTERNAL_OAUTH_RSA_PUBLIC_KEY = '%s' EXTERNAL_OAUTH_TOKEN_USER_MAPPING_CLAIM = 'sub'
          EXTERNAL_OAUTH_SNOWFLAKE_USER_MAPPING_ATTRIBUTE = 'LOGIN_NAME'"""
        .formatted(
            client, tokenUrl(), Base64.getEncoder().encodeToString(keys.getPublic().getEncoded()));
  }

  private void answer(HttpExchange call) throws IOException {
    try (call) {
      String form =
          URLDecoder.decode(new String(call.getRequestBody().readAllBytes(), UTF_8), UTF_8);
      String basic = call.getRequestHeaders().getFirst("Authorization").replace("Basic ", "");
      boolean known =
          URLDecoder.decode(new String(Base64.getDecoder().decode(basic), UTF_8), UTF_8)
                  .equals(client + ":" + secret)
              && form.startsWith(GRANT);
      String body =
          known
              ? "{\"access_token\": \"%s\", \"token_type\": \"Bearer\", \"expires_in\": 600}"
                  .formatted(token(form.substring(GRANT.length())))
              : "{\"error\": \"invalid_client\", \"error_description\": \"%s\"}".formatted(basic);
      call.sendResponseHeaders(known ? 200 : 401, body.length());
      call.getResponseBody().write(body.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  private String token(String scope) throws GeneralSecurityException {
    String claims =
        "{\"iss\": \"%s\", \"aud\": \"snowflake\", \"sub\": \"%s\", \"scp\": [\"%s\"], \"exp\": %d, \"jti\": %d}"
            .formatted(
                tokenUrl(),
                client,
                scope,
                Instant.now().getEpochSecond() + 600,
                issued.incrementAndGet());
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String content =
        base64.encodeToString("{\"alg\": \"RS256\"}".getBytes(UTF_8))
            + "."
            + base64.encodeToString(claims.getBytes(UTF_8));
    Signature signature = Signature.getInstance("SHA256withRSA");
    signature.initSign(keys.getPrivate());
    signature.update(content.getBytes(UTF_8));
    return content + "." + base64.encodeToString(signature.sign());
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
