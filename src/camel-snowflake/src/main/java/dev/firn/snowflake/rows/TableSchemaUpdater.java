package dev.firn.snowflake.rows;

import com.fasterxml.jackson.core.JsonToken;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Knows the columns of a table, and makes those that rows need if it may. It wakes no warehouse.
 */
final class TableSchemaUpdater {
  private static final String ANYTHING = "VARIANT";

  /** How long it may take to notice that a column was dropped. */
  private static final Duration DESCRIBE_EVERY = Duration.ofMinutes(1);

  private final SnowflakeSessionPool sql;
  private final QualifiedName table;
  private final boolean creates;
  private final boolean adds;
  private FieldMapping columns = FieldMapping.NONE;
  private volatile Instant trustedUntil = Instant.MIN;

  TableSchemaUpdater(SnowflakeSessionPool sql, QualifiedName table, boolean creates, boolean adds) {
    this.sql = sql;
    this.table = table;
    this.creates = creates;
    this.adds = adds;
  }

  /** The columns for these rows. Blocks while it reads or changes the table. */
  synchronized FieldMapping fit(List<byte[]> rows) throws IOException {
    if (Instant.now().isBefore(trustedUntil) && newColumns(rows, false).isEmpty()) {
      return columns;
    }
    if (creates && trustedUntil.equals(Instant.MIN)) {
      columns = FieldMapping.NONE;
      create(newColumns(rows, !adds));
    }
    describe();
    Map<String, String> wanted = adds ? newColumns(rows, false) : Map.of();
    for (Map.Entry<String, String> column : wanted.entrySet()) {
      sql.run(
          DdlStatements.addColumnIfNotExists(table.shortSql(), column.getKey(), column.getValue()));
    }
    if (!wanted.isEmpty()) {
      describe();
    }
    return columns;
  }

  /** After a failure: the table may have been dropped or altered. */
  void forget() {
    trustedUntil = Instant.MIN;
  }

  private void create(Map<String, String> types) {
    if (!types.isEmpty()) {
      sql.run(DdlStatements.createTableIfNotExists(table.shortSql(), types));
    }
  }

  private void describe() {

    columns = new FieldMapping(sql.describe(table));
    trustedUntil = Instant.now().plus(DESCRIBE_EVERY);
  }

  /**
   * @param evenNulls whether a field that is only null gets its column now, for want of a later
   *     chance
   */
  private Map<String, String> newColumns(List<byte[]> rows, boolean evenNulls) throws IOException {
    Map<String, String> types = new LinkedHashMap<>();
    Set<String> nulls = new LinkedHashSet<>();
    for (byte[] row : rows) {
      for (Map.Entry<String, JsonToken> field : JsonFields.kinds(row).entrySet()) {
        if (columns.find(field.getKey()) != null) {
          continue;
        }
        String name = columnName(field.getKey());
        if (field.getValue() == JsonToken.VALUE_NULL) {
          nulls.add(name);
        } else {
          types.merge(name, typeOf(field.getValue()), (a, b) -> a.equals(b) ? a : ANYTHING);
        }
      }
    }
    if (evenNulls) {
      nulls.forEach(name -> types.putIfAbsent(name, ANYTHING));
    }
    return types;
  }

  /**
   * A number says nothing of the next one's scale. NUMBER would round 1.5 after 1 without a word,
   * and FLOAT a long id, while a VARIANT holds both exactly and still computes as a number.
   */
  private static String typeOf(JsonToken kind) {
    return kind == JsonToken.VALUE_STRING ? "VARCHAR" : kind.isBoolean() ? "BOOLEAN" : ANYTHING;
  }

  /** Letter by letter, since the field would not match a name in which ß has become SS. */
  private static String columnName(String field) {
    return field
        .codePoints()
        .map(Character::toUpperCase)
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }
}
