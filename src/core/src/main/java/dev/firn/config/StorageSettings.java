package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a rule wants Snowflake to store a table. Columns have their names at the source.
 *
 * @param retentionDays of Time Travel; null where the schema's holds
 * @param pruneBy a column whose value is not expected to change
 */
public record StorageSettings(
    boolean isTransient,
    @Nullable Integer retentionDays,
    List<String> clusterBy,
    @Nullable String pruneBy) {
  public static final StorageSettings NONE = new StorageSettings(false, null, List.of(), null);

  private static final int MAX_RETENTION_DAYS = 90;

  static StorageSettings read(SettingValues rule, String table) {
    boolean isTransient = rule.is(SettingKey.TABLE_TRANSIENT, "true");
    Integer days =
        rule.parse(SettingKey.TABLE_RETENTION_DAYS, value -> value.integer(0, MAX_RETENTION_DAYS));
    if (isTransient && days != null && days > 1) {
      throw rule.get(SettingKey.TABLE_RETENTION_DAYS)
          .error(
              "is %s for %s, but %s is true, and a transient table keeps at most a day. Set it to 0 or 1."
                  .formatted(days, table, rule.get(SettingKey.TABLE_TRANSIENT)));
    }
    return new StorageSettings(
        isTransient,
        days,
        rule.list(SettingKey.TABLE_CLUSTER_BY),
        rule.parse(SettingKey.TABLE_PRUNE_BY, StorageSettings::oneColumn));
  }

  private static String oneColumn(SettingValue value) {
    if (value.list().size() != 1) {
      throw value.mustBe("one column");
    }
    return value.list().get(0);
  }

  /** Empty if nothing is set, so that the fingerprints of earlier releases stay the same. */
  public String fingerprint() {
    return equals(NONE)
        ? ""
        : " storage %s %s %s %s".formatted(isTransient, retentionDays, clusterBy, pruneBy);
  }
}
