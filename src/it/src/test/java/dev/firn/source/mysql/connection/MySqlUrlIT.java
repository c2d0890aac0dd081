package dev.firn.source.mysql.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The URLs that applications have, as people paste them. */
class MySqlUrlIT {
  private static final String SPRINGS =
      "useUnicode=true&characterEncoding=utf8&serverTimezone=UTC&autoReconnect=true&useSSL=false";

  private static SourceSettings source(String query) {
    return Settings.of(Map.of("source.s.url", "mysql://firn@localhost/?" + query)).source("s");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "useLegacyDatetimeCode=false&zeroDateTimeBehavior=convertToNull&cachePrepStmts=true",
        "charset=utf8mb4&parseTime=True&loc=Local&timeout=5s&multiStatements=true",
        "connection_limit=5&pool_timeout=2&connect_timeout=10&socket_timeout=5",
        "encoding=utf8mb4&pool=5&reconnect=true&read_timeout=10",
        "timezone=Z&dateStrings=true&serverVersion=8.0",
        "profileSQL=true&connectionCollation=latin1_swedish_ci"
      })
  void whatOnlyAnApplicationNeedsIsLeftOut(String query) {
    assertThat(new MySqlDriverOptions(source(query)).values())
        .isEqualTo(new MySqlDriverOptions(source("")).values());
  }

  @Test
  void theNetworksOptionsArePassedOn() {
    assertThat(new MySqlDriverOptions(source("connectTimeout=900&use_compression=true")).values())
        .containsEntry("connectTimeout", "900")
        .containsEntry("useCompression", "true");
  }

  @Test
  void toPrismaSslcertIsTheAuthority() {
    assertThat(new MySqlDriverOptions(source("sslcert=ca.pem&sslaccept=strict")).values())
        .containsEntry("sslCa", "ca.pem")
        .doesNotContainKey("sslCert");
  }

  @Test
  void aRefusalDoesNotShowTheRestOfAPassword() {
    assertThatThrownBy(() -> new MySqlDriverOptions(source("password=open&sesame")))
        .hasMessageContaining("a parameter without a value")
        .hasMessageNotContaining("sesame");
  }

  @ParameterizedTest
  @CsvSource({
    "database.ssl.mode, verify_identity",
    "database.ssl.truststore, trust.jks",
    "driver.sslMode, REQUIRED"
  })
  void aRouteCannotAskForTlsInVain(String option, String value) {
    assertThatThrownBy(
            () -> MySqlDriverOptions.requireNoneInRoute(source(""), Map.of(option, value)))
        .hasMessageContainingAll(option, "source.s.url");
  }

  @Test
  void noOptionCutsAResultShortOrSwapsTheSession() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.unlogged("CREATE TABLE t (id int PRIMARY KEY); " + MySqlTestDatabase.fill("t", 3, "n"));
      db.set(
          "url",
          "jdbc:mysql://firn@127.0.0.1:%d/%s?maxRows=2&%s"
              .formatted(db.server.port(), db.name, SPRINGS));
      assertThat(db.read(db.table("t"), 1000)).hasSize(3);
      try (MySqlSession session = new MySqlSession(db.settings(), MySqlSession.NETWORK_TIMEOUT)) {
        db.run("KILL " + session.text("SELECT CONNECTION_ID()"));
        // A session that the driver had opened by itself would have the server's time zone.
        for (int attempt = 0; attempt < 2; attempt++) {
          assertThatThrownBy(() -> session.text("SELECT @@time_zone"))
              .isInstanceOf(SourceException.class);
        }
      }
    }
  }
}
