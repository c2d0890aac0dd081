package dev.firn.config;

import org.jspecify.annotations.Nullable;

/**
 * How to log in to Snowflake.
 *
 * @param privateKey a PEM file's path, or the key itself
 */
public record SnowflakeSettings(
    String url,
    String user,
    String privateKey,
    @Nullable String passphrase,
    @Nullable String role,
    String warehouse,
    String database,
    @Nullable String proxy) {

  static SnowflakeSettings read(Values values) {
    return new SnowflakeSettings(
        values
            .require(Key.SNOWFLAKE_URL, "an address like myorg-myaccount.snowflakecomputing.com")
            .text(),
        values.require(Key.SNOWFLAKE_USER, "the user that Firn logs in as").text(),
        values.require(Key.SNOWFLAKE_PRIVATE_KEY, "the file with that user's private key").text(),
        values.text(Key.SNOWFLAKE_PASSPHRASE),
        values.text(Key.SNOWFLAKE_ROLE),
        values.require(Key.SNOWFLAKE_WAREHOUSE, "the warehouse that runs Firn's statements").text(),
        values.require(Key.SNOWFLAKE_DATABASE, "the database that gets the tables").text(),
        values.text(Key.SNOWFLAKE_PROXY));
  }

  @Override
  public String toString() {
    return "Snowflake at " + url + " as " + user;
  }
}
