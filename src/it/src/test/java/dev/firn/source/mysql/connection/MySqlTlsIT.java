package dev.firn.source.mysql.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import dev.firn.source.TlsMode;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.io.OutputStream;
import java.io.Writer;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.Properties;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlTlsIT {

  /** Only ever read from a URL: no test connects to it. */
  private static final String REMOTE = "db.invalid";

  private static SourceSettings source(String host, String query) {
    return Settings.of(Map.of("source.s.url", "mysql://firn@" + host + "/?" + query)).source("s");
  }

  @ParameterizedTest
  @CsvSource({
    "connectTimeout=5, PREFER, VERIFY_FULL",
    "ssl-mode=required, REQUIRE, REQUIRE",
    "SSLMODE=verify-full, VERIFY_FULL, VERIFY_FULL",
    "ssl_mode=Verify_CA, VERIFY_CA, VERIFY_CA",
    "ssl=true, REQUIRE, VERIFY_FULL",
    "ssl=false, DISABLE, DISABLE",
    "usessl=true, REQUIRE, VERIFY_FULL",
    "useSSL=false&verifyServerCertificate=false, DISABLE, DISABLE",
    "useSSL=true&verifyServerCertificate=false, REQUIRE, REQUIRE",
    "verifyServerCertificate=true, VERIFY_CA, VERIFY_CA",
    "tls=true, VERIFY_FULL, VERIFY_FULL",
    "tls=skip-verify, REQUIRE, REQUIRE",
    "sslrootcert=system, VERIFY_CA, VERIFY_FULL",
    "sslMode=REQUIRED&ssl-ca=ca.pem, VERIFY_CA, VERIFY_CA"
  })
  void everySpellingIsRead(String query, TlsMode onLoopback, TlsMode elsewhere) {
    assertThat(new MySqlDriverOptions(source("localhost", query)).tlsMode()).isEqualTo(onLoopback);
    assertThat(new MySqlDriverOptions(source(REMOTE, query)).tlsMode()).isEqualTo(elsewhere);
  }

  @ParameterizedTest
  @CsvSource({
    "sslMod=REQUIRED, nearest is sslMode",
    "sslMode=sure, VERIFY_IDENTITY",
    "useSSL=maybe, true or false",
    "sslMode=DISABLED&ssl-mode=REQUIRED, twice",
    "sslMode=DISABLED&ssl=true, weaker",
    "socksProxyHost=localhost, binlog connection",
    "sslca=absent.pem, absent.pem"
  })
  void whatCannotBeHonouredIsRefused(String query, String words) {
    assertThatThrownBy(() -> new MySqlDriverOptions(source(REMOTE, query)))
        .hasMessageContaining(words);
  }

  @Test
  void offLoopbackNothingIsTakenOnTrust() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql()).asUserOfSetup()) {
      assertThatThrownBy(() -> connectAsIfRemote(db, "sslMode=DISABLED"))
          .hasMessageContaining("allowPublicKeyRetrieval=true");
      assertThatThrownBy(() -> connectAsIfRemote(db, ""))
          .hasMessageContainingAll("sslCa=FILE", "ca.pem", "sslMode=REQUIRED");
      connectAsIfRemote(db, "ssl-ca=" + db.text("SELECT @@datadir") + "ca.pem");
    }
  }

  /** The user may log in only with a certificate, so each connection must have had TLS. */
  @Test
  void everyConnectionUsesThePemFiles() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql()).asUserOfSetup()) {
      db.unlogged("ALTER USER " + db.name + " REQUIRE X509; CREATE TABLE t (id int PRIMARY KEY)");
      String url = "mysql://%s@127.0.0.1:%d/%1$s?".formatted(db.name, db.server.port());
      String files =
          "sslrootcert=%sca.pem&ssl-cert=%1$sclient-cert.pem&sslkey=%1$sclient-key.pem"
              .formatted(db.text("SELECT @@datadir"));
      assertWorks(db.set("url", url + files));
      assertRefused(db.set("url", url + files + "&sslmode=verify-full"));
    }
  }

  @Test
  void theSystemsTrustStoreServes(@TempDir Path dir) throws Exception {
    Path store = writeCertificateForLocalhost(dir);
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("CREATE TABLE t (id int PRIMARY KEY)");
      db.set("url", "mysql://firn@localhost:%d/%s?tls=true".formatted(db.server.port(), db.name));
      try {
        serve(db, dir + "/cert.pem", dir + "/key.pem");
        assertRefused(db);
        System.setProperty("javax.net.ssl.trustStore", store.toString());
        assertWorks(db);
      } finally {
        System.clearProperty("javax.net.ssl.trustStore");
        serve(db, "server-cert.pem", "server-key.pem");
      }
    }
  }

  private static void serve(MySqlTestDatabase db, String certificate, String key) {
    db.unlogged(
        "SET GLOBAL ssl_cert = '%s', GLOBAL ssl_key = '%s'; ALTER INSTANCE RELOAD TLS"
            .formatted(certificate, key));
  }

  private static void assertWorks(MySqlTestDatabase db) {
    try (BinlogTail tail = db.tail()) {
      db.run("INSERT INTO t VALUES (1)");
      assertThat(tail.eventLines()).containsExactly("c t {id=1}");
      assertThat(db.read(db.table("t"), 100)).hasSize(1);
    }
  }

  private static void assertRefused(MySqlTestDatabase db) {
    assertThatThrownBy(db::tail)
        .hasMessageContaining("sslMode=VERIFY_CA")
        .isInstanceOfSatisfying(
            SourceException.class,
            e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.REFUSED));
  }

  /** Takes the options of a remote server's URL to the server on loopback. */
  private static void connectAsIfRemote(MySqlTestDatabase db, String query) {
    SourceSettings remote = source(REMOTE, query);
    Properties options = new Properties();
    options.putAll(new MySqlDriverOptions(remote).values());
    options.putAll(Map.of("user", db.name, "password", "secret"));
    try {
      DriverManager.getConnection("jdbc:mysql://127.0.0.1:" + db.server.port(), options).close();
    } catch (SQLException e) {
      throw new MySqlSession(remote, MySqlSession.NETWORK_TIMEOUT).explain(e);
    }
  }

  /** Returns a trust store that holds it. */
  private static Path writeCertificateForLocalhost(Path dir) throws Exception {
    KeyPair keys = KeyPairGenerator.getInstance("RSA").generateKeyPair();
    X500Name name = new X500Name("CN=localhost");
    X509Certificate certificate =
        new JcaX509CertificateConverter()
            .getCertificate(
                new JcaX509v3CertificateBuilder(
                        name,
                        BigInteger.ONE,
                        Date.from(Instant.EPOCH),
                        Date.from(Instant.now().plus(Duration.ofDays(1))),
                        name,
                        keys.getPublic())
                    .build(new JcaContentSignerBuilder("SHA256withRSA").build(keys.getPrivate())));
    writePem(dir.resolve("cert.pem"), certificate);
    writePem(dir.resolve("key.pem"), keys.getPrivate());
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry("localhost", certificate);
    try (OutputStream out = Files.newOutputStream(dir.resolve("trust.jks"))) {
      store.store(out, new char[0]);
    }
    return dir.resolve("trust.jks");
  }

  private static void writePem(Path file, Object content) throws Exception {
    try (Writer text = Files.newBufferedWriter(file);
        JcaPEMWriter pem = new JcaPEMWriter(text)) {
      pem.writeObject(content);
    }
  }
}
