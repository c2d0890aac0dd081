package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValues;
import org.jspecify.annotations.Nullable;

/**
 * How to log in to Snowflake.
 *
 * @param privateKey a PEM file's path, or the key itself
 * @param suspends whether the warehouse is Firn's alone, to suspend when idle
 */
public record SnowflakeSettings(
    String url,
    String user,
    String privateKey,
    @Nullable String passphrase,
    @Nullable String role,
    String warehouse,
    boolean suspends,
    String database,
    @Nullable String proxy) {

  static SnowflakeSettings read(SettingValues values) {
    return new SnowflakeSettings(
        values
            .require(
                SettingKey.SNOWFLAKE_URL, "an address like myorg-myaccount.snowflakecomputing.com")
            .text(),
        values.require(SettingKey.SNOWFLAKE_USER, "the user that Firn logs in as").text(),
        values
            .require(SettingKey.SNOWFLAKE_PRIVATE_KEY, "the file with that user's private key")
            .text(),
        values.text(SettingKey.SNOWFLAKE_PASSPHRASE),
        values.text(SettingKey.SNOWFLAKE_ROLE),
        values
            .require(SettingKey.SNOWFLAKE_WAREHOUSE, "the warehouse that runs Firn's statements")
            .text(),
        values.is(SettingKey.SNOWFLAKE_SUSPEND, "true"),
        values.require(SettingKey.SNOWFLAKE_DATABASE, "the database that gets the tables").text(),
        values.text(SettingKey.SNOWFLAKE_PROXY));
  }

  @Override
  public String toString() {
    return "Snowflake at " + url + " as " + user;
  }
}
