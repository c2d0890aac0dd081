package dev.firn.source.postgres.connection;

import static java.util.Map.entry;

import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.SpellingSuggestions;
import dev.firn.source.JdbcOptionNames;
import dev.firn.source.SourceException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/** Gives every connection to a source the same options, under the names that pgjdbc knows. */
final class PostgresDriverOptions {

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "connectTimeout", "10",
          "loginTimeout", "20",
          "socketTimeout", "120",
          "tcpKeepAlive", "true",
          "allowEncodingChanges", "true",
          // Values come as the server prints them, and no row's text comes with an error.
          "binaryTransfer", "false",
          "logServerErrorDetail", "false");

  /** The driver takes these from elsewhere, and would ignore them or break a connection. */
  private static final Set<String> NOT_PASSED =
      Set.of("PGHOST", "PGPORT", "PGDBNAME", "user", "password", "service", "replication");

  private static final List<String> KNOWN =
      Stream.concat(
              Arrays.stream(PGProperty.values()).map(PGProperty::getName),
              Stream.of(
                  PostgresTlsOptions.PRISMA_ACCEPT,
                  PostgresTlsOptions.PRISMA_IDENTITY,
                  PostgresTlsOptions.REQUIRED))
          .filter(name -> !NOT_PASSED.contains(name))
          .toList();

  private static final JdbcOptionNames NAMES =
      new JdbcOptionNames(
          KNOWN,
          Map.ofEntries(
              entry("tls", "ssl"),
              entry("useSSL", "ssl"),
              entry("tlsMode", "sslmode"),
              entry("sslca", "sslrootcert"),
              entry("sslCaCert", "sslrootcert"),
              entry("sslCaFile", "sslrootcert"),
              entry("tlsCaFile", "sslrootcert"),
              entry("keepalives", "tcpKeepAlive"),
              entry("krbsrvname", "kerberosServerName"),
              entry("target_session_attrs", "targetServerType"),
              entry("schema", "currentSchema"),
              entry("search_path", "currentSchema"),
              entry("schema_search_path", "currentSchema")));

  /** What libpq's values are called in the driver. */
  private static final Map<String, Map<String, String>> VALUES =
      Map.of("tcpKeepAlive", Map.of("1", "true", "0", "false"));

  /** Debezium hands the driver all that has these prefixes, except a few options of its own. */
  private static final Pattern FOR_DRIVER =
      Pattern.compile(
          "(?:database|driver)\\.(?!(?:hostname|port|dbname|user|password|initial\\.statements|query\\.timeout\\.ms)$)(.+)");

  private PostgresDriverOptions() {}

  /**
   * @param host where the connections go
   * @param endpoint the options of the route's Debezium endpoint, which only the stream has
   */
  static Map<String, String> of(
      SourceSettings settings, String host, Map<String, String> endpoint) {
    String url = settings.key("url");
    String debezium = "source.%s.debezium.*".formatted(settings.name());
    Map<String, String> inUrl = PostgresTlsOptions.read(named(settings.urlParameters(), url), url);
    Map<String, String> inSettings =
        PostgresTlsOptions.read(named(forDriver(settings.debezium()), debezium), debezium);
    PostgresTlsOptions.requireNoWeaker(inSettings, debezium, inUrl, url);
    Map<String, String> inRoute = forDriver(endpoint);
    PostgresTlsOptions.requireNoneInRoute(inRoute, url);

    Map<String, String> options = new HashMap<>(DEFAULTS);
    inRoute.remove(PostgresTlsOptions.MODE);
    Stream.of(inRoute, inUrl, inSettings).forEach(options::putAll);
    // Firn chooses among the hosts itself, and has to reach those of either role for that.
    options.remove("targetServerType");
    PostgresTlsOptions.complete(options, settings, host, url);
    return options;
  }

  /** Whether {@link #of} stands in for this option of Debezium's. */
  static boolean covers(String debeziumOption) {
    return FOR_DRIVER.matcher(debeziumOption).matches();
  }

  private static Map<String, String> forDriver(Map<String, String> debezium) {
    Map<String, String> options = new HashMap<>();
    debezium.forEach(
        (key, value) -> {
          Matcher option = FOR_DRIVER.matcher(key);
          // As in Debezium, database.* comes before driver.*.
          if (option.matches()
              && (key.startsWith("database.") || !options.containsKey(option.group(1)))) {
            options.put(option.group(1), value);
          }
        });
    return options;
  }

  private static Map<String, String> named(Map<String, String> written, String setting) {
    Map<String, String> options = new HashMap<>();
    written.forEach(
        (spelling, text) -> {
          String name = NAMES.find(spelling).orElseThrow(() -> unknown(spelling, text, setting));
          String value =
              VALUES.getOrDefault(name, Map.of()).getOrDefault(text.toLowerCase(Locale.ROOT), text);
          String other = options.put(name, value);
          if (other != null && !other.equals(value)) {
            throw SourceException.refused(
                "%s gives %s twice, in two spellings. Keep one.".formatted(setting, name));
          }
        });
    return options;
  }

  private static SourceException unknown(String name, String value, String setting) {
    if (name.matches("(?i)(pg)?(host(addr|name)?|port|dbname|database|user(name)?|password)")) {
      return SourceException.refused(
          "%s has the parameter %s. Give the address as postgresql://user@host:port/database, and the password in a setting of its own."
              .formatted(setting, name));
    }

    return SourceException.refused(
        "%s has %s, which the PostgreSQL driver does not know. Remove it, or correct it: the nearest name is %s."
            .formatted(
                setting,
                JdbcOptionNames.mention(name, value),
                SpellingSuggestions.nearest(name, KNOWN).orElseThrow()));
  }
}
