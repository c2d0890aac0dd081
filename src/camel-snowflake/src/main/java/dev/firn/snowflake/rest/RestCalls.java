package dev.firn.snowflake.rest;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.auth.AccountLogin;
import dev.firn.snowflake.auth.HttpProxy;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Sends one request, through the login's proxy if it has one. */
public final class RestCalls {
  private RestCalls() {}

  public static HttpRequest.Builder form(String fields) {
    return HttpRequest.newBuilder()
        .header("Content-Type", "application/x-www-form-urlencoded")
        .POST(BodyPublishers.ofString(fields));
  }

  /**
   * Throws where the server is away; any other answer is returned.
   *
   * @param server what messages call it
   */
  public static RestResponse send(
      String server,
      HttpRequest.Builder builder,
      HttpClient http,
      AccountLogin login,
      Duration timeout) {
    HttpProxy proxy = login.proxy();
    HttpRequest request =
        login
            .throughProxy(builder)
            .header("Accept", "application/json")
            .header("User-Agent", "camel-snowflake-ingest-custom")
            .build();
    String place =
        server
            + " at "
            + request.uri().getAuthority()
            + (proxy == null ? "" : " behind the proxy " + proxy);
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
        throw response.outage(place, raw.headers().firstValue("Retry-After").orElse(""));
      }
      return response;
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw IngestException.unavailable("%s cannot be reached (%s)", place, cause).causedBy(cause);
    } catch (TimeoutException e) {
      throw IngestException.unavailable("%s gave no answer in %s ms", place, timeout.toMillis())
          .causedBy(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw IngestException.unavailable("%s was being asked when the thread was interrupted", place)
          .causedBy(e);
    } finally {
      answer.cancel(true);
    }
  }
}
