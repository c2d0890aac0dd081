package dev.firn.config;

import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValues;
import dev.firn.snowflake.SnowflakeConfiguration;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to log in to Snowflake.
 *
 * @param suspends whether the warehouse is Firn's alone, to suspend when idle
 * @param login the component's options for it, with the secrets as they are at each call
 */
public record SnowflakeSettings(
    String url,
    String user,
    @Nullable String role,
    String warehouse,
    boolean suspends,
    String database,
    Supplier<SnowflakeConfiguration> login) {
  static SnowflakeSettings read(SettingValues values) {
    String url =
        values
            .require(
                SettingKey.SNOWFLAKE_URL, "an address like myorg-myaccount.snowflakecomputing.com")
            .text();
    String user = values.require(SettingKey.SNOWFLAKE_USER, "the user that Firn logs in as").text();
    if (Stream.of(
            SettingKey.SNOWFLAKE_TOKEN,
            SettingKey.SNOWFLAKE_OAUTH_CLIENT_ID,
            SettingKey.SNOWFLAKE_OAUTH_TOKEN_URL)
        .allMatch(key -> values.find(key).isEmpty())) {
      values.require(
          SettingKey.SNOWFLAKE_PRIVATE_KEY,
          "the file with that user's private key (or set snowflake.token, or snowflake.oauth-*)");
    }
    String warehouse =
        values
            .require(SettingKey.SNOWFLAKE_WAREHOUSE, "the warehouse that runs Firn's statements")
            .text();
    return new SnowflakeSettings(
        url,
        user,
        values.text(SettingKey.SNOWFLAKE_ROLE),
        warehouse,
        values.is(SettingKey.SNOWFLAKE_SUSPEND, "true"),
        values.require(SettingKey.SNOWFLAKE_DATABASE, "the database that gets the tables").text(),
        login(values));
  }

  private static Supplier<SnowflakeConfiguration> login(SettingValues values) {
    Secret key = values.secret(SettingKey.SNOWFLAKE_PRIVATE_KEY);
    Secret passphrase = values.secret(SettingKey.SNOWFLAKE_PASSPHRASE);
    Secret token = values.secret(SettingKey.SNOWFLAKE_TOKEN);
    Secret clientSecret = values.secret(SettingKey.SNOWFLAKE_OAUTH_CLIENT_SECRET);
    return () -> {
      SnowflakeConfiguration options = new SnowflakeConfiguration();
      options.setUrl(values.text(SettingKey.SNOWFLAKE_URL));
      options.setUser(values.text(SettingKey.SNOWFLAKE_USER));
      options.setRole(values.text(SettingKey.SNOWFLAKE_ROLE));
      options.setWarehouse(values.text(SettingKey.SNOWFLAKE_WAREHOUSE));
      options.setProxy(values.text(SettingKey.SNOWFLAKE_PROXY));
      options.setLoader(values.get(SettingKey.SNOWFLAKE_LOADER).text());
      options.setPrivateKey(now(key));
      options.setPrivateKeyPassphrase(now(passphrase));
      options.setToken(now(token));
      options.setOauthTokenUrl(values.text(SettingKey.SNOWFLAKE_OAUTH_TOKEN_URL));
      options.setOauthClientId(values.text(SettingKey.SNOWFLAKE_OAUTH_CLIENT_ID));
      options.setOauthClientSecret(now(clientSecret));
      options.setOauthScope(values.text(SettingKey.SNOWFLAKE_OAUTH_SCOPE));
      return options;
    };
  }

  private static @Nullable String now(@Nullable Secret secret) {
    return secret == null ? null : secret.get();
  }

  @Override
  public String toString() {
    return "Snowflake at " + url + " as " + user;
  }
}
