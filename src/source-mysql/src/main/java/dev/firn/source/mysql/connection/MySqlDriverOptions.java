package dev.firn.source.mysql.connection;

import com.mysql.cj.conf.PropertyKey;
import dev.firn.config.SourceSettings;
import dev.firn.source.JdbcOptionNames;
import dev.firn.source.SourceException;
import dev.firn.source.TlsMode;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options of all of a source's connections, wherever and however the user wrote them. */
public final class MySqlDriverOptions {

  private static final String SSL_MODE = PropertyKey.sslMode.getKeyName();
  private static final String USE_SSL = PropertyKey.useSSL.getKeyName();
  private static final String REQUIRE_SSL = PropertyKey.requireSSL.getKeyName();
  private static final String VERIFY = PropertyKey.verifyServerCertificate.getKeyName();

  /** The driver's name for each of Debezium's TLS options. */
  private static final Map<String, String> DEBEZIUM_TLS_OPTIONS =
      Map.of(
          "database.ssl.mode", SSL_MODE,
          "database.ssl.truststore", MySqlTlsClient.TRUST_STORE + "Url",
          "database.ssl.truststore.password", MySqlTlsClient.TRUST_STORE + "Password",
          "database.ssl.keystore", MySqlTlsClient.KEY_STORE + "Url",
          "database.ssl.keystore.password", MySqlTlsClient.KEY_STORE + "Password");

  /** These change the way to the server, or its protection, in code that only the driver runs. */
  private static final Set<PropertyKey> NOT_FOR_THE_BINLOG =
      Set.of(
          PropertyKey.socketFactory,
          PropertyKey.socksProxyHost,
          PropertyKey.dnsSrv,
          PropertyKey.propertiesTransform,
          PropertyKey.fipsCompliantJsse,
          PropertyKey.keyManagerFactoryProvider,
          PropertyKey.trustManagerFactoryProvider,
          PropertyKey.keyStoreProvider,
          PropertyKey.sslContextProvider);

  private final SourceSettings settings;
  private final Map<String, String> options = new HashMap<>();
  private final TlsMode tlsMode;

  /** Refuses what it cannot honour. */
  public MySqlDriverOptions(SourceSettings settings) {
    this.settings = settings;
    Map<String, String> url = settings.urlParameters();
    boolean prisma =
        url.containsKey(MySqlDriverOptionNames.PRISMA_ACCEPT) && !url.containsKey("sslkey");
    // To Prisma, sslcert is the authority's certificate.
    url.forEach(
        (name, value) -> take(prisma && name.equals("sslcert") ? MySqlTlsClient.CA : name, value));
    settings
        .debezium()
        .forEach(
            (name, value) -> {
              if (name.startsWith("driver.")) {
                take(name.substring("driver.".length()), value);
              } else if (DEBEZIUM_TLS_OPTIONS.containsKey(name)) {
                take(DEBEZIUM_TLS_OPTIONS.get(name), value);
              }
            });
    this.tlsMode = chooseTlsMode().forLoginOf(settings);
    options.put(SSL_MODE, driverSslMode(tlsMode));
    options.put(PropertyKey.socketFactory.getKeyName(), TlsSocketFactory.class.getName());
    // Whoever sits between Firn and the server could offer a key of their own, and read the
    // password.
    if (TlsMode.defaultFor(settings.host()) == TlsMode.PREFER) {
      options.putIfAbsent(PropertyKey.allowPublicKeyRetrieval.getKeyName(), "true");
    }
  }

  /** Every connection is made from the settings. Camel's endpoint always has a mode. */
  public static void requireNoneInRoute(SourceSettings settings, Map<String, String> route) {
    route.forEach(
        (name, value) -> {
          boolean asksForNothing =
              SSL_MODE.equals(DEBEZIUM_TLS_OPTIONS.get(name))
                  && value.matches("(?i)preferred|disabled");
          if (name.startsWith("driver.")
              || (DEBEZIUM_TLS_OPTIONS.containsKey(name) && !asksForNothing)) {
            throw SourceException.refused(
                "The capture route sets %s, which no connection would honour. Move it to source.%s.url."
                    .formatted(name, settings.name()));
          }
        });
  }

  public TlsMode tlsMode() {
    return tlsMode;
  }

  /** Under the driver's names, and those of {@link MySqlTlsClient}. */
  public Map<String, String> values() {
    return Map.copyOf(options);
  }

