package dev.firn.config;

import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeConfiguration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.util.StringHelper;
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
    Map<SettingKey, String> required = new EnumMap<>(SettingKey.class);
    required.put(
        SettingKey.SNOWFLAKE_URL, "an address like myorg-myaccount.snowflakecomputing.com");
    required.put(SettingKey.SNOWFLAKE_USER, "the user that Firn logs in as");
    required.put(SettingKey.SNOWFLAKE_WAREHOUSE, "the warehouse that runs Firn's statements");
    required.put(SettingKey.SNOWFLAKE_DATABASE, "the database that gets the tables");
    if (Stream.of(
            SettingKey.SNOWFLAKE_TOKEN,
            SettingKey.SNOWFLAKE_OAUTH_CLIENT_ID,
            SettingKey.SNOWFLAKE_OAUTH_TOKEN_URL)
        .allMatch(key -> values.find(key).isEmpty())) {
      required.put(
          SettingKey.SNOWFLAKE_PRIVATE_KEY,
          "the file with that user's private key (or set snowflake.token, or snowflake.oauth-*)");
    }
    required.keySet().removeIf(key -> values.find(key).isPresent());
    if (!required.isEmpty()) {
      List<String> mistakes = new ArrayList<>();
      required.forEach((key, what) -> mistakes.add(values.missing(key, what)));
      mistakes.addAll(mistakesIn(values));
      throw SettingsException.of(mistakes);
    }
    return new SnowflakeSettings(
        values.get(SettingKey.SNOWFLAKE_URL).text(),
        values.get(SettingKey.SNOWFLAKE_USER).text(),
        values.text(SettingKey.SNOWFLAKE_ROLE),
        values.get(SettingKey.SNOWFLAKE_WAREHOUSE).text(),
        values.is(SettingKey.SNOWFLAKE_SUSPEND, "true"),
        values.get(SettingKey.SNOWFLAKE_DATABASE).text(),
        login(values));
  }

  /** For an option that the account has refused. It names the other wrong ones too. */
  public static SettingsException refusal(SettingValues values, InvalidOptionException first) {
    return SettingsException.of(
        Stream.concat(Stream.of(describe(values, first)), mistakesIn(values).stream())
            .distinct()
            .toList());
  }

  /** In those settings of the login that are given. */
  static List<String> mistakesIn(SettingValues values) {
    return SnowflakeAccount.faultsIn(login(values), values.text(SettingKey.SNOWFLAKE_DATABASE))
        .stream()
        .filter(fault -> !values.under("").getOrDefault(settingOf(fault), "").isEmpty())
        .map(fault -> describe(values, fault))
        .toList();
  }

  private static String describe(SettingValues values, InvalidOptionException fault) {
    return values.describe(settingOf(fault)) + ": " + fault.getMessage();
  }

  private static String settingOf(InvalidOptionException fault) {
    return "snowflake." + StringHelper.camelCaseToDash(fault.option());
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
