package dev.firn.apply;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.firn.config.Settings;
import dev.firn.config.SnowflakeSettings;
import dev.firn.standin.SharedStandIn;
import dev.firn.standin.StandIn;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The account of the settings file that FIRN_LIVE_CONFIG names, or else the shared stand-in. */
final class TestAccount {

  private static final String LIVE = System.getenv().getOrDefault("FIRN_LIVE_CONFIG", "");

  private TestAccount() {}

  static boolean isLive() {
    return !LIVE.isBlank();
  }

  /** Only the login, so that the file's name and rules cannot lead a test to real tables. */
  static Map<String, String> settings() {
    if (!isLive()) {
      return SharedStandIn.get().settings();
    }
    SnowflakeSettings login = Settings.load(List.of(Path.of(LIVE)), System.getenv()).snowflake();
    Map<String, String> settings = new HashMap<>();
    settings.put("snowflake.url", login.url());
    settings.put("snowflake.user", login.user());
    settings.put("snowflake.private-key", login.privateKey());
    settings.put("snowflake.private-key-passphrase", login.passphrase());
    settings.put("snowflake.role", login.role());
    settings.put("snowflake.warehouse", login.warehouse());
    settings.put("snowflake.database", login.database());
    settings.values().removeIf(Objects::isNull);
    return settings;
  }

  /** Skips the calling test on a live account. */
  static StandIn standIn() {
    assumeTrue(!isLive(), "needs the stand-in");
    return SharedStandIn.get();
  }
}
