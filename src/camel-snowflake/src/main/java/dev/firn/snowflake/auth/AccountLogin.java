package dev.firn.snowflake.auth;

import dev.firn.snowflake.IngestException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Who logs in to which account, and how the account is reached. */
public record AccountLogin(
    AccountUrl url,
    String user,
    Credential credential,
    @Nullable String role,
    @Nullable HttpProxy proxy) {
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
        "Snowflake refused the login of %s (%s). Check the URL, the user and its role, %s."
            .formatted(this, answer, credential.advice()));
  }

  @Override
  public String toString() {
    return user + " at " + url.base();
  }
}