  /** For a connection that could not be protected as the URL asks. */
  static String tlsChoices(SourceSettings settings) {
    return ("Unless %s says otherwise, a server off loopback must have TLS, with a certificate for its name from an authority that the system trusts."
            + " Add one of these to the URL: sslCa=FILE to trust the authority in a PEM file, which for the certificates that MySQL makes itself is ca.pem in its data directory;"
            + " sslMode=VERIFY_CA&sslCa=FILE if the certificate lacks the host's name;"
            + " sslMode=REQUIRED to encrypt without knowing who answers; or sslMode=DISABLED for plain text.")
        .formatted(settings.key("url"));
  }

  private void take(String written, String value) {
    String name = MySqlDriverOptionNames.find(written).orElseThrow(() -> unknown(written, value));
    if (NOT_FOR_THE_BINLOG.stream().anyMatch(key -> key.getKeyName().equals(name))) {
      throw refusal(
          "has %s, which the binlog connection cannot honour. Remove it.".formatted(name));
    }
    if (!MySqlDriverOptionNames.isPassedOn(written)) {
      return;
    }
    String plain = name.equals(SSL_MODE) ? driverSslMode(mode(written, value)) : value;
    String before = options.put(name, plain);
    if (before != null && !before.equals(plain)) {
      throw refusal(
          "gives %s twice with different values, counting source.%s.debezium.*. Keep one."
              .formatted(name, settings.name()));
    }
  }

  private SourceException unknown(String written, String value) {
    return refusal(
        "has %s, which MySQL's driver does not know. The nearest is %s. Correct it, or remove it."
            .formatted(
                JdbcOptionNames.mention(written, value), MySqlDriverOptionNames.nearest(written)));
  }

  private TlsMode chooseTlsMode() {
    TlsMode stated = options.containsKey(SSL_MODE) ? mode(SSL_MODE, options.get(SSL_MODE)) : null;
    Boolean use = flag(USE_SSL);
    Boolean verify = flag(VERIFY);
    boolean required = Boolean.TRUE.equals(flag(REQUIRE_SSL)) || Boolean.TRUE.equals(use);
    String ssl = options.remove(MySqlDriverOptionNames.SSL);
    if (ssl != null && ssl.matches("(?i)true|yes|on|1|")) {
      required = true;
    } else if (ssl != null) {
      TlsMode other = mode(MySqlDriverOptionNames.SSL, ssl);
      if (stated != null && stated != other) {
        throw refusal("has ssl and sslMode, which disagree. Keep sslMode.");
      }
      stated = other;
    }
    TlsMode least = required ? TlsMode.REQUIRE : TlsMode.DISABLE;
    least = Boolean.TRUE.equals(verify) ? TlsMode.VERIFY_CA : least;
    if (stated != null && stated.compareTo(least) < 0) {
      throw refusal(
          "has an sslMode that is weaker than its other TLS parameters. Keep sslMode alone.");
    }
    boolean hasAuthority = MySqlTlsClient.namesAuthority(options);
    if (stated != null) {
      // An authority that was named is never ignored.
      return hasAuthority && stated != TlsMode.DISABLE ? stated.atLeast(TlsMode.VERIFY_CA) : stated;
    }
    if (verify != null && (verify || !Boolean.FALSE.equals(use))) {
      return least.atLeast(TlsMode.PREFER);
    }
    if (Boolean.FALSE.equals(use)) {
      return least;
    }
    TlsMode usual = TlsMode.defaultFor(settings.host());
    if (hasAuthority) {
      return MySqlTlsClient.trustsOnlyOneServer(options)
          ? TlsMode.VERIFY_CA
          : usual.atLeast(TlsMode.VERIFY_CA);
    }
    return usual.atLeast(least);
  }

  private @Nullable Boolean flag(String name) {
    String value = options.remove(name);
    if (value != null && !value.matches("(?i)true|yes|on|1|false|no|off|0")) {
      throw refusal("has %s, which must be true or false.".formatted(name));
    }
    return value == null ? null : value.matches("(?i)true|yes|on|1");
  }

  private TlsMode mode(String name, String value) {
    return TlsMode.parse(value)
        .orElseThrow(
            () ->
                refusal(
                    "has %s, which must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY."
                        .formatted(name)));
  }

  private static String driverSslMode(TlsMode mode) {
    return switch (mode) {
      case DISABLE -> "DISABLED";
      case ALLOW, PREFER -> "PREFERRED";
      case REQUIRE -> "REQUIRED";
      case VERIFY_CA -> "VERIFY_CA";
      case VERIFY_FULL -> "VERIFY_IDENTITY";
    };
  }

  private SourceException refusal(String fault) {
    return SourceException.refused(settings.key("url") + " " + fault);
  }
}
