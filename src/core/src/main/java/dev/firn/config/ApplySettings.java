package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The {@code apply.*} settings.
 *
 * @param bySource the intervals that sources have in place of {@code interval}
 * @param intervals all that are set, for any source or table
 * @param logRetention how long a change stays in its log after it was applied
 * @param hasLiveViews whether any table may have one
 * @param liveName the template of a live view's name, whose parts are those of its table
 */
public record ApplySettings(
    Duration interval,
    Map<String, Duration> bySource,
    Set<Duration> intervals,
    boolean async,
    Duration logRetention,
    boolean hasLiveViews,
    String liveName,
    ApplyMethod method) {

  static ApplySettings read(SettingValues values) {
    Duration interval = values.get(SettingKey.APPLY_INTERVAL).positiveDuration();
    Map<String, Duration> bySource = byBlock(values, "source", SettingKey.SOURCE_APPLY_INTERVAL);
    Set<Duration> intervals = new HashSet<>(bySource.values());
    intervals.addAll(byBlock(values, "table", SettingKey.TABLE_APPLY_INTERVAL).values());
    intervals.add(interval);
    return new ApplySettings(
        interval,
        bySource,
        Set.copyOf(intervals),
        values.is(SettingKey.APPLY_ASYNC, "true"),
        values.get(SettingKey.APPLY_LOG_RETENTION).duration(),
        readLive(values),
        liveName(values.get(SettingKey.APPLY_LIVE_NAME)),
        ApplyMethod.read(values));
  }

  /** What Firn proves on its own sessions says nothing about a task's. */
  public boolean mayUseAsync() {
    return async && method == ApplyMethod.MERGE;
  }

  private static boolean readLive(SettingValues values) {
    SettingValue live =
        Stream.concat(
                values.find(SettingKey.APPLY_LIVE).stream(),
                values.blocks("table").stream()
                    .flatMap(rule -> rule.find(SettingKey.TABLE_LIVE).stream()))
            .filter(ApplySettings::isTrue)
            .findFirst()
            .orElse(null);
    if (live != null && !values.is(SettingKey.SNOWFLAKE_LOADER, "streaming")) {
      throw live.error(
          "is true, but live views need changes that load within seconds. Set snowflake.loader = streaming, or leave live views off.");
    }
    return live != null;
  }

  static boolean isTrue(SettingValue value) {
    return value.oneOf(SettingKey.APPLY_LIVE.choices()).equals("true");
  }

  private static String liveName(SettingValue value) {
    return value.matching(
        "(?i)(?!(?:\\{schema}\\.)?\\{table}$)(?=.*\\{table})(?:[^{}]|\\{(?:source|schema|table)})+",
        "a name like {schema}_LIVE.{table}, which has {table} and differs from the table's own");
  }

  public Duration intervalOf(String source) {
    return bySource.getOrDefault(source, interval);
  }

  private static Map<String, Duration> byBlock(SettingValues values, String kind, SettingKey key) {
    Map<String, Duration> found = new HashMap<>();
    for (SettingValues block : values.blocks(kind)) {
      block.find(key).ifPresent(value -> found.put(block.name(), value.positiveDuration()));
    }
    return Map.copyOf(found);
  }
}
