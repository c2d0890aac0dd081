package dev.firn.standin.catalog;

import static java.util.Map.entry;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import java.time.ZoneId;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** The parameters of a session, starting from Snowflake's defaults. */
public record ParameterValues(NavigableMap<String, String> values) {
  public static final String STATEMENT_TIMEOUT = "STATEMENT_TIMEOUT_IN_SECONDS";
  public static final String CHUNK_SIZE = "CLIENT_RESULT_CHUNK_SIZE";
  public static final ParameterValues DEFAULTS =
      new ParameterValues(
          new TreeMap<>(
              Map.ofEntries(
                  entry("ABORT_DETACHED_QUERY", "false"),
                  entry("AUTOCOMMIT", "true"),
                  entry("BINARY_INPUT_FORMAT", "HEX"),
                  entry("BINARY_OUTPUT_FORMAT", "HEX"),
                  entry("CLIENT_CONSERVATIVE_MEMORY_ADJUST_STEP", "64"),
                  entry("CLIENT_ENABLE_CONSERVATIVE_MEMORY_USAGE", "true"),
                  entry(CHUNK_SIZE, "160"),
                  entry("DATE_INPUT_FORMAT", "AUTO"),
                  entry("DATE_OUTPUT_FORMAT", "YYYY-MM-DD"),
                  entry("ERROR_ON_NONDETERMINISTIC_MERGE", "true"),
                  entry("ERROR_ON_NONDETERMINISTIC_UPDATE", "false"),
                  entry("LOCK_TIMEOUT", "43200"),
                  entry("MULTI_STATEMENT_COUNT", "1"),
                  entry("QUERY_TAG", ""),
                  entry("QUOTED_IDENTIFIERS_IGNORE_CASE", "false"),
                  entry("ROWS_PER_RESULTSET", "0"),
                  entry(STATEMENT_TIMEOUT, "172800"),
                  entry("TIME_INPUT_FORMAT", "AUTO"),
                  entry("TIME_OUTPUT_FORMAT", "HH24:MI:SS"),
                  entry("TIMESTAMP_INPUT_FORMAT", "AUTO"),
                  entry("TIMESTAMP_LTZ_OUTPUT_FORMAT", ""),
                  entry("TIMESTAMP_NTZ_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3"),
                  entry("TIMESTAMP_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM"),
                  entry("TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_NTZ"),
                  entry("TIMESTAMP_TZ_OUTPUT_FORMAT", ""),
                  entry("TIMEZONE", "America/Los_Angeles"),
                  entry("TRANSACTION_ABORT_ON_ERROR", "false"),
                  entry("USE_CACHED_RESULT", "true"))));

  /** These may be set, but only to their default, which is all that the stand-in does. */
  private static final Set<String> FIXED =
      Set.of(
          "BINARY_INPUT_FORMAT",
          "BINARY_OUTPUT_FORMAT",
          "DATE_INPUT_FORMAT",
          "ERROR_ON_NONDETERMINISTIC_MERGE",
          "ERROR_ON_NONDETERMINISTIC_UPDATE",
          "QUOTED_IDENTIFIERS_IGNORE_CASE",
          "ROWS_PER_RESULTSET",
          "TIME_INPUT_FORMAT",
          "TIMESTAMP_INPUT_FORMAT",
          "TIMESTAMP_TYPE_MAPPING");

  /** Those of the driver are only handed back to it. */
  public static boolean known(String name) {
    return DEFAULTS.values.containsKey(name) || name.matches("(CLIENT|JDBC)_\\w+");
  }

  /** The defaults, but for those of the options that are parameters. */
  public static ParameterValues of(Map<String, String> options) {
    ParameterValues parameters = DEFAULTS;
    for (Map.Entry<String, String> option : options.entrySet()) {
      if (known(option.getKey())) {
        parameters = parameters.with(option.getKey(), option.getValue());
      }
    }
    return parameters;
  }

  public ParameterValues with(String name, String value) {
    requireKnown(name);
    String usual = DEFAULTS.values.getOrDefault(name, "");
    if (FIXED.contains(name) && !usual.equalsIgnoreCase(value)) {
      throw SqlError.unsupported(name + " = " + value);
    }
    for (String form : Set.of("\\d{1,9}", "(?i)true|false")) {
      if (usual.matches(form) && !value.matches(form)) {
        throw SqlError.invalidValue(value, name);
      }
    }
    if (name.equals("TIMEZONE") && !ZoneId.getAvailableZoneIds().contains(value)) {
      throw SqlError.invalidValue(value, name);
    }
    NavigableMap<String, String> next = new TreeMap<>(values);
    next.put(name, value);
    return new ParameterValues(next);
  }

  public ParameterValues altered(SqlStatement.AlterSession statement) {
    ParameterValues next = this;
    for (Map.Entry<String, String> parameter : statement.set().entrySet()) {
      next = next.with(parameter.getKey(), parameter.getValue());
    }
    for (String name : statement.unset()) {
      next = next.without(name);
    }
    return next;
  }

  private ParameterValues without(String name) {
    requireKnown(name);
    NavigableMap<String, String> next = new TreeMap<>(values);
    next.remove(name);
    DEFAULTS.values.forEach(next::putIfAbsent);
    return new ParameterValues(next);
  }

  public boolean flag(String name) {
    return Boolean.parseBoolean(text(name));
  }

  public int number(String name) {
    return Integer.parseInt(text(name));
  }

  public ZoneId zone() {
    return ZoneId.of(text("TIMEZONE"));
  }

  /** The format model in which a date, time or timestamp becomes text. */
  public String outputFormat(SqlType type) {
    String own = text(type.kind() + "_OUTPUT_FORMAT");
    return own.isEmpty() ? text("TIMESTAMP_OUTPUT_FORMAT") : own;
  }

  private String text(String name) {
    return Objects.requireNonNull(values.get(name), name);
  }

  private static void requireKnown(String name) {
    if (!known(name)) {
      throw SqlError.compilation(1006, "22023", "invalid parameter '" + name + "'");
    }
  }
}
