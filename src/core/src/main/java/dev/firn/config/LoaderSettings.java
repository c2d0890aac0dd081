package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * How rows reach Snowflake.
 *
 * @param name streaming, copy or snowpipe
 */
public record LoaderSettings(
    String name, @Nullable String stage, Duration fileInterval, int fileBytes) {
  private static final Duration SNOWPIPE_INTERVAL = Duration.ofMinutes(1);

  /** Snowflake says that a file mostly loads within a few minutes. */
  public static final Duration SLOW_LOAD = Duration.ofMinutes(5);

  /** Half of the memory for uncommitted rows, so that the next file can fill meanwhile. */
  public static final int MAX_FILE_BYTES = 32_000_000;

  static LoaderSettings read(SettingValues values, Duration applyInterval) {
    String name =
        values.get(SettingKey.SNOWFLAKE_LOADER).oneOf(SettingKey.SNOWFLAKE_LOADER.choices());
    // COPY then wakes the warehouse no more often than MERGE would.
    Duration usual =
        name.equals("copy") ? applyInterval : ObjectUtils.min(applyInterval, SNOWPIPE_INTERVAL);
    return new LoaderSettings(
        name,
        values.parse(SettingKey.SNOWFLAKE_STAGE, stage -> stage(stage, name)),
        values.parse(SettingKey.SNOWFLAKE_FILE_INTERVAL, SettingValue::positiveDuration, usual),
        values.get(SettingKey.SNOWFLAKE_FILE_BYTES).integer(1, MAX_FILE_BYTES));
  }

  private static String stage(SettingValue given, String loader) {
    String part = "(?:[\\w$]+|\"(?:[^\"]|\"\")+\")";
    String named = part + "(?:\\." + part + "){0,2}";
    return loader.equals("snowpipe")
        ? given.matching("@?" + named, "a named stage, like DATABASE.SCHEMA.STAGE, without a path")
        : given.matching(
            "@?(?:~|" + named + ")", "~ or a stage like DATABASE.SCHEMA.STAGE, without a path");
  }

  /** As the options from which every {@code snowflake:} endpoint starts. */
  Map<String, String> componentOptions() {
    String prefix = "camel.component.snowflake.";
    Map<String, String> options = new HashMap<>();
    if (!streams()) {
      options.put(prefix + "loader", name);
      options.put(prefix + "file-interval", Long.toString(fileInterval.toMillis()));
      options.put(prefix + "file-bytes", Integer.toString(fileBytes));
    }
    if (stage != null) {
      options.put(prefix + "stage", stage);
    }
    return options;
  }

  public boolean streams() {
    return name.equals("streaming");
  }

  /** Whether it lands rows without a warehouse. */
  public boolean isServerless() {
    return !name.equals("copy");
  }

  /** How much longer than in streaming a healthy loader may show no progress. */
  public Duration delay() {
    return streams() ? Duration.ZERO : fileInterval.plus(SLOW_LOAD);
  }
}
