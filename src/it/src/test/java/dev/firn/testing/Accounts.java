package dev.firn.testing;

import dev.firn.snowflake.SnowflakeAccount;
import java.util.Map;

/** Logins for tests that speak to a stand-in themselves. */
public final class Accounts {

  private Accounts() {}

  /** The account that the {@code snowflake.*} settings name. */
  public static SnowflakeAccount of(Map<String, String> settings) {
    return SnowflakeAccount.of(
        settings.get("snowflake.url"),
        settings.get("snowflake.user"),
        settings.get("snowflake.private-key"),
        settings.get("snowflake.private-key-passphrase"),
        settings.get("snowflake.role"),
        settings.get("snowflake.warehouse"),
        settings.get("snowflake.database"));
  }
}
