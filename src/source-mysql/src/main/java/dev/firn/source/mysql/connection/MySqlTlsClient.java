package dev.firn.source.mysql.connection;

import dev.firn.source.SourceException;
import dev.firn.source.TlsMode;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.net.Socket;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.camel.support.jsse.TrustAllTrustManager;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.jspecify.annotations.Nullable;

/**
 * The TLS of every connection to a server. The JDBC driver and the binlog client each have their
 * own, which read different options, check names differently and take no PEM files.
 */
public final class MySqlTlsClient {

  static final String CA = "sslCa";
  static final String CERT = "sslCert";
  static final String KEY = "sslKey";

  /** Each begins the names of a store's Url, Password and Type. */
  static final String TRUST_STORE = "trustCertificateKeyStore";

  static final String KEY_STORE = "clientCertificateKeyStore";

  private static final String SYSTEM = "system";

  private final Map<String, String> options;
  private final TlsMode mode;

  /**
   * @param options from {@link MySqlDriverOptions}
   */
  public MySqlTlsClient(Map<String, String> options) {
    this.options = options;
    this.mode = TlsMode.parse(options.getOrDefault("sslMode", "")).orElseThrow();
  }

  static boolean namesAuthority(Map<String, String> options) {
    return options.containsKey(CA) || options.containsKey(TRUST_STORE + "Url");
  }

  /**
   * Whether the authority is one that a server made for itself. Its certificate then has no host's
   * name and needs none, because the authority vouches for no other server.
   */
  static boolean trustsOnlyOneServer(Map<String, String> options) {
    String file = options.getOrDefault(CA, SYSTEM);
    return !file.equals(SYSTEM)
        && certificates(CA, file).stream()
            .map(authority -> ((X509Certificate) authority).getSubjectX500Principal().getName())
            .allMatch(name -> name.matches("CN=MySQL_Server_.*_Auto_Generated_CA_Certificate"));
  }

  /** The handshake is the caller's to start. */
  public SSLSocket layerOn(Socket plain, String host) throws IOException {
    SSLSocket socket =
        (SSLSocket) context().getSocketFactory().createSocket(plain, host, plain.getPort(), true);
    SSLParameters parameters = socket.getSSLParameters();
    restrict("tlsVersions", parameters.getProtocols(), parameters::setProtocols);
    restrict("tlsCiphersuites", parameters.getCipherSuites(), parameters::setCipherSuites);
    if (mode == TlsMode.VERIFY_FULL) {
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
    }
    socket.setSSLParameters(parameters);
    return socket;
  }

  private void restrict(String option, String[] enabled, Consumer<String[]> setter) {
    String list = options.get(option);
    if (list != null) {
      List<String> wanted = List.of(list.split("\\s*,\\s*", -1));
      String[] left = Arrays.stream(enabled).filter(wanted::contains).toArray(String[]::new);
      if (left.length == 0) {
        throw unusable(option, "it names none of " + String.join(", ", enabled));
      }
      setter.accept(left);
    }
  }

  private SSLContext context() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keyManagers(), trustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw unusable("a key or a certificate", e.toString());
    }
  }

  private TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
    if (!mode.verifies()) {
      return new TrustManager[] {TrustAllTrustManager.INSTANCE};
    }
    KeyStore trusted = store(TRUST_STORE);
    String file = options.getOrDefault(CA, SYSTEM);
    if (!file.equals(SYSTEM)) {
      trusted = trusted == null ? emptyStore() : trusted;
      for (Certificate authority : certificates(CA, file)) {
        trusted.setCertificateEntry(CA + trusted.size(), authority);
      }
    }
    if (trusted == null && isOff("fallbackToSystemTrustStore")) {
      throw unusable("fallbackToSystemTrustStore=false", "no other authority is named");
    }
    // Without a store it takes the system's.
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(trusted);
    return factory.getTrustManagers();
  }

  private KeyManager @Nullable [] keyManagers() throws GeneralSecurityException, IOException {
    char[] password = options.getOrDefault(KEY_STORE + "Password", "").toCharArray();
    KeyStore keys = store(KEY_STORE);
    String certificate = options.get(CERT);
    String systems = System.getProperty("javax.net.ssl.keyStore", "");
    if (certificate != null) {
      keys = emptyStore();
      keys.setKeyEntry(
          KEY,
          privateKey(options.getOrDefault(KEY, certificate)),
          password,
          certificates(CERT, certificate).toArray(Certificate[]::new));
    } else if (options.containsKey(KEY)) {
      throw unusable(KEY, "there is no " + CERT);
    } else if (keys == null && !systems.isEmpty() && !isOff("fallbackToSystemKeyStore")) {
      String secret = System.getProperty("javax.net.ssl.keyStorePassword", "");
      keys =
          load(KEY_STORE, systems, System.getProperty("javax.net.ssl.keyStoreType", "JKS"), secret);
      password = secret.toCharArray();
    }
    if (keys == null) {
      return null;
    }
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(keys, password);
    return factory.getKeyManagers();
  }

  private boolean isOff(String option) {
    return options.getOrDefault(option, "").matches("(?i)false|no");
  }

  private @Nullable KeyStore store(String option) {
    String place = options.get(option + "Url");
    return place == null
        ? null
        : load(
            option,
            place,
            options.getOrDefault(option + "Type", "JKS"),
            options.getOrDefault(option + "Password", ""));
  }

  private static KeyStore load(String option, String place, String type, String password) {
    try (InputStream in =
        place.matches("\\w{2,}:.*")
            ? new URL(place).openStream()
            : Files.newInputStream(Path.of(place))) {
      KeyStore store = KeyStore.getInstance(type);
      store.load(in, password.isEmpty() ? null : password.toCharArray());
      return store;
    } catch (IOException | GeneralSecurityException e) {
      throw unusable(option + "Url", e.toString());
    }
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  private static List<Certificate> certificates(String option, String file) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      List<Certificate> all =
          List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
      if (all.isEmpty()) {
        throw new CertificateException("the file has no certificate");
      }
      return all;
    } catch (IOException | CertificateException e) {
      throw unusable(option, e.toString());
    }
  }

  private static PrivateKey privateKey(String file) {
    try (Reader text = Files.newBufferedReader(Path.of(file), StandardCharsets.ISO_8859_1);
        PEMParser pem = new PEMParser(text)) {
      for (Object part = pem.readObject(); part != null; part = pem.readObject()) {
        Object key = part instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : part;
        if (key instanceof PrivateKeyInfo info) {
          return new JcaPEMKeyConverter().getPrivateKey(info);
        }
      }
      throw new IOException(
          "the file has no private key that is not encrypted. An authority's certificate belongs in "
              + CA);
    } catch (IOException e) {
      throw unusable(KEY, e.toString());
    }
  }

  private static SourceException unusable(String option, String cause) {
    return SourceException.refused(
        "A MySQL source's URL has %s, which cannot be used: %s.".formatted(option, cause));
  }
}
