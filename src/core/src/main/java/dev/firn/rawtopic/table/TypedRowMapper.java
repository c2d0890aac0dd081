package dev.firn.rawtopic.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ValueType;
import dev.firn.config.LetterCase;
import dev.firn.connect.ConnectSchemas;
import dev.firn.warehouse.layout.ColumnNames;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Gives each top-level field a column. A value that has none to hold it is kept as an overflow. */
public final class TypedRowMapper {
  private static final String INTEGER = "NUMBER(38,0)";

  /** JSON writes 2.0 as 2, so whole numbers without a schema do not rule out a later fraction. */
  private static final String BARE_NUMBER = number(ValueType.BARE_DECIMAL);

  /** Where fields are named by data, such as ids, the table must not grow without end. */
  private static final int MOST_COLUMNS = 1000;

  private static final Set<String> OWN = RawTableColumns.own(true).keySet();

  private TypedRowMapper() {}

  /** The column type for a field that has a Connect schema. */
  private static String declaredType(JsonNode schema) {
    return switch (schema.path("name").asText()) {
      case ConnectSchemas.DECIMAL ->
          decimal(ConnectSchemas.precision(schema), ConnectSchemas.scale(schema));
      case ConnectSchemas.DATE -> "DATE";
      case ConnectSchemas.TIME, ConnectSchemas.AVRO_MICRO_TIME -> "TIME(6)";
      case ConnectSchemas.TIMESTAMP, ConnectSchemas.AVRO_TIMESTAMP -> "TIMESTAMP_TZ(6)";
      case ConnectSchemas.AVRO_LOCAL_TIMESTAMP -> "TIMESTAMP_NTZ(6)";
      default ->
          switch (schema.path("type").asText()) {
            case "int8", "int16", "int32", "int64" -> INTEGER;
            case "float", "double", "float32", "float64" -> "FLOAT";
            case "boolean" -> "BOOLEAN";
            case "string" -> "VARCHAR";
            case "bytes" -> "BINARY";
            default -> "VARIANT";
          };
    };
  }

  /** A precision of 0 is not known. What is too wide for any NUMBER is kept as digits. */
  static String decimal(int precision, int scale) {
    ValueType type =
        ValueType.decimal(
            precision == 0 ? ValueType.MOST_DIGITS + Math.min(scale, 0) : precision, scale);
    return type.kind() == ValueType.Kind.DECIMAL ? number(type) : "VARCHAR";
  }

  private static String number(ValueType type) {
    return "NUMBER(" + ValueType.MOST_DIGITS + "," + type.scale() + ")";
  }

  /**
   * Adds the columns that a record needs and the table lacks, with their types.
   *
   * @param declared the Connect schemas of its fields, if it has any
   */
  public static void addMissing(
      RawTableColumns columns,
      JsonNode content,
      Map<String, JsonNode> declared,
      Map<String, String> missing) {
    for (Map.Entry<String, JsonNode> field : content.properties()) {
      if (field.getKey().isEmpty() || columns.has(field.getKey())) {
        continue;
      }
      String name = ColumnNames.plain(field.getKey(), LetterCase.UPPER);
      JsonNode schema = declared.get(field.getKey());
      String type = schema == null ? typeOf(field.getValue()) : declaredType(schema);
      if (!type.isEmpty()
          && (missing.containsKey(name) || columns.size() + missing.size() < MOST_COLUMNS)) {
        missing.merge(name, type, TypedRowMapper::either);
      }
    }
  }

  /** Empty for a null, which says nothing about its column. */
  private static String typeOf(JsonNode value) {
    return switch (value.getNodeType()) {
      case NULL -> "";
      case BOOLEAN -> "BOOLEAN";
      case STRING -> "VARCHAR";
      case NUMBER -> typeOfNumber(value);
      default -> "VARIANT";
    };
  }

  private static String typeOfNumber(JsonNode value) {
    if (value.isIntegralNumber()) {
      return ValueType.BARE_DECIMAL.rounded(value.asText()) == null ? INTEGER : BARE_NUMBER;
    }
    return VariantJson.isDouble(value.decimalValue()) ? "FLOAT" : "VARIANT";
  }

  private static String either(String first, String second) {
    if (first.equals(second)) {
      return first;
    }
    Set<String> both = Set.of(first, second);
    if (both.equals(Set.of(INTEGER, BARE_NUMBER))) {
      return INTEGER;
    }
    return Set.of(INTEGER, BARE_NUMBER, "FLOAT").containsAll(both) ? "FLOAT" : "VARIANT";
  }

  /**
   * The row without its metadata.
   *
   * @param leftNull is told each column that gets NULL for a value that it cannot hold
   * @throws UnreadableException if the table cannot take the record
   */
  public static ObjectNode row(
      RawTableColumns columns, JsonNode content, Consumer<String> leftNull) {
    if (!content.isObject() && !content.isMissingNode() && !content.isNull()) {
      throw new UnreadableException("it is not an object, so it has no fields to make columns of");
    }
    ObjectNode row = JsonNodeFactory.instance.objectNode();
    ObjectNode overflow = JsonNodeFactory.instance.objectNode();
    for (Map.Entry<String, JsonNode> field : content.properties()) {
      JsonNode value = field.getValue();
      RawTableColumns.Column column = columns.find(field.getKey());
      if (column == null || OWN.contains(column.name()) || row.has(column.name())) {
        if (!value.isNull()) {
          keep(overflow, field.getKey(), value);
        }
        continue;
      }
      JsonNode fitted = value.isNull() ? value : column.type().fit(value);
      if (fitted == null) {
        keep(overflow, column.name(), value);
        fitted = column.type().round(value);
        if (fitted == null) {
          leftNull.accept(column.name());
        }
      }
      // A key that is left out would get the column's default, and pass for the record's value.
      if (column.hasDefault() || !column.type().name().equals("VARIANT") || !value.isNull()) {
        row.set(column.name(), fitted);
      }
    }
    requireValues(columns, row);
    return overflow.isEmpty() ? row : row.set(RawTableColumns.OVERFLOW, overflow);
  }

  private static void keep(ObjectNode overflow, String name, JsonNode value) {
    String free = name;
    for (int number = 2; overflow.has(free); number++) {
      free = name + "_" + number;
    }
    overflow.put(free, VariantJson.text(value));
  }

  private static void requireValues(RawTableColumns columns, ObjectNode row) {
    for (RawTableColumns.Column column : columns.notNull()) {
      boolean defaulted = column.hasDefault() && !row.has(column.name());
      if (!defaulted
          && !row.hasNonNull(column.name())
          && !column.name().equals(RawTableColumns.METADATA)) {
        throw new UnreadableException(
            "it has no value that fits column %s, which is NOT NULL".formatted(column.name()));
      }
    }
  }
}
