package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.buffer.SecuredListener;
import dev.firn.cli.demo.LocalPostgres;
import dev.firn.config.Engine;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Concern;
import dev.firn.source.SourceException;
import dev.firn.testing.Database;
import io.debezium.jdbc.JdbcConfiguration;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.camel.component.debezium.postgres.configuration.PostgresConnectorEmbeddedDebeziumConfiguration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresTlsIT {

  /** 127.0.0.1 as one number, which Firn does not take for loopback and no certificate names. */
  private static final String AS_IF_REMOTE = "2130706433";

  private static final Map<String, String> ENDPOINT =
      new PostgresConnectorEmbeddedDebeziumConfiguration().createDebeziumConfiguration().asMap();

  @TempDir static Path dir;
  private static LocalPostgres withTls;
  private static Path certificate;

  @BeforeAll
  static void startAServerWithTls() throws IOException {
    SecuredListener.in(dir.resolve("tls"));
    Path pem = dir.resolve("tls/broker.pem");
    certificate = dir.resolve("tls/certificate.pem");
    withTls =
        LocalPostgres.start(
            dir.resolve("pg"),
            "fsync=off",
            "ssl=on",
            "ssl_cert_file=" + pem,
            "ssl_key_file=" + pem);
  }

  @AfterAll
  static void stop() {
    withTls.close();
  }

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
          db/d?keepalives=0&target_session_attrs=read-write  | tcpKeepAlive=false targetServerType=primary
          """)
  void theUrlIsReadInAnySpellingWhateverTheEndpointsDefaults(String url, String expected) {
    JdbcConfiguration driver = new Server(settings(url, null), ENDPOINT).config().getJdbcConfig();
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
    assertRefused(() -> new Server(settings(url, debezium), ENDPOINT), message);
  }

  @Test
  void doctorNamesAWrongParameter() {
    try (Database db = Database.of(Engine.POSTGRES)) {
      assertThat(
              PostgresCheckup.of(settings(db, "127.0.0.1", "sslmod=require"), List.of()).concerns())
          .singleElement()
          .returns(true, Concern::fault)
          .asString()
          .contains("the nearest name is sslmode");
    }
  }

  @Test
  void aSettingMayAskForMoreButTheRouteMayNot() {
    SourceSettings stricter = settings("db/d?sslmode=require", "database.sslmode=verify-full");
    assertThat(new Server(stricter, ENDPOINT).config().getJdbcConfig().getString("sslmode"))
        .isEqualTo("verify-full");
    assertRefused(
        () -> new Server(settings("db/d", null), Map.of("database.sslmode", "disable")),
        "Move it to source.src.url");
  }

  @Test
  void noConnectionIsMadeToAServerWithoutTls() {
    try (Database db = Database.of(Engine.POSTGRES)) {
      for (SourceSettings settings :
          List.of(
              settings(db, "127.0.0.1", "sslmode=verify-full"), settings(db, AS_IF_REMOTE, ""))) {
        PostgresSource source = new PostgresSource(settings);
        assertRefused(() -> source.stream(ENDPOINT, Map.of()), "sslmode=disable sends plain text");
        assertRefused(() -> source.inspector().tables(), "sslrootcert=FILE");
        assertRefused(() -> new PostgresTraces(settings), "sslrootcert=system");
      }
      assertThat(connections(db, AS_IF_REMOTE, "sslmode=disable")).containsOnly("f");
    }
  }

  @Test
  void theCertificateAndItsNameAreVerified() {
    try (Database db = new Database(withTls)) {
      String trusted = "sslrootcert=" + certificate;
      assertRefused(() -> connections(db, AS_IF_REMOTE, ""), "The TLS connection");
      assertRefused(() -> connections(db, AS_IF_REMOTE, trusted), "verify-ca does not check");
      assertRefused(() -> connections(db, "127.0.0.1", "sslrootcert=absent.pem"), "absent.pem");
      assertThat(connections(db, "127.0.0.1", trusted)).containsOnly("t");
    }
  }

  @Test
  void javasTrustStoreServes() throws Exception {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream pem = Files.newInputStream(certificate)) {
      store.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext trusting = SSLContext.getInstance("TLS");
    trusting.init(null, trust.getTrustManagers(), null);
    SSLContext usual = SSLContext.getDefault();
    SSLContext.setDefault(trusting);
    try (Database db = new Database(withTls)) {
      assertThat(connections(db, "127.0.0.1", "sslrootcert=system")).containsOnly("t");
      assertRefused(() -> connections(db, AS_IF_REMOTE, ""), "could not be verified");
    } finally {
      SSLContext.setDefault(usual);
    }
  }

  /** Whether each of a stream's connections has TLS. */
  private static List<String> connections(Database db, String host, String query) {
    SourceSettings settings = settings(db, host, query + "&application_name=mine");
    try (ChangeStream stream = new PostgresSource(settings).stream(ENDPOINT, Map.of())) {
      stream.poll();
      List<String> encrypted =
          db.query(
              "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'mine' AND datname = current_database()");
      assertThat(encrypted).hasSizeGreaterThanOrEqualTo(3);
      return encrypted;
    }
  }

  private static void assertRefused(ThrowingCallable call, String message) {
    assertThatExceptionOfType(SourceException.class)
        .isThrownBy(call)
        .withMessageContaining(message)
        .withMessageNotContaining("hunter2")
        .returns(SourceException.Kind.REFUSED, SourceException::kind);
  }

  private static SourceSettings settings(Database db, String host, String query) {
    Map<String, String> settings = db.settings();
    settings.compute("source.src.url", (key, url) -> url.replace("127.0.0.1", host) + "?" + query);
    return Settings.of(settings).source("src");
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
