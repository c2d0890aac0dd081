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
        required(
            values, Key.SNOWFLAKE_URL, "an address like myorg-myaccount.snowflakecomputing.com"),
        required(values, Key.SNOWFLAKE_USER, "the user that Firn logs in as"),
        required(values, Key.SNOWFLAKE_PRIVATE_KEY, "the file with that user's private key"),
        values.text(Key.SNOWFLAKE_PASSPHRASE, ""),
        values.text(Key.SNOWFLAKE_ROLE, ""),
        required(values, Key.SNOWFLAKE_WAREHOUSE, "the warehouse that runs Firn's statements"),
        required(values, Key.SNOWFLAKE_DATABASE, "the database that gets the tables"),
        values.text(Key.SNOWFLAKE_PROXY, ""));
  }

  private static String required(Values values, Key key, String what) {
    return values.require(key, "", what).text();
  }

  @Override
  public String toString() {
    return "Snowflake at " + url + " as " + user;
  }
}
