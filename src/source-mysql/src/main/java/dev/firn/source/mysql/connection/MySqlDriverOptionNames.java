package dev.firn.source.mysql.connection;

import com.mysql.cj.conf.PropertyDefinitions;
import com.mysql.cj.conf.PropertyKey;
import dev.firn.config.syntax.SpellingSuggestions;
import dev.firn.source.JdbcOptionNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the parameters of MySQL's clients are to Firn. A URL is often an application's, so those for
 * its pool, its statements and its values are known, and left out.
 */
final class MySqlDriverOptionNames {

  /** Other clients take a yes, a no or a mode for this. */
  static final String SSL = "ssl";

  static final String PRISMA_ACCEPT = "sslaccept";

  /**
   * The driver's options in any other category would change what Firn reads: maxRows cuts a result
   * short, and autoReconnect goes on in a session that lacks Firn's settings.
   */
  private static final Set<String> CATEGORIES_PASSED_ON =
      Set.of(
          PropertyDefinitions.CATEGORY_AUTH,
          PropertyDefinitions.CATEGORY_NETWORK,
          PropertyDefinitions.CATEGORY_SECURITY);

  private static final Set<PropertyKey> ALSO_PASSED_ON =
      Set.of(
          PropertyKey.connectionAttributes,
          PropertyKey.customCharsetMapping,
          PropertyKey.detectCustomCollations,
          PropertyKey.passwordCharacterEncoding,
          PropertyKey.sessionVariables);

  /**
   * Of Connector/J 5 and MariaDB's driver, Go, Prisma, Rails, Node.js, Python and Doctrine. None
   * chooses the server or protects the connection.
   */
  private static final String OF_OTHER_CLIENTS =
      """
      useUnicode useLegacyDatetimeCode useJDBCCompliantTimezoneShift useSSPSCompatibleTimezoneShift
      useTimezone useGmtMillisForDatetimes useOldUTF8Behavior useFastDateParsing relaxAutoCommit
      nullNamePatternMatchesAll autoDeserialize permitMysqlScheme usePipelineAuth useMysqlMetadata
      charset collation parseTime loc timeout readTimeout writeTimeout interpolateParams compress
      multiStatements clientFoundRows columnsWithAlias allowNativePasswords checkConnLiveness
      rejectReadOnly time_zone sql_mode autocommit transaction_isolation
      connection_limit pool_timeout statement_cache_size max_connection_lifetime
      max_idle_connection_lifetime schema
      adapter encoding pool max_connections reconnect checkout_timeout idle_timeout wait_timeout
      reaping_frequency prepared_statements advisory_locks strict
      dateStrings multipleStatements supportBigNumbers bigNumberStrings decimalNumbers
      namedPlaceholders waitForConnections queueLimit
      binary_prefix init_command local_infile use_pure auth_plugin program_name serverVersion""";

  /** Spelt like this they count seconds, which the driver would take for milliseconds. */
  private static final Pattern TIMEOUT_IN_SECONDS =
      Pattern.compile("(?i)(connect|socket)[-_ ]timeout");

  private static final Set<String> PASSED_ON = passedOn();
  private static final JdbcOptionNames SPELLINGS = new JdbcOptionNames(known(), aliases());

  private MySqlDriverOptionNames() {}

  /**
   * The driver's name for a parameter, or that of {@link MySqlTlsClient}; empty if it is unknown.
   */
  static Optional<String> find(String written) {
    return SPELLINGS.find(written);
  }

  static boolean isPassedOn(String written) {
    return find(written).filter(PASSED_ON::contains).isPresent()
        && !TIMEOUT_IN_SECONDS.matcher(written).matches();
  }

  static String nearest(String written) {
    return SpellingSuggestions.nearest(written, PASSED_ON).orElseThrow();
  }

  /** The login has settings of its own, and the X protocol's TLS options protect nothing here. */
  private static Stream<PropertyKey> driversKeys() {
    return PropertyDefinitions.PROPERTY_KEY_TO_PROPERTY_DEFINITION.keySet().stream()
        .filter(key -> !key.getKeyName().matches("user|password|xdevapi.*"));
  }

  private static Set<String> passedOn() {
    Set<String> names =
        new TreeSet<>(List.of(SSL, MySqlTlsClient.CA, MySqlTlsClient.CERT, MySqlTlsClient.KEY));
    driversKeys()
        .filter(
            key ->
                ALSO_PASSED_ON.contains(key)
                    || CATEGORIES_PASSED_ON.contains(
                        PropertyDefinitions.getPropertyDefinition(key).getCategory()))
        .forEach(key -> names.add(key.getKeyName()));
    return names;
  }

  private static Set<String> known() {
    Set<String> names = new TreeSet<>(PASSED_ON);
    names.addAll(List.of(OF_OTHER_CLIENTS.split("\\s", -1)));
    driversKeys().map(PropertyKey::getKeyName).forEach(names::add);
    return names;
  }

  private static Map<String, String> aliases() {
    Map<String, String> aliases = new HashMap<>();
    driversKeys()
        .filter(key -> key.getCcAlias() != null)
        .forEach(key -> aliases.put(key.getCcAlias(), key.getKeyName()));
    List.of("tls", "tlsMode", PRISMA_ACCEPT)
        .forEach(alias -> aliases.put(alias, PropertyKey.sslMode.getKeyName()));
    List.of("sslRootCert", "serverSslCert", "tlsCa")
        .forEach(alias -> aliases.put(alias, MySqlTlsClient.CA));
    aliases.put("sslVerifyCert", PropertyKey.verifyServerCertificate.getKeyName());
    aliases.put("tlsVersion", PropertyKey.tlsVersions.getKeyName());
    aliases.put("getServerPublicKey", PropertyKey.allowPublicKeyRetrieval.getKeyName());
    return aliases;
  }
}
