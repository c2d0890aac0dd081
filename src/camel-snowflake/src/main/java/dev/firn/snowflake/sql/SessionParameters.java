package dev.firn.snowflake.sql;

import java.util.Map;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The parameters that statements rely on. An account or a user may have other defaults, and most of
 * those would do harm without an error.
 */
public final class SessionParameters {
  /** Each value as SQL spells it. */
  private static final SortedMap<String, String> FIXED =
      new TreeMap<>(
          Map.of(
              "AUTOCOMMIT", "TRUE",
              "DATE_INPUT_FORMAT", "'AUTO'",
              "DATE_OUTPUT_FORMAT", "'YYYY-MM-DD'",
              "ERROR_ON_NONDETERMINISTIC_MERGE", "TRUE",
              "QUOTED_IDENTIFIERS_IGNORE_CASE", "FALSE",
              "ROWS_PER_RESULTSET", "0",
              "TIME_INPUT_FORMAT", "'AUTO'",
              "TIMESTAMP_INPUT_FORMAT", "'AUTO'",
              "TIMEZONE", "'UTC'"));

  private SessionParameters() {}

  /** As a list of assignments, for a session that Snowflake starts itself. */
  public static String sql() {
    return FIXED.entrySet().stream()
        .map(parameter -> parameter.getKey() + " = " + parameter.getValue())
        .collect(Collectors.joining(", "));
  }

  public static void addTo(Properties jdbc) {
    FIXED.forEach((name, value) -> jdbc.put(name, value.replace("'", "")));
  }
}
