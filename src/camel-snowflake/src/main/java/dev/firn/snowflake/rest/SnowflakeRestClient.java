package dev.firn.snowflake.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.auth.AccountUrl;
import dev.firn.snowflake.auth.HttpProxy;
import dev.firn.snowflake.auth.KeyPairLogin;
import dev.firn.snowflake.sql.Identifiers;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sends requests to an account's ingest host, with a scoped token that it keeps fresh. */
public final class SnowflakeRestClient {
  private static final int MOST_RENEWALS = 2;
  private static final String JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  private static final Pattern HOST =
      Pattern.compile("([a-z0-9][a-z0-9.-]*|\\[::1])(?::(\\d{1,5}))?");

  private final HttpClient http;
  private final KeyPairLogin login;
  private final Duration timeout;
  private final InstantSource clock;
  private final AtomicReference<@Nullable CompletableFuture<ScopedToken>> scopedToken =
      new AtomicReference<>();

  /**
   * Logs in with its first call.
   *
   * @param clock the one by which tokens age
   */
  public SnowflakeRestClient(
      HttpClient http, KeyPairLogin login, Duration timeout, InstantSource clock) {
    this.clock = clock;
    this.http = http;
    this.login = login;
    this.timeout = timeout;
  }

  /** Throws where Snowflake is away or refuses the login; any other answer is returned. */
  public RestResponse call(String pathAndQuery, HttpRequest.Builder request) {
    String target = withRequestId(pathAndQuery);
    for (int renewals = 0; ; renewals++) {
      CompletableFuture<ScopedToken> attempt = freshToken();
      ScopedToken current = outcomeOf(attempt);
      RestResponse response =
          send(request.copy().uri(current.host().resolve(target)), current.text(), "OAUTH");
      if (response.status() != 401) {
        return response;
      }
      scopedToken.compareAndSet(attempt, null);
      if (renewals == MOST_RENEWALS) {
        throw login.refused(response.toString());
      }
    }
  }

  /** As {@link #call}, but to the account's own host, which takes the JWT itself. */
  public RestResponse callAccount(String pathAndQuery, HttpRequest.Builder request) {
    RestResponse response = sendToAccount(withRequestId(pathAndQuery), request, login.jwt());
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

  private CompletableFuture<ScopedToken> freshToken() {
    CompletableFuture<ScopedToken> attempt = sharedToken();
    if (clock.instant().isAfter(outcomeOf(attempt).renewAt())) {
      scopedToken.compareAndSet(attempt, null);
      return sharedToken();
    }
    return attempt;
  }

  /**
   * Callers that arrive during a login share its outcome, so that a slow one is waited for once.
   */
  private CompletableFuture<ScopedToken> sharedToken() {
    CompletableFuture<ScopedToken> mine = new CompletableFuture<>();
    CompletableFuture<ScopedToken> theirs = scopedToken.compareAndExchange(null, mine);
    if (theirs != null) {
      return theirs;
    }
    try {
      mine.complete(logIn());
    } catch (RuntimeException e) {
      scopedToken.set(null);
      mine.completeExceptionally(e);
    }
    return mine;
  }

  private static ScopedToken outcomeOf(CompletableFuture<ScopedToken> attempt) {
    try {
      return attempt.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IngestException known ? known : e;
    }
  }

  private ScopedToken logIn() {
    Instant askedAt = clock.instant();
    String jwt = login.jwt();
    String host =
        askAccount("/v2/streaming/hostname", HttpRequest.newBuilder(), jwt)
            .value("hostname")
            .replace('_', '-')
            .toLowerCase(Locale.ROOT);
    URI address = ingestAddress(host);
    String role = login.role();
    String scope = role == null ? host : host + " session:role:" + Identifiers.spell(role);
    String form =
        "grant_type=%s&scope=%s"
            .formatted(URLEncoder.encode(JWT_BEARER, UTF_8), URLEncoder.encode(scope, UTF_8));
    HttpRequest.Builder request =
        HttpRequest.newBuilder()
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(BodyPublishers.ofString(form));
    String token = askAccount("/oauth/token", request, jwt).value("token");
    if (!token.matches("\\p{Graph}+")) {
      throw unreadable();
    }
    return ScopedToken.of(address, token, askedAt);
  }

  private RestResponse sendToAccount(String path, HttpRequest.Builder request, String jwt) {
    return send(request.uri(login.url().base().resolve(path)), jwt, "KEYPAIR_JWT");
  }

  private RestResponse askAccount(String path, HttpRequest.Builder request, String jwt) {
    RestResponse response = sendToAccount(path, request, jwt);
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

  private RestResponse send(HttpRequest.Builder builder, String token, String tokenType) {
    HttpProxy proxy = login.proxy();
    HttpRequest request =
        login
            .throughProxy(builder)
            .header("Accept", "application/json")
            .header("User-Agent", "camel-snowflake-ingest-custom")
            .header("Authorization", "Bearer " + token)
            .header("X-Snowflake-Authorization-Token-Type", tokenType)
            .build();
    String host =
        request.uri().getAuthority() + (proxy == null ? "" : " behind the proxy " + proxy);
    // A request's own timeout would end with the reply's headers, and leave its body unguarded.
    CompletableFuture<HttpResponse<String>> answer =
        http.sendAsync(request, BodyHandlers.ofString());
    try {
      HttpResponse<String> raw = answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      RestResponse response = new RestResponse(raw.statusCode(), raw.body());
      if (proxy != null && response.status() == 407) {
        throw proxy.refusal();
      }
      if (response.isRetryable()) {
        throw response.outage(host, raw.headers().firstValue("Retry-After").orElse(""));
      }
      return response;
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw IngestException.unavailable("Snowflake at %s cannot be reached (%s)", host, cause)
          .causedBy(cause);
    } catch (TimeoutException e) {
      throw IngestException.unavailable(
              "Snowflake at %s gave no answer in %s ms", host, timeout.toMillis())
          .causedBy(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw IngestException.unavailable("A request to Snowflake was interrupted").causedBy(e);
    } finally {
      answer.cancel(true);
    }
  }

  private IngestException unreadable() {
    return IngestException.unavailable(
        "%s does not answer as Snowflake does. Check the URL and any proxy", login.url().base());
  }
}
