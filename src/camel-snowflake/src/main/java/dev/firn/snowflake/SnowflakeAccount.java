package dev.firn.snowflake;

import dev.firn.snowflake.auth.AccountLogin;
import dev.firn.snowflake.auth.AccountUrl;
import dev.firn.snowflake.auth.Credential;
import dev.firn.snowflake.auth.HttpProxy;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.SessionParameters;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A Snowflake account, and the user that logs in to it. Immutable; making one calls no server. */
public final class SnowflakeAccount {
  private static final int LOGIN_TIMEOUT_SECONDS = 20;
  private static final int CONNECT_TIMEOUT_MILLIS = 10_000;
  // Snowflake answers a running statement within 45 s, so longer silence is a hanging server.
  private static final int SILENCE_TIMEOUT_MILLIS = 60_000;

  private final AccountLogin login;
  private final @Nullable String warehouse;
  private final String database;
  private final UnaryOperator<Connection> watcher;
  private final LongConsumer streamed;

  private SnowflakeAccount(
      AccountLogin login,
      @Nullable String warehouse,
      String database,
      UnaryOperator<Connection> watcher,
      LongConsumer streamed) {
    this.login = login;
    this.warehouse = warehouse;
    this.database = database;
    this.watcher = watcher;
    this.streamed = streamed;
  }

  /**
   * Checks the options and reads the key.
   *
   * @param url the account's identifier, host or Snowsight address; plain http only on loopback
   * @param privateKey the path of a key file, or the key itself
   * @throws InvalidOptionException naming the first option that cannot be used
   */
  public static SnowflakeAccount of(
      String url,
      String user,
      String privateKey,
      @Nullable String passphrase,
      @Nullable String role,
      @Nullable String warehouse,
      String database) {
    SnowflakeConfiguration options = new SnowflakeConfiguration();
    options.setUrl(url);
    options.setUser(user);
    options.setPrivateKey(privateKey);
    options.setPrivateKeyPassphrase(passphrase);
    options.setRole(role);
    options.setWarehouse(warehouse);
    return of(() -> options, database);
  }

  /**
   * The same for any way of logging in.
   *
   * @param options gives the login options. It is asked again for each login's secret
   */
  public static SnowflakeAccount of(Supplier<SnowflakeConfiguration> options, String database) {
    SnowflakeConfiguration given = options.get();
    return new SnowflakeAccount(
            new AccountLogin(
                AccountUrl.parse(required("url", given.getUrl())),
                required("user", given.getUser()),
                Credential.of(options),
                optionalName("role", given.getRole()),
                null),
            optionalName("warehouse", given.getWarehouse()),
            name("database", required("database", database)),
            UnaryOperator.identity(),
            bytes -> {})
        .usedWith(given);
  }

  /** What is wrong with each part of the options, of which {@link #of} names only the first. */
  public static List<InvalidOptionException> faultsIn(
      Supplier<SnowflakeConfiguration> options, @Nullable String database) {
    SnowflakeConfiguration given = options.get();
    List<InvalidOptionException> faults = new ArrayList<>();
    for (Runnable check :
        List.<Runnable>of(
            () -> AccountUrl.parse(required("url", given.getUrl())),
            () -> Credential.of(options),
            () -> optionalName("role", given.getRole()),
            () -> optionalName("warehouse", given.getWarehouse()),
            () -> optionalName("database", database),
            () -> proxy(given.getProxy()))) {
      try {
        check.run();
      } catch (InvalidOptionException e) {
        faults.add(e);
      }
    }
    return faults;
  }

  /** Through the options' proxy, if this login can serve their loader. */
  SnowflakeAccount usedWith(SnowflakeConfiguration options) {
    if (options.loads("snowpipe") && !login.credential().servesSnowpipe()) {
      throw new InvalidOptionException(
          "loader",
          "Snowpipe's REST API takes no programmatic access token or OAuth token. Set the loader to streaming or copy, or log in with a private key.");
    }
    return through(options.getProxy());
  }

  /**
   * The same account, reached through an HTTP proxy.
   *
   * @param address {@code http://host:port}, perhaps with {@code user:password@}; null changes
   *     nothing
   * @throws InvalidOptionException if it is none
   */
  public SnowflakeAccount through(@Nullable String address) {
    HttpProxy proxy = proxy(address);
    if (proxy == null) {
      return this;
    }
    AccountLogin proxied =
        new AccountLogin(login.url(), login.user(), login.credential(), login.role(), proxy);
    return new SnowflakeAccount(proxied, warehouse, database, watcher, streamed);
  }

  /** The same account, each of whose sessions is wrapped by the watcher, as for timing. */
  public SnowflakeAccount watchedBy(UnaryOperator<Connection> newWatcher) {
    return new SnowflakeAccount(login, warehouse, database, newWatcher, streamed);
  }

  /** The same account, which tells the counter the uncompressed bytes of each streamed request. */
  public SnowflakeAccount countingStreamedBytes(LongConsumer counter) {
    return new SnowflakeAccount(login, warehouse, database, watcher, counter);
  }

