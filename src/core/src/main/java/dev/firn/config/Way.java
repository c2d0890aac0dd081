package dev.firn.config;

import java.util.List;

/** Who turns the change logs into tables: the values of {@code apply.with}. */
public enum Way {
  MERGE,
  TASK,
  DYNAMIC_TABLE;

  static Way read(Values values) {
    Way way = values.get(Key.APPLY_WITH).oneOf(values());
    if (way == DYNAMIC_TABLE) {
      values.blocks("table").forEach(Way::requireDynamicTable);
    }
    return way;
  }

  private static void requireDynamicTable(Values rule) {
    Value mode = rule.get(Key.TABLE_MODE);
    String spelled = mode.oneOf(List.of("replica", "soft-delete", "history", "log"));
    if (spelled.equals("soft-delete") || spelled.equals("history")) {
      throw mode.error(
          "is %s, but %s is dynamic-table, and a dynamic table forgets all before a table's last snapshot. Set apply.with to merge or task, or the mode to replica or log."
              .formatted(spelled, rule.get(Key.APPLY_WITH)));
    }
    Value shared = rule.get(Key.TABLE_SHARED);
    if (rule.is(Key.TABLE_SHARED, "true")) {
      throw shared.error(
          "is true, but %s is dynamic-table, and a dynamic table follows one change log. Set apply.with to merge or task, or give each shard a table and join them in a view."
              .formatted(rule.get(Key.APPLY_WITH)));
    }
  }
}
