package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;

/**
 * Calls the streaming API as Snowflake's reference describes it, sharing no code with Firn's
 * client.
 */
public final class RestClient {
  record Answer(int status, String body) {
    JsonNode json() throws IOException {
      return new ObjectMapper().readTree(body);
    }

    String nextToken() throws IOException {
      assertThat(status).as(body).isEqualTo(200);
      return json().path("next_continuation_token").asText();
    }
  }

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Map<String, String> settings;
  private final String pipe;
  private final String token;

  /** For {@link #placeChannel} alone. */
  public RestClient(Map<String, String> settings) throws Exception {
    this(settings, "", "");
  }

  RestClient(Map<String, String> settings, String schema, String table) throws Exception {
    this.settings = settings;
    this.pipe = "/databases/analytics/schemas/" + schema + "/pipes/" + table + "-streaming";
    String jwt = jwt("127." + settings.get("snowflake.user"), Instant.now(), Duration.ofMinutes(5));
    String form =
        "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope=" + hostname(jwt).body();
    token = send("POST", "/oauth/token", jwt, form.getBytes(UTF_8), "identity").body();
  }

  String jwt(String subject, Instant issued, Duration life) throws Exception {
    String pem =
        Files.readString(Path.of(settings.get("snowflake.private-key"))).replaceAll("-.*-", "");
    KeyFactory rsa = KeyFactory.getInstance("RSA");
    RSAPrivateCrtKey key =
        (RSAPrivateCrtKey)
            rsa.generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(pem)));
    byte[] publicKey =
        rsa.generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()))
            .getEncoded();
    String fingerprint =
        Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-256").digest(publicKey));
    String claims =
        "{\"sub\":\"%1$s\",\"iss\":\"%1$s.SHA256:%2$s\",\"iat\":%3$s,\"exp\":%4$s}"
            .formatted(
                subject, fingerprint, issued.getEpochSecond(), issued.plus(life).getEpochSecond());
    Base64.Encoder url = Base64.getUrlEncoder().withoutPadding();
    String content =
        url.encodeToString("{\"alg\":\"RS256\"}".getBytes(UTF_8))
            + "."
            + url.encodeToString(claims.getBytes(UTF_8));
    Signature signature = Signature.getInstance("SHA256withRSA");
    signature.initSign(key);
    signature.update(content.getBytes(UTF_8));
    return content + "." + url.encodeToString(signature.sign());
  }

  Answer hostname(String jwt) throws Exception {
    return send("GET", "/v2/streaming/hostname", jwt, new byte[0], "identity");
  }

  Answer open() throws Exception {
    return onChannel("PUT", "{}");
  }

  /** Opens a channel of any table at an offset token. */
  public void placeChannel(String database, String schema, String table, String channel, String at)
      throws Exception {
    String path =
        "/v2/streaming/databases/%s/schemas/%s/pipes/%s-streaming/channels/%s"
            .formatted(database, schema, table, channel);
    byte[] body = new ObjectMapper().writeValueAsBytes(Map.of("offset_token", at));
    send("PUT", path, token, body, "identity").nextToken();
  }

  Answer onChannel(String method, String body) throws Exception {
    return send(
        method, "/v2/streaming" + pipe + "/channels/c", token, body.getBytes(UTF_8), "identity");
  }

  Answer append(String continuation, String offset, String... rows) throws Exception {
    return appendBytes(
        continuation, offset, (String.join("\n", rows) + "\n").getBytes(UTF_8), "identity");
  }

  Answer appendBytes(String continuation, String offset, byte[] body, String encoding)
      throws Exception {
    String path =
        "/v2/streaming/data"
            + pipe
            + "/channels/c/rows?continuationToken="
            + continuation
            + "&endOffsetToken="
            + offset;
    return send("POST", path, token, body, encoding);
  }

  JsonNode status() throws Exception {
    byte[] body = "{\"channel_names\":[\"C\"]}".getBytes(UTF_8);
    return send("POST", "/v2/streaming" + pipe + ":bulk-channel-status", token, body, "identity")
        .json()
        .at("/channel_statuses/C");
  }

  void awaitCommit(String offset) {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> status().path("last_committed_offset_token").asText().equals(offset));
  }

  Answer send(String method, String path, String bearer, byte[] body, String encoding)
      throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(settings.get("snowflake.url") + path))
            .method(method, BodyPublishers.ofByteArray(body))
            .headers(
                "Authorization",
                "Bearer " + bearer,
                "Content-Type",
                path.endsWith("insertFiles") ? "application/json" : "*/*",
                "Accept",
                "application/json",
                "Content-Encoding",
                encoding)
            .build();
    HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
    return new Answer(response.statusCode(), response.body());
  }
}
