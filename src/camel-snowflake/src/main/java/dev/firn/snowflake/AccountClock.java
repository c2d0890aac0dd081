package dev.firn.snowflake;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Optional;

/**
 * Asks an account for the time without logging in, since a wrong clock makes logins fail.
 *
 * <p>Not public API.
 */
public final class AccountClock {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private AccountClock() {}

  /** To the second. Empty if the account does not answer, or does not say. */
  public static Optional<Instant> read(SnowflakeAccount account) throws InterruptedException {
    HttpClient.Builder client =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(PATIENCE);
    HttpRequest.Builder request =
        HttpRequest.newBuilder(account.address().base().resolve("/")).timeout(PATIENCE);
    HttpProxy proxy = account.proxy();
    if (proxy != null) {
      client.proxy(proxy.selector());
      proxy.authorization().ifPresent(login -> request.header("Proxy-Authorization", login));
    }
    try {
      return client
          .build()
          .send(request.build(), HttpResponse.BodyHandlers.discarding())
          .headers()
          .firstValue("Date")
          .map(date -> DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from));
    } catch (IOException | DateTimeException e) {
      return Optional.empty();
    }
  }
}
