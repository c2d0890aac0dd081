package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.standin.ChildJvm;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelExecutionException;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProxyIT extends SnowflakeTestSupport {
  private String uri(String proxy, String loader) {
    return "snowflake:%s.T?url=%s&user=%s&privateKey=%s&proxy=RAW(%s)&fileInterval=0&loader=%s"
        .formatted(
            schema,
            account.url(),
            login.get("snowflake.user"),
            login.get("snowflake.private-key"),
            proxy,
            loader);
  }

  @Test
  void statementsAndRestCallsGoThroughIt() throws Exception {
    try (LoopbackProxy proxy = new LoopbackProxy(account.url())) {
      template.sendBody(uri(proxy.address(), "streaming"), Map.of("id", 1));
      template.sendBody(uri(proxy.address(), "snowpipe"), Map.of("id", 2));

      assertThat(ids("T")).containsExactly(1L, 2L);
      assertThat(String.join("\n", proxy.requests()))
          .contains("/oauth/token", "/rows?", "/login-request", "/query-request", "/insertFiles");
      assertThatThrownBy(
              () -> template.sendBody(uri(proxy.address("hunter2"), "streaming"), Map.of("id", 3)))
          .rootCause()
          .hasMessageContaining("wants a login")
          .hasMessageNotContaining("hunter2");
      context.stop();
    }
  }

  /** Whom Java trusts, and whether it logs in to a tunnel, is fixed for a whole process. */
  @Test
  void httpsGoesThroughATunnel(@TempDir Path dir) throws Exception {
    try (LoopbackProxy proxy = new LoopbackProxy(account.url())) {
      proxy.endTunnelsWith(certificate(dir));
      Path log = dir.resolve("child.log");
      ProcessBuilder child =
          ChildJvm.of(
              Sender.class,
              log,
              Stream.of(
                      uri(proxy.address(), "streaming"),
                      uri(proxy.address(), "snowpipe"),
                      uri(proxy.address("hunter2"), "streaming"))
                  .map(uri -> uri.replace("url=http:", "url=https:"))
                  .toArray(String[]::new));
      child
          .command()
          .addAll(
              1,
              List.of(
                  "-Djdk.http.auth.tunneling.disabledSchemes=",
                  "-Djavax.net.ssl.trustStore=" + dir.resolve("trust.jks"),
                  "-Djdk.net.hosts.file="
                      + Files.writeString(dir.resolve("hosts"), "127.0.0.1 localhost\n")));
      child.environment().put("SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED", "false");
      child.environment().put("SF_OCSP_RESPONSE_CACHE_DIR", dir.toString());
      Process sender = child.start();
      try {
        assertThat(sender.onExit()).succeedsWithin(Duration.ofMinutes(5));
      } finally {
        sender.destroyForcibly();
      }

      String said = Files.readString(log);
      assertThat(ids("T")).as(said).containsExactly(0L, 1L);
      assertThat(said).containsPattern("Row 2: .*wants a login").doesNotContain("hunter2");
      assertThat(proxy.requests())
          .containsOnly("CONNECT " + URI.create(account.url()).getAuthority() + " HTTP/1.1");
    }
  }

  /** Sends a row to each endpoint. */
  static final class Sender {
    private Sender() {}

    public static void main(String[] uris) {
      CamelContext camel = new DefaultCamelContext();
      camel.start();
      ProducerTemplate rows = camel.createProducerTemplate();
      for (int id = 0; id < uris.length; id++) {
        try {
          rows.sendBody(uris[id], Map.of("id", id));
        } catch (CamelExecutionException e) {
          System.out.println("Row " + id + ": " + e.getCause());
        }
      }
      Runtime.getRuntime().halt(0);
    }
  }

  /** One for 127.0.0.1, which it also leaves in trust.jks. */
  private static SSLContext certificate(Path dir) throws Exception {
    KeyPair pair = KeyPairGenerator.getInstance("EC").generateKeyPair();
    X500Name name = new X500Name("CN=Proxy");
    Instant yesterday = Instant.now().minus(Duration.ofDays(1));
    Certificate certificate =
        new JcaX509CertificateConverter()
            .getCertificate(
                new JcaX509v3CertificateBuilder(
                        name,
                        BigInteger.ONE,
                        Date.from(yesterday),
                        Date.from(yesterday.plus(Duration.ofDays(2))),
                        name,
                        pair.getPublic())
                    .addExtension(
                        Extension.subjectAlternativeName,
                        false,
                        new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")))
                    .build(
                        new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate())));
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry("trusted", certificate);
    try (OutputStream out = Files.newOutputStream(dir.resolve("trust.jks"))) {
      store.store(out, new char[0]);
    }
    store.setKeyEntry("own", pair.getPrivate(), new char[0], new Certificate[] {certificate});
    javax.net.ssl.KeyManagerFactory keys = javax.net.ssl.KeyManagerFactory.getInstance("PKIX");
    keys.init(store, new char[0]);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    return tls;
  }
}
