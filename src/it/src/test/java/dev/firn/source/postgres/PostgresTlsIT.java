package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.broker.SecuredListener;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.source.ChangeStream;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.hosts.HostSurvey;
import dev.firn.source.postgres.admin.PostgresCheckup;
import dev.firn.source.postgres.admin.PostgresTeardown;
import dev.firn.testing.Database;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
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

  @Test
  void doctorNamesAWrongParameter() {
    try (Database db = Database.of(LocalEngine.POSTGRES)) {
      assertThat(
              PostgresCheckup.of(settings(db, "127.0.0.1", "sslmod=require"), List.of()).findings())
          .singleElement()
          .returns(true, CheckupFinding::fault)
          .asString()
          .contains("the nearest name is sslmode");
    }
  }

  @Test
  void noConnectionIsMadeToAServerWithoutTls() {
    try (Database db = Database.of(LocalEngine.POSTGRES)) {
      for (SourceSettings settings :
          List.of(
              settings(db, "127.0.0.1", "sslmode=verify-full"), settings(db, AS_IF_REMOTE, ""))) {
        PostgresSource source = new PostgresSource(settings);
        assertRefused(() -> source.stream(ENDPOINT, Map.of()), "sslmode=disable sends plain text");
        assertRefused(() -> source.inspector().tables(), "sslrootcert=FILE");
        assertRefused(() -> PostgresTeardown.connect(settings), "sslrootcert=system");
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

      String twoNames = AS_IF_REMOTE + ":" + withTls.port() + ",127.0.0.1";
      assertThat(HostSurvey.primaryOf(new PostgresEngine(), settings(db, twoNames, trusted)).host())
          .isEqualTo("127.0.0.1");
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
}
