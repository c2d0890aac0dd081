package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.streaming.StreamingApi;
import dev.firn.standin.MockIdentityProvider;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenLoginIT extends SnowflakeTestSupport {
  private String uri(String user, String options) {
    return "snowflake:%s.T?url=%s&user=%s&role=FIRN&warehouse=FIRN_WH&fileInterval=0&%s"
        .formatted(schema, account.url(), user, options);
  }

  private SnowflakeAccount accountOf(String uri) {
    return context.getEndpoint(uri, SnowflakeEndpoint.class).account();
  }

  private void assertLands(String uri) throws Exception {
    route("streaming", uri);
    route("copy", uri + "&loader=copy");
    template.sendBody("direct:streaming", Map.of("id", 1));
    template.sendBody("direct:copy", Map.of("id", 2));
    assertThat(ids("T")).containsExactly(1L, 2L);

    assertThatThrownBy(() -> route("pipe", uri + "&loader=snowpipe"))
        .hasStackTraceContaining("Snowpipe's REST API takes no");
    SnowflakeRestClient rest = component.newRestClient(accountOf(uri), Duration.ofSeconds(30));
    assertThatThrownBy(
            () ->
                rest.callAccount(
                    "/v1/data/pipes/" + schema + ".P/insertReport", HttpRequest.newBuilder()))
        .hasMessageContaining("HTTP 401");
  }

  private static void assertFails(
      SnowflakeAccount account, SnowflakeFault.Kind kind, String words) {
    assertThatThrownBy(() -> account.connect("test"))
        .hasMessageContaining(words)
        .satisfies(failure -> assertThat(SnowflakeFault.classify(failure)).isEqualTo(kind));
  }

  @Test
  void aProgrammaticAccessTokenServesAllButSnowpipe(@TempDir Path dir) throws Exception {
    sql("CREATE NETWORK POLICY HOLDERS ALLOWED_IP_LIST = ('127.0.0.1')");
    sql("CREATE USER HOLDER TYPE = SERVICE");
    sql("GRANT ROLE FIRN TO USER HOLDER");
    String add = "ALTER USER HOLDER ADD PROGRAMMATIC ACCESS TOKEN T ROLE_RESTRICTION = 'FIRN'";
    assertThatThrownBy(() -> sql(add)).hasMessageContaining("network policy");
    sql("ALTER USER HOLDER SET NETWORK_POLICY = HOLDERS");
    Path file = dir.resolve("token");
    try (Connection admin = account.connect("test");
        ResultSet made = admin.createStatement().executeQuery(add)) {
      made.next();
      Files.writeString(file, made.getString("token_secret") + "\n");
    }
    String uri = uri("HOLDER", "token=file:" + file);
    assertLands(uri);

    SnowflakeAccount holder = accountOf(uri);
    assertFails(
        accountOf(uri.replace("role=FIRN", "role=PUBLIC")), SnowflakeFault.Kind.REFUSED, "PUBLIC");
    Files.writeString(file, "");
    holder.connect("test").close();
    sql("ALTER USER HOLDER UNSET NETWORK_POLICY");
    assertFails(holder, SnowflakeFault.Kind.REFUSED, "Network policy is required");
    Files.writeString(file, "another");
    assertFails(holder, SnowflakeFault.Kind.REFUSED, "token is invalid");
  }

  @Test
  void anOAuthClientServesAllButSnowpipeAndRenewsItsTokenInTime() throws Exception {
    SnowflakeAccount client;
    try (MockIdentityProvider provider = new MockIdentityProvider("app", "a+b:c%")) {
      sql(provider.integration());
      sql("CREATE USER CLIENT TYPE = SERVICE LOGIN_NAME = 'app' DEFAULT_ROLE = FIRN");
      sql("GRANT ROLE FIRN TO USER CLIENT");
      String uri =
          uri(
              "app",
              "oauthClientId=app&oauthClientSecret=RAW(a+b:c%)&oauthScope=session:role:FIRN&oauthTokenUrl="
                  + provider.tokenUrl());
      assertLands(uri);

      client = accountOf(uri);
      AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
      StreamingApi api =
          new StreamingApi(
              new SnowflakeRestClient(
                  client.login().newHttpClient(),
                  client.login(),
                  Duration.ofSeconds(30),
                  now::get));
      QualifiedName table = QualifiedName.parse(schema + ".T", List.of());
      provider.issued.set(0);
      for (int seconds : List.of(0, 400, 190)) {
        now.set(now.get().plusSeconds(seconds));
        api.statuses(table, List.of());
        assertThat(provider.issued).hasValue(seconds == 190 ? 2 : 1);
      }

      assertFails(
          accountOf(uri.replace("role:FIRN", "role:PUBLIC")),
          SnowflakeFault.Kind.REFUSED,
          "not listed");
      assertFails(
          accountOf(uri.replace("user=app", "user=FIRN")), SnowflakeFault.Kind.REFUSED, "differs");
      provider.secret = "another";
      assertFails(client, SnowflakeFault.Kind.REFUSED, "HTTP 401 invalid_client. Check");
    }
    assertFails(client, SnowflakeFault.Kind.OUTAGE, "The OAuth server at");
  }
}
