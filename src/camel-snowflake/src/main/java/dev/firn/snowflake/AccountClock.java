package dev.firn.snowflake;

import dev.firn.snowflake.auth.AccountLogin;
import java.io.IOException;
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
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private AccountClock() {}

  /** To the second. Empty if the account does not answer, or does not say. */
  public static Optional<Instant> read(SnowflakeAccount account) throws InterruptedException {
    AccountLogin login = account.login();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(login.url().base().resolve("/")).timeout(TIMEOUT);
    try {
      return login
          .newHttpClient()
          .send(login.throughProxy(request).build(), HttpResponse.BodyHandlers.discarding())
          .headers()
          .firstValue("Date")
          .map(date -> DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from));
    } catch (IOException | DateTimeException e) {
      return Optional.empty();
    }
  }
}
