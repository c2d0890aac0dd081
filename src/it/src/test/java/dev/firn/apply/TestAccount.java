package dev.firn.apply;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.firn.config.Settings;
import dev.firn.standin.SharedStandIn;
import dev.firn.standin.StandIn;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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
    Map<String, String> settings =
        new HashMap<>(Settings.load(List.of(Path.of(LIVE)), System.getenv()).properties());
    settings
        .keySet()
        .removeIf(
            key ->
                !key.matches(
                    "snowflake\\.(url|user|private-key.*|token|oauth-.*|role|warehouse|database)"));
    return settings;
  }

  /** Skips the calling test on a live account. */
  static StandIn standIn() {
    assumeTrue(!isLive(), "needs the stand-in");
    return SharedStandIn.get();
  }
}
