package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.util.List;

/** Who turns the change logs into tables: the values of {@code apply.with}. */
public enum ApplyMethod {
  MERGE,
  TASK,
  DYNAMIC_TABLE;

  static ApplyMethod read(SettingValues values) {
    ApplyMethod method = values.get(SettingKey.APPLY_WITH).oneOf(values());
    if (method == DYNAMIC_TABLE) {
      values.blocks("table").forEach(ApplyMethod::requireDynamicTable);
    }
    return method;
  }

  private static void requireDynamicTable(SettingValues rule) {
    SettingValue mode = rule.get(SettingKey.TABLE_MODE);
    String spelled = mode.oneOf(List.of("replica", "soft-delete", "history", "log"));
    if (spelled.equals("soft-delete") || spelled.equals("history")) {
      throw mode.error(
          "is %s, but %s is dynamic-table, and a dynamic table forgets all before a table's last snapshot. Set apply.with to merge or task, or the mode to replica or log."
              .formatted(spelled, rule.get(SettingKey.APPLY_WITH)));
    }
    SettingValue shared = rule.get(SettingKey.TABLE_SHARED);
    if (rule.is(SettingKey.TABLE_SHARED, "true")) {
      throw shared.error(
          "is true, but %s is dynamic-table, and a dynamic table follows one change log. Set apply.with to merge or task, or give each shard a table and join them in a view."
              .formatted(rule.get(SettingKey.APPLY_WITH)));
    }
  }
}
