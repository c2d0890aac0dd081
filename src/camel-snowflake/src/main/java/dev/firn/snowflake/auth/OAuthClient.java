package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.InvalidOptions;
import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.rest.RestCalls;
import dev.firn.snowflake.rest.RestResponse;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Asks an identity provider for tokens, by the client credentials grant of RFC 6749. */
public final class OAuthClient implements Credential {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private final URI tokenUrl;
  private final String id;
  private final Supplier<String> secret;
  private final String scope;
  private final Map<Optional<HttpProxy>, HttpClient> clients = new ConcurrentHashMap<>();

  OAuthClient(SnowflakeConfiguration options, Supplier<@Nullable String> secretOption) {
    this.tokenUrl = address(LastGood.textOf("oauthTokenUrl", options.getOauthTokenUrl()));
    this.id = LastGood.textOf("oauthClientId", options.getOauthClientId());
    this.secret = new LastGood<>(() -> LastGood.textOf("oauthClientSecret", secretOption.get()));
    this.scope = Objects.toString(options.getOauthScope(), "").strip();
  }

  /** Refuses one to which the secret would go in clear text. */
  public static URI address(String text) {
    try {
      URI url = URI.create(text);
      if (url.getHost() != null
          && url.getUserInfo() == null
          && (text.startsWith("https:")
              || (text.startsWith("http:") && AccountUrl.isLoopback(url.getHost())))) {
        return url;
      }
    } catch (IllegalArgumentException quotesTheText) {
      // Refused below.
    }
    throw InvalidOptions.of(
        "oauthTokenUrl",
        "The token URL must be your identity provider's https:// address for tokens, without a login in it.");
  }

  @Override
  public String tokenType() {
    return "OAUTH";
  }

  @Override
  public Token token(AccountLogin login) {
    byte[] client = (encode(id) + ":" + encode(secret.get())).getBytes(UTF_8);
    HttpRequest.Builder request =
        RestCalls.form(
                "grant_type=client_credentials"
                    + (scope.isEmpty() ? "" : "&scope=" + encode(scope)))
            .uri(tokenUrl)
            .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(client));
    HttpClient http =
        clients.computeIfAbsent(Optional.ofNullable(login.proxy()), proxy -> login.newHttpClient());
    RestResponse response = RestCalls.send("The OAuth server", request, http, login, TIMEOUT);
    JsonNode answer = response.json();
    String token = answer.path("access_token").asText();
    if (response.isSuccess() && Token.isWellFormed(token)) {
      return new Token(token, answer.path("expires_in").asLong());
    }
    // Only its code, since a description may quote the request.
    String error = answer.path("error").asText();
    throw new IngestException(
        IngestException.Reason.REFUSED,
        "The OAuth server at %s gave no token to client %s: %s %s. Check the token URL, and the client's id, secret and scope."
            .formatted(
                tokenUrl.getAuthority(),
                id,
                response,
                error.matches("[a-z_]{1,40}") ? error : "without a known error"));
  }

  @Override
  public Optional<String> exchangeForm(Token token) {
    return Optional.empty();
  }

  @Override
  public String advice() {
    return "that an External OAuth security integration trusts the token's issuer and maps it to that user, and that the scope has session:role: and that role";
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
