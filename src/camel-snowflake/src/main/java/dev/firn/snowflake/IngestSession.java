package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.IngestException.Reason;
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
final class IngestSession {
  private static final int MOST_RENEWALS = 2;
  private static final Pattern HOST =
      Pattern.compile("([a-z0-9][a-z0-9.-]*|\\[::1])(?::(\\d{1,5}))?");

  private record Login(URI host, ScopedToken token) {}

  private final HttpClient http;
  private final SnowflakeAccount account;
  private final Duration timeout;
  private final InstantSource clock;
  private final AtomicReference<@Nullable CompletableFuture<Login>> login = new AtomicReference<>();

  IngestSession(HttpClient http, SnowflakeAccount account, Duration timeout) {
    this(http, account, timeout, InstantSource.system());
  }

  /**
   * @param clock the one by which tokens age
   */
  IngestSession(HttpClient http, SnowflakeAccount account, Duration timeout, InstantSource clock) {
    this.clock = clock;
    this.http = http;
    this.account = account;
    this.timeout = timeout;
  }

  /** Throws where Snowflake is away or refuses the login; any other answer is returned. */
  Reply call(String pathAndQuery, HttpRequest.Builder request) {
    String target = withRequestId(pathAndQuery);
    for (int renewals = 0; ; renewals++) {
      CompletableFuture<Login> attempt = freshLogin();
      Login current = outcomeOf(attempt);
      Reply reply =
          send(request.copy().uri(current.host().resolve(target)), current.token().text(), "OAUTH");
      if (reply.status() != 401) {
        return reply;
      }
      login.compareAndSet(attempt, null);
      if (renewals == MOST_RENEWALS) {
        throw refused(reply);
      }
    }
  }

  /** As {@link #call}, but to the account's own host, which takes the JWT itself. */
  Reply callAccount(String pathAndQuery, HttpRequest.Builder request) {
    URI target = account.address().base().resolve(withRequestId(pathAndQuery));
    Reply reply = send(request.uri(target), account.jwt(Instant.now()), "KEYPAIR_JWT");
    if (reply.status() == 401) {
      throw refused(reply);
    }
    return reply;
  }

  private static String withRequestId(String pathAndQuery) {
    return pathAndQuery
        + (pathAndQuery.contains("?") ? "&" : "?")
        + "requestId="
        + UUID.randomUUID();
  }

  private CompletableFuture<Login> freshLogin() {
    CompletableFuture<Login> attempt = sharedLogin();
    if (clock.instant().isAfter(outcomeOf(attempt).token().renewAt())) {
      login.compareAndSet(attempt, null);
      return sharedLogin();
    }
    return attempt;
  }

  /**
   * Callers that arrive during a login share its outcome, so that a slow one is waited for once.
   */
  private CompletableFuture<Login> sharedLogin() {
    CompletableFuture<Login> mine = new CompletableFuture<>();
    CompletableFuture<Login> theirs = login.compareAndExchange(null, mine);
    if (theirs != null) {
      return theirs;
    }
    try {
      mine.complete(logIn());
    } catch (RuntimeException e) {
      login.set(null);
      mine.completeExceptionally(e);
    }
    return mine;
  }

  private static Login outcomeOf(CompletableFuture<Login> attempt) {
    try {
      return attempt.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IngestException known ? known : e;
    }
  }

  private Login logIn() {
    Instant askedAt = clock.instant();
    String jwt = account.jwt(Instant.now());
    String host =
        askAccount("/v2/streaming/hostname", HttpRequest.newBuilder(), jwt)
            .value("hostname")
            .replace('_', '-')
            .toLowerCase(Locale.ROOT);
    URI address = ingestAddress(host);
    String role = account.role();
    String scope = role == null ? host : host + " session:role:" + Identifiers.spell(role);
    String form =
        "grant_type="
            + URLEncoder.encode("urn:ietf:params:oauth:grant-type:jwt-bearer", UTF_8)
            + "&scope="
            + URLEncoder.encode(scope, UTF_8);
    HttpRequest.Builder request =
        HttpRequest.newBuilder()
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(BodyPublishers.ofString(form));
    String token = askAccount("/oauth/token", request, jwt).value("token");
    if (!token.matches("\\p{Graph}+")) {
      throw unreadable();
    }
    return new Login(address, ScopedToken.of(token, askedAt));
  }

  private Reply askAccount(String path, HttpRequest.Builder request, String jwt) {
    Reply reply = send(request.uri(account.address().base().resolve(path)), jwt, "KEYPAIR_JWT");
    if (!reply.isSuccess()) {
      throw refused(reply);
    }
    return reply;
  }

  private URI ingestAddress(String host) {
    Matcher parts = HOST.matcher(host);
    if (!parts.matches()) {
      throw unreadable();
    }
    if (account.address().isPlainHttp() && !AccountUrl.isLoopback(parts.group(1))) {
      throw new IngestException(
          Reason.PERMANENT,
          account.url()
              + " sends rows on to "
              + host
              + ", which plain http may not reach. Use https://.");
    }
    URI base = account.address().base();
    boolean addPort = parts.group(2) == null && base.getPort() > 0;
    return URI.create(base.getScheme() + "://" + host + (addPort ? ":" + base.getPort() : ""));
  }

  private Reply send(HttpRequest.Builder builder, String token, String tokenType) {
    HttpProxy proxy = account.proxy();
    if (proxy != null) {
      proxy.authorization().ifPresent(login -> builder.header("Proxy-Authorization", login));
    }
    HttpRequest request =
        builder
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
      HttpResponse<String> response = answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      Reply reply = new Reply(response.statusCode(), response.body());
      if (proxy != null && reply.status() == 407) {
        throw proxy.refusal();
      }
      if (reply.isPassing()) {
        throw reply.outage(
            host,
            RetryAfter.parse(
                response.headers().firstValue("Retry-After").orElse(""), Instant.now()));
      }
      return reply;
    } catch (ExecutionException e) {
      throw new IngestException(
          Reason.UNAVAILABLE,
          "Snowflake at " + host + " cannot be reached (" + e.getCause() + ")",
          e.getCause());
    } catch (TimeoutException e) {
      throw new IngestException(
          Reason.UNAVAILABLE,
          "Snowflake at " + host + " gave no answer in " + timeout.toMillis() + " ms",
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngestException(Reason.UNAVAILABLE, "A request to Snowflake was interrupted", e);
    } finally {
      answer.cancel(true);
    }
  }

  private IngestException refused(Reply reply) {
    return account.refused(reply.toString());
  }

  private IngestException unreadable() {
    return new IngestException(
        Reason.UNAVAILABLE,
        account.url() + " does not answer as Snowflake does. Check the URL and any proxy");
  }
}
