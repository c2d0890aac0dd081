package dev.firn.snowflake.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.auth.AccountLogin;
import dev.firn.snowflake.auth.AccountUrl;
import dev.firn.snowflake.auth.Credential;
import dev.firn.snowflake.sql.Identifiers;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sends requests to an account's ingest host, with a scoped token that it keeps fresh. */
public final class SnowflakeRestClient {
  private static final Pattern HOST =
      Pattern.compile("([a-z0-9][a-z0-9.-]*|\\[::1])(?::(\\d{1,5}))?");

  private final HttpClient http;
  private final AccountLogin login;
  private final Duration timeout;
  private final InstantSource clock;
  private final RenewedToken ingestToken;
  private final RenewedToken accountToken;

  /**
   * Logs in with its first call.
   *
   * @param clock the one by which tokens age
   */
  public SnowflakeRestClient(
      HttpClient http, AccountLogin login, Duration timeout, InstantSource clock) {
    this.clock = clock;
    this.http = http;
    this.login = login;
    this.timeout = timeout;
    this.ingestToken = new RenewedToken(this::logIn, clock);
    this.accountToken =
        new RenewedToken(
            () ->
                ScopedToken.of(
                    login.url().base(), login.credential().token(login), clock.instant()),
            clock);
  }

  /** Throws where Snowflake is away or refuses the login; any other answer is returned. */
  public RestResponse call(String pathAndQuery, HttpRequest.Builder request) {
    return call(pathAndQuery, request, ingestToken, "OAUTH");
  }

  /** As {@link #call}, but to the account's own host, which takes the login's token itself. */
  public RestResponse callAccount(String pathAndQuery, HttpRequest.Builder request) {
    return call(pathAndQuery, request, accountToken, login.credential().tokenType());
  }

  private RestResponse call(
      String pathAndQuery, HttpRequest.Builder request, RenewedToken tokens, String tokenType) {
    String target = withRequestId(pathAndQuery);
    RestResponse response =
        tokens.use(
            token ->
                send(
                    authorized(request.copy(), token.text(), tokenType)
                        .uri(token.host().resolve(target))));
    if (response.status() == 401) {
      throw login.refused(response.toString());
    }
    return response;
  }

  /** For a path or a query. */
  public static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20");
  }

  public static HttpRequest.Builder json(String method, JsonNode body) {
    return HttpRequest.newBuilder()
        .header("Content-Type", "application/json")
        .method(method, BodyPublishers.ofString(body.toString()));
  }

  private static String withRequestId(String path) {
    return path + (path.contains("?") ? "&" : "?") + "requestId=" + UUID.randomUUID();
  }

  private ScopedToken logIn() {
    Instant askedAt = clock.instant();
    Credential credential = login.credential();
    Credential.Token own = credential.token(login);
    UnaryOperator<HttpRequest.Builder> asUser =
        request -> authorized(request, own.text(), credential.tokenType());
    String host =
        askAccount("/v2/streaming/hostname", asUser.apply(HttpRequest.newBuilder()))
            .value("hostname")
            .replace('_', '-')
            .toLowerCase(Locale.ROOT);
    URI address = ingestAddress(host);
    Optional<String> grant = credential.exchangeForm(own);
    if (grant.isEmpty()) {
      return ScopedToken.of(address, own, askedAt);
    }
    String role = login.role();
    String scope = role == null ? host : host + " session:role:" + Identifiers.spell(role);
    HttpRequest.Builder request =
        RestCalls.form(grant.get() + "&scope=" + URLEncoder.encode(scope, UTF_8));
    RestResponse answer = askAccount("/oauth/token", asUser.apply(request));
    String token = answer.value("token");
    if (!Credential.Token.isWellFormed(token)) {
      throw unreadable();
    }
    return ScopedToken.of(
        address, new Credential.Token(token, answer.json().path("expires_in").asLong()), askedAt);
  }

  private RestResponse askAccount(String path, HttpRequest.Builder request) {
    RestResponse response = send(request.uri(login.url().base().resolve(path)));
    if (!response.isSuccess()) {
      throw login.refused(response.toString());
    }
    return response;
  }

  private URI ingestAddress(String host) {
    Matcher parts = HOST.matcher(host);
    if (!parts.matches()) {
      throw unreadable();
    }
    URI base = login.url().base();
    if (login.url().isPlainHttp() && !AccountUrl.isLoopback(parts.group(1))) {
      throw IngestException.permanent(
          "%s sends rows on to %s, which plain http may not reach. Use https://.", base, host);
    }

    boolean addPort = parts.group(2) == null && base.getPort() > 0;
    return URI.create(base.getScheme() + "://" + host + (addPort ? ":" + base.getPort() : ""));
  }

  private static HttpRequest.Builder authorized(
      HttpRequest.Builder request, String token, String tokenType) {
    return request
        .header("Authorization", "Bearer " + token)
        .header("X-Snowflake-Authorization-Token-Type", tokenType);
  }

  private RestResponse send(HttpRequest.Builder request) {
    return RestCalls.send("Snowflake", request, http, login, timeout);
  }

  private IngestException unreadable() {
    return IngestException.unavailable(
        "%s does not answer as Snowflake does. Check the URL and any proxy", login.url().base());
  }
}
