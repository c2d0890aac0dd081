package dev.firn.broker;

import static java.util.Map.entry;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.Map;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * A second listener of an embedded broker, with TLS and SASL PLAIN as a managed cluster has them.
 * Its port, certificate and password are made once and kept in a directory.
 */
public final class SecuredListener {
  private static final Duration CERTIFICATE_LIFE = Duration.ofDays(3650);

  private final Path keyStore;
  private final Path certificate;
  private final String address;
  private final SaslPlainLogin login;

  private SecuredListener(Path dir) throws IOException {
    keyStore = dir.resolve("broker.pem");
    certificate = dir.resolve("certificate.pem");
    address = BrokerPorts.claim(dir).address();
    if (SaslPlainLogin.read(dir).isEmpty()) {
      makeCertificate();
    }
    login = SaslPlainLogin.claim(dir);
  }

  public static SecuredListener in(Path dir) throws IOException {
    return new SecuredListener(Files.createDirectories(dir).toAbsolutePath());
  }

  /** For {@link EmbeddedBroker#start(Path, Map)}. */
  public Map<String, String> brokerSettings() {
    return Map.ofEntries(
        entry("listeners", "SASL_SSL://" + address),
        entry("ssl.keystore.type", "PEM"),
        entry("ssl.keystore.location", keyStore.toString()),
        entry("sasl.enabled.mechanisms", "PLAIN"),
        entry("listener.name.sasl_ssl.plain.sasl.jaas.config", login.brokerJaas()));
  }

  /** Firn's settings that use this listener. */
  public Map<String, String> settings() {
    return Map.ofEntries(
        entry("kafka.brokers", address),
        entry("kafka.security.protocol", "SASL_SSL"),
        entry("kafka.ssl.truststore.type", "PEM"),
        entry("kafka.ssl.truststore.location", certificate.toString()),
        entry("kafka.sasl.mechanism", "PLAIN"),
        entry("kafka.sasl.jaas.config", login.clientJaas()));
  }

  private void makeCertificate() throws IOException {
    try {
      KeyPair keys = KeyPairGenerator.getInstance("EC").generateKeyPair();
      X500Name name = new X500Name("CN=Firn sandbox");
      Instant start = Instant.now().minus(Duration.ofDays(1));
      Date from = Date.from(start);
      Date until = Date.from(start.plus(CERTIFICATE_LIFE));
      GeneralName host = new GeneralName(GeneralName.iPAddress, BrokerPorts.HOST);
      byte[] signed =
          new JcaX509v3CertificateBuilder(name, BigInteger.ONE, from, until, name, keys.getPublic())
              .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(host))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
              .getEncoded();
      Files.writeString(certificate, pem("CERTIFICATE", signed));
      OwnerOnlyFiles.write(
          keyStore,
          pem("PRIVATE KEY", keys.getPrivate().getEncoded()) + pem("CERTIFICATE", signed));
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException("This Java cannot make a certificate for the broker", e);
    }
  }

  private static String pem(String label, byte[] content) {
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
        .formatted(
            label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content), label);
  }
}
