package dev.firn.standin.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.value.CanonicalJson;
import dev.firn.standin.value.ScalarParser;
import dev.firn.standin.value.TemporalParser;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/**
 * Matches the members of streamed rows to one table's columns, as a default pipe or
 * MATCH_BY_COLUMN_NAME does.
 */
final class StreamedRows {
  private final ZoneId zone;
  private final String binaryFormat;

  private final List<CatalogColumn> columns;
  private final Map<Integer, Iterator<Object>> defaults;
  private final Map<String, Integer> positions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Integer> exactPositions = new HashMap<>();

  /**
   * @param defaults by column id, with a value for each row
   */
  StreamedRows(
      CatalogObject table,
      Map<Integer, Iterator<Object>> defaults,
      ZoneId zone,
      String binaryFormat,
      boolean exactCase) {
    this.zone = zone;
    this.binaryFormat = binaryFormat;
    this.columns = new ArrayList<>(table.columns());
    this.defaults = defaults;
    for (int i = 0; i < columns.size(); i++) {
      if (!exactCase) {
        positions.putIfAbsent(columns.get(i).name(), i);
      }
      exactPositions.put(columns.get(i).name(), i);
    }
  }

  /** Checks every value before it writes any. A member without a column is dropped. */
  void append(DuckDBAppender appender, long id, Map<String, String> members) throws SQLException {
    String[] json = new String[columns.size()];
    members.forEach(
        (key, value) -> {
          Integer exact = exactPositions.get(key);
          Integer position = exact == null ? positions.get(key) : exact;
          if (position != null) {
            json[position] = value;
          }
        });
    @Nullable Object[] values = new Object[json.length];
    for (int i = 0; i < json.length; i++) {
      CatalogColumn column = columns.get(i);
      String given = json[i];
      Object value = given == null ? nextDefault(column) : converted(given, column.type());
      if (value == null && !column.nullable()) {
        throw SqlError.nullIn(column.name());
      }
      values[i] = value;
    }
    appender.beginRow().append(id);
    for (Object value : values) {
      write(appender, value);
    }
    appender.endRow();
  }

  private @Nullable Object nextDefault(CatalogColumn column) {
    Iterator<Object> values = column.defaultValue() == null ? null : defaults.get(column.id());
    return values == null ? null : values.next();
  }

  /** The first value of a query's row, in the form that {@link #append} writes. */
  static @Nullable Object stored(ResultSet row, SqlType type) throws SQLException {
    if (type.timestamp()) {
      return row.getObject(1, LocalDateTime.class);
    }
    return type.is(SqlType.Kind.BINARY) ? row.getBytes(1) : row.getObject(1);
  }

  /** In a VARIANT column a null is JSON null. Only a missing member leaves it NULL. */
  private @Nullable Object converted(String json, SqlType type) {
    if (json.equals("null")) {
      return type.is(SqlType.Kind.VARIANT) ? json : null;
    } else if (type.semiStructured()) {
      return container(json, type);
    }
    String text = requireNonNull(CanonicalJson.text(json));
    return switch (type.kind()) {
      case NUMBER ->
          type.scale() == 0
              ? ScalarParser.number(text, type).toBigInteger()
              : ScalarParser.number(text, type);
      case FLOAT -> ScalarParser.floating(text);
      case BOOLEAN -> ScalarParser.bool(text);
      case DATE -> TemporalParser.date(text);
      case TIME -> TemporalParser.time(text, type);
      case TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> TemporalParser.timestamp(text, type, zone);
      case BINARY -> {
        byte[] bytes = ScalarParser.binary(text, binaryFormat);
        yield within(bytes.length, type, bytes);
      }
      default -> within(text.codePointCount(0, text.length()), type, text);
    };
  }

  private static String container(String json, SqlType type) {
    if (type.is(SqlType.Kind.OBJECT) && json.charAt(0) != '{') {
      throw new SqlError(100071, "22000", "Failed to cast variant value to OBJECT");
    }
    return type.is(SqlType.Kind.ARRAY) && json.charAt(0) != '['
        ? CanonicalJson.array(List.of(json))
        : json;
  }

  private static Object within(int length, SqlType type, Object value) {
    if (length > type.size()) {
      throw SqlError.tooLong(type);
    }
    return value;
  }

  private static void write(DuckDBAppender appender, @Nullable Object value) throws SQLException {
    if (value == null) {
      appender.appendNull();
    } else if (value instanceof String text) {
      appender.append(text);
    } else if (value instanceof BigInteger integer) {
      appender.append(integer);
    } else if (value instanceof BigDecimal decimal) {
      appender.append(decimal);
    } else if (value instanceof LocalDateTime timestamp) {
      appender.appendEpochMicros(TemporalParser.epochMicros(timestamp));
    } else if (value instanceof Boolean flag) {
      appender.append(flag);
    } else if (value instanceof Double number) {
      appender.append(number);
    } else if (value instanceof LocalDate date) {
      appender.append(date);
    } else if (value instanceof LocalTime time) {
      appender.append(time);
    } else {
      appender.append((byte[]) value);
    }
  }
}
