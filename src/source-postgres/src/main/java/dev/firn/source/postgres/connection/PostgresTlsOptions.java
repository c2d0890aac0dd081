package dev.firn.source.postgres.connection;

import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import dev.firn.source.TlsMode;
import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.ssl.DefaultJavaSSLFactory;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.util.GT;

/** Turns what any client's URL says about TLS into pgjdbc's mode and trust. */
final class PostgresTlsOptions {

  static final String MODE = "sslmode";
  static final String REQUIRED = "requiressl";
  static final String PRISMA_ACCEPT = "sslaccept";
  static final String PRISMA_IDENTITY = "sslidentity";

  private static final String SWITCH = "ssl";
  private static final String ROOT = "sslrootcert";
  private static final String CERTIFICATE = "sslcert";
  private static final String KEY = "sslkey";
  private static final String FACTORY = "sslfactory";
  private static final String SYSTEM = "system";

  private PostgresTlsOptions() {}

  /** The same options, with all that they say about the mode in {@code sslmode}. */
  static Map<String, String> read(Map<String, String> given, String setting) {
    Map<String, String> options = new HashMap<>(given);
    boolean prisma = given.containsKey(PRISMA_ACCEPT) || given.containsKey(PRISMA_IDENTITY);
    if (prisma && !given.containsKey(KEY)) {
      // To Prisma, sslcert is the authority's certificate.
      rename(options, CERTIFICATE, ROOT);
      rename(options, PRISMA_IDENTITY, KEY);
    }
    TlsMode mode =
        ObjectUtils.max(take(options, MODE, setting), take(options, PRISMA_ACCEPT, setting));
    TlsMode required = take(options, REQUIRED, setting);
    if (required != null && required != TlsMode.DISABLE) {
      mode = TlsMode.REQUIRE.atLeast(mode);
    }
    if (NonValidatingFactory.class.getName().equals(options.get(FACTORY))) {
      if (mode != null && mode.verifies()) {
        throw SourceException.refused(
            "%s asks to verify the server, but its sslfactory trusts any certificate. Remove one of the two."
                .formatted(setting));
      }
      mode = mode == null ? TlsMode.REQUIRE : mode;
    }
    // On its own ssl=true is verify-full. Beside a mode, it only says that there is to be TLS.
    if (options.getOrDefault(SWITCH, "no").matches("(?i)|true|on|yes|1")) {
      options.put(SWITCH, spell(mode == null ? TlsMode.VERIFY_FULL : TlsMode.REQUIRE));
    }
    mode = ObjectUtils.max(mode, take(options, SWITCH, setting));
    if (mode != null) {
      options.put(MODE, spell(mode));
    }
    return options;
  }

  /** Both have been {@link #read}. */
  static void requireNoWeaker(
      Map<String, String> options, String setting, Map<String, String> inUrl, String url) {
    TlsMode asked = modeIn(inUrl).orElse(inUrl.containsKey(ROOT) ? TlsMode.VERIFY_CA : null);
    options.forEach(
        (name, value) -> {
          boolean overrules =
              switch (name) {
                case MODE -> asked != null && modeIn(options).orElseThrow().compareTo(asked) < 0;
                case FACTORY -> inUrl.containsKey(ROOT) || differs(inUrl, name, value);
                case ROOT, "sslhostnameverifier", "channelBinding" -> differs(inUrl, name, value);
                default -> false;
              };
          if (overrules) {
            throw SourceException.refused(
                "%s would overrule what %s says about TLS, with %s. Say it in the URL alone."
                    .formatted(setting, url, name));
          }
        });
  }

  /** Camel's endpoint always has a mode, which by default is prefer. */
  static void requireNoneInRoute(Map<String, String> inRoute, String url) {
    inRoute.forEach(
        (name, value) -> {
          if (name.startsWith(SWITCH) && !(name.equals(MODE) && value.equals("prefer"))) {
            throw SourceException.refused(
                "The capture route sets %s, which would hold for the stream but not for snapshots. Move it to %s."
                    .formatted(name, url));
          }
        });
  }

  /** Settles the mode where none was given, and whom to trust. */
  static void complete(
      Map<String, String> options, SourceSettings source, String host, String url) {
    String root = options.get(ROOT);
    boolean system = SYSTEM.equalsIgnoreCase(root);
    TlsMode mode =
        modeIn(options)
            .orElse(root == null ? TlsMode.defaultFor(host) : TlsMode.VERIFY_FULL)
            .forLoginOf(source);
    if (mode == TlsMode.REQUIRE && root != null) {
      // As in libpq. The driver would ignore the certificate.
      mode = system ? TlsMode.VERIFY_FULL : TlsMode.VERIFY_CA;
    }
    options.put(MODE, spell(mode));
    boolean driversOwn =
        Files.exists(Path.of(System.getProperty("user.home"), ".postgresql", "root.crt"));
    if (mode.verifies() && (system || (root == null && !driversOwn))) {
      if (!options.containsKey(FACTORY)
          && (options.containsKey(KEY) || options.containsKey(CERTIFICATE))) {
        throw SourceException.refused(
            "%s has a client's certificate, which the driver cannot use with Java's trust store. Name a PEM file in sslrootcert, such as /etc/ssl/certs/ca-certificates.crt."
                .formatted(url));
      }
      options.putIfAbsent(FACTORY, DefaultJavaSSLFactory.class.getName());
    }
  }

  /** Whether the server has no TLS, or a certificate that was not accepted or could not be read. */
  static boolean isCauseOf(Throwable failure) {
    // The driver gives these no SQLSTATE of their own.
    return ExceptionUtils.stream(failure)
        .anyMatch(
            cause ->
                cause instanceof GeneralSecurityException
                    || cause instanceof FileNotFoundException
                    || GT.tr("The server does not support SSL.").equals(cause.getMessage())
                    || String.valueOf(cause.getMessage()).contains("PgjdbcHostnameVerifier"));
  }

  static String choices(String url) {
    return "Off loopback, Firn verifies the server's certificate and name unless the URL says otherwise. Choose in %s: sslrootcert=FILE trusts the authority in that PEM file, and sslrootcert=system those in Java's trust store; sslmode=verify-ca does not check the name; sslmode=require encrypts without any check; sslmode=disable sends plain text."
        .formatted(url);
  }

  private static @Nullable TlsMode take(Map<String, String> options, String name, String setting) {
    String value = options.remove(name);
    return value == null
        ? null
        : TlsMode.parse(value)
            .orElseThrow(
                () ->
                    SourceException.refused(
                        "%s has a value for %s that is not known. Use sslmode with verify-full, verify-ca, require, prefer, allow or disable."
                            .formatted(setting, name)));
  }

  private static void rename(Map<String, String> options, String from, String to) {
    String value = options.remove(from);
    if (value != null) {
      options.putIfAbsent(to, value);
    }
  }

  private static boolean differs(Map<String, String> options, String name, String value) {
    return !options.getOrDefault(name, value).equals(value);
  }

  private static Optional<TlsMode> modeIn(Map<String, String> options) {
    return Optional.ofNullable(options.get(MODE)).flatMap(TlsMode::parse);
  }

  private static String spell(TlsMode mode) {
    return mode.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