  /**
   * The account's address in full, such as {@code https://myorg-myaccount.snowflakecomputing.com}.
   */
  public String url() {
    return login.url().base().toString();
  }

  /** The database as Snowflake stores its name: upper-cased, unless it was given in quotes. */
  public String database() {
    return database;
  }

  /** The warehouse, resolved like {@link #database()}; null for the user's default. */
  public @Nullable String warehouse() {
    return warehouse;
  }

  /**
   * Opens a session in UTC. {@link SnowflakeFault} tells whether a failure is worth retrying.
   *
   * @param queryTag marks the session's statements in Snowflake's query history
   */
  public Connection connect(String queryTag) throws SQLException {
    AccountUrl url = login.url();
    Properties properties = new Properties();
    properties.put("account", url.account());
    properties.put("user", login.user());
    try {
      login.credential().addTo(properties, login);
    } catch (IngestException noToken) {
      throw new SQLException(noToken.getMessage(), noToken.isFinal() ? "28000" : "08001", noToken);
    }
    properties.put("db", Identifiers.spell(database));
    if (login.role() != null) {
      properties.put("role", Identifiers.spell(login.role()));
    }
    if (warehouse != null) {
      properties.put("warehouse", Identifiers.spell(warehouse));
    }
    properties.put("QUERY_TAG", queryTag);
    SessionParameters.addTo(properties);
    // Arrow results would need --add-opens, which only Firn's own launcher is sure to give.
    properties.put("JDBC_QUERY_RESULT_FORMAT", "JSON");
    // By default the driver prefetches up to 1.5 GB of a result. These sizes are in MB, and the
    // limit holds two chunks for each thread: the driver sleeps before each one that did not fit.
    properties.put("CLIENT_PREFETCH_THREADS", "2");
    properties.put("CLIENT_MEMORY_LIMIT", "128");
    properties.put("CLIENT_RESULT_CHUNK_SIZE", "16");
    // Accounts turn this on, and the driver then asks for chunks of 48 MB at the least.
    properties.put("CLIENT_ENABLE_CONSERVATIVE_MEMORY_USAGE", "false");

    properties.put("loginTimeout", String.valueOf(LOGIN_TIMEOUT_SECONDS));
    properties.put("networkTimeout", String.valueOf(SILENCE_TIMEOUT_MILLIS));
    properties.put("HTTP_CLIENT_CONNECTION_TIMEOUT", String.valueOf(CONNECT_TIMEOUT_MILLIS));
    properties.put("HTTP_CLIENT_SOCKET_TIMEOUT", String.valueOf(SILENCE_TIMEOUT_MILLIS));
    // The caller names an outage and retries, so the driver need not hide one for long.
    properties.put("maxHttpRetries", "2");

    properties.put("disablePlatformDetection", "true");
    properties.put("CLIENT_TELEMETRY_ENABLED", "false");
    properties.put("CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED", "false");
    if (login.proxy() != null) {
      login.proxy().addTo(properties);
    }
    if (url.isPlainHttp()) {
      properties.put("ssl", "off");
      properties.put("disableOCSPChecks", "true");
      properties.put("CERT_REVOCATION_CHECK_MODE", "DISABLED");
    }
    String address = "jdbc:snowflake://" + url.base().getAuthority() + "/";
    return watcher.apply(driver(address).connect(address, properties));
  }

  /** The JDK reports a missing driver as a failed connection, which would pass for an outage. */
  private static Driver driver(String address) {
    try {
      return DriverManager.getDriver(address);
    } catch (SQLException e) {
      throw new IllegalStateException(
          "Snowflake's JDBC driver is missing. Put net.snowflake:snowflake-jdbc on the class path.");
    }
  }

  LongConsumer streamedBytesCounter() {
    return streamed;
  }

  AccountLogin login() {
    return login;
  }

  SnowflakeSessionPool newSessionPool(String queryTag) {
    return new SnowflakeSessionPool(login, () -> connect(queryTag));
  }

  @Override
  public String toString() {
    return login.toString();
  }

  private static String required(String option, @Nullable String value) {
    if (value == null || value.isBlank()) {
      throw new InvalidOptionException(option, "The Snowflake " + option + " is missing. Set it.");
    }
    return value.strip();
  }

  private static @Nullable HttpProxy proxy(@Nullable String address) {
    return address == null || address.isBlank() ? null : HttpProxy.parse(address);
  }

  private static @Nullable String optionalName(String option, @Nullable String value) {
    return value == null || value.isBlank() ? null : name(option, value);
  }

  private static String name(String option, String value) {
    List<String> parts = Identifiers.resolve(value);
    if (parts.size() != 1) {
      throw new InvalidOptionException(
          option,
          "The %s %s is not one name. Put a name with a dot in double quotes, and double a quote inside it."
              .formatted(option, value));
    }
    return parts.get(0);
  }
}
