package dev.firn.config;

import java.util.Locale;

/** Who turns the change logs into tables: the values of {@code apply.with}. */
public enum Way {
  MERGE,
  TASK,
  DYNAMIC_TABLE;

  /** As {@code apply.with} spells it. */
  public static Way named(String spelled) {
    return valueOf(spelled.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  static Way read(Values values) {
    Way way = named(values.get(Key.APPLY_WITH).oneOf("merge", "task", "dynamic-table"));
    if (way == DYNAMIC_TABLE) {
      values.blocks("table").forEach(rule -> requireDynamicTable(values, rule));
    }
    return way;
  }

  private static void requireDynamicTable(Values values, String rule) {
    Value mode = values.get(Key.TABLE_MODE, rule);
    String spelled = mode.oneOf("replica", "soft-delete", "history", "log");
    if (spelled.equals("soft-delete") || spelled.equals("history")) {
      throw mode.error(
          "is %s, but %s is dynamic-table, and a dynamic table forgets all before a table's last snapshot. Set apply.with to merge or task, or the mode to replica or log."
              .formatted(spelled, values.get(Key.APPLY_WITH)));
    }
    Value shared = values.get(Key.TABLE_SHARED, rule);
    if (shared.oneOf("false", "true").equals("true")) {
      throw shared.error(
          "is true, but %s is dynamic-table, and a dynamic table follows one change log. Set apply.with to merge or task, or give each shard a table and join them in a view."
              .formatted(values.get(Key.APPLY_WITH)));
    }
  }
}
