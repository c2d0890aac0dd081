package dev.firn.source.postgres.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import io.debezium.jdbc.JdbcConfiguration;
import java.util.HashMap;
import java.util.Map;
import org.apache.camel.component.debezium.postgres.configuration.PostgresConnectorEmbeddedDebeziumConfiguration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresDriverOptionsTest {
  private static final Map<String, String> ENDPOINT =
      new PostgresConnectorEmbeddedDebeziumConfiguration().createDebeziumConfiguration().asMap();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          localhost/d                                        | sslmode=prefer
          [::1]/d                                            | sslmode=prefer
          db/d                                               | sslmode=verify-full
          127.0.0.1.example.com/d                            | sslmode=verify-full
          db/d?sslmode=disable                               | sslmode=disable
          db/d?ssl=false                                     | sslmode=disable
          db/d?sslmode=no-verify                             | sslmode=require
          db/d?ssl=true&sslmode=require                      | sslmode=require
          db/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory | sslmode=require
          localhost/d?ssl=true&sslmode=disable               | sslmode=require
          localhost/d?requiressl=1                           | sslmode=require
          localhost/d?ssl                                    | sslmode=verify-full
          localhost/d?tls=true                               | sslmode=verify-full
          localhost/d?sslMode=verify_full                    | sslmode=verify-full
          localhost/d?ssl-mode=VERIFY_IDENTITY               | sslmode=verify-full
          localhost/d?SSL_MODE=Verify-CA                     | sslmode=verify-ca
          localhost/d?sslmode=require&sslaccept=strict&sslcert=ca.pem | sslmode=verify-full sslrootcert=ca.pem
          localhost/d?sslca=ca.pem                           | sslmode=verify-full sslrootcert=ca.pem
          localhost/d?sslmode=require&sslrootcert=ca.pem     | sslmode=verify-ca
          localhost/d?sslrootcert=system                     | sslmode=verify-full sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory
          db/d?connect_timeout=3&channel_binding=require     | connectTimeout=3 channelBinding=require
          db/d?keepalives=0&target_session_attrs=read-write  | tcpKeepAlive=false
          """)
  void theUrlIsReadInAnySpellingWhateverTheEndpointsDefaults(String url, String expected) {
    JdbcConfiguration driver =
        new PostgresServer(settings(url, null), ENDPOINT).debezium().config().getJdbcConfig();
    for (String option : expected.split(" ", -1)) {
      String[] parts = option.split("=", 2);
      assertThat(driver.getString(parts[0])).as(parts[0]).isEqualTo(parts[1]);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          db/d?sslmod=verify-full              |                          | the nearest name is sslmode
          db/d?sslcrl=hunter2                  |                          | the parameter sslcrl
          db/d?password=a&hunter2              |                          | without a value
          db/d?Password=hunter2                |                          | a setting of its own
          localhost/d?host=db                  |                          | Give the address as
          db/d?sslmode=hunter2                 |                          | verify-full, verify-ca, require
          db/d?sslmode=disable&ssl_mode=require |                         | sslmode twice
          db/d?sslrootcert=system&sslkey=k.pk8 |                          | Name a PEM file
          db/d?sslmode=verify-full&sslfactory=org.postgresql.ssl.NonValidatingFactory | | trusts any certificate
          db/d?sslmode=verify-full             | database.sslmode=require | would overrule
          db/d?ssl=true                        | driver.ssl=false         | would overrule
          db/d?sslrootcert=a.pem               | driver.sslrootcert=b.pem | would overrule
          db/d?sslmode=verify-ca | database.sslfactory=org.postgresql.ssl.NonValidatingFactory | would overrule
          db/d                                 | driver.sslmod=require    | the nearest name is sslmode
          """)
  void whatWouldBeIgnoredOrWeakenTheUrlIsRefused(String url, String debezium, String message) {
    assertRefused(() -> new PostgresServer(settings(url, debezium), ENDPOINT), message);
  }

  @Test
  void aSettingMayAskForMoreButTheRouteMayNot() {
    SourceSettings stricter = settings("db/d?sslmode=require", "database.sslmode=verify-full");
    assertThat(
            new PostgresServer(stricter, ENDPOINT)
                .debezium()
                .config()
                .getJdbcConfig()
                .getString("sslmode"))
        .isEqualTo("verify-full");
    assertRefused(
        () -> new PostgresServer(settings("db/d", null), Map.of("database.sslmode", "disable")),
        "Move it to source.src.url");
  }

  private static void assertRefused(ThrowingCallable call, String message) {
    assertThatExceptionOfType(SourceException.class)
        .isThrownBy(call)
        .withMessageContaining(message)
        .withMessageNotContaining("hunter2")
        .returns(SourceException.Kind.REFUSED, SourceException::kind);
  }

  private static SourceSettings settings(String url, String debezium) {
    Map<String, String> settings = new HashMap<>();
    settings.put("source.src.url", "postgresql://firn@" + url);
    if (debezium != null) {
      String[] parts = debezium.split("=", 2);
      settings.put("source.src.debezium." + parts[0], parts[1]);
    }
    return Settings.of(settings).source("src");
  }
}
