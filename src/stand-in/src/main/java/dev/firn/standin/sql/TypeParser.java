package dev.firn.standin.sql;

import dev.firn.standin.sql.SqlType.Kind;

/** Reads a data type under any of Snowflake's names for it. */
final class TypeParser {
  private static final int DEFAULT_TEXT_LENGTH = 16_777_216;
  private static final int DEFAULT_BINARY_LENGTH = 8_388_608;

  private final TokenCursor tokens;

  TypeParser(TokenCursor tokens) {
    this.tokens = tokens;
  }

  SqlType columnType() {
    return type(DEFAULT_TEXT_LENGTH, DEFAULT_BINARY_LENGTH);
  }

  /** In a cast, a type without a length has the greatest one. */
  SqlType castType() {
    return type(SqlType.MAX_TEXT_LENGTH, SqlType.MAX_BINARY_LENGTH);
  }

  private SqlType type(int textLength, int binaryLength) {
    String word = tokens.expect(SqlToken.Kind.WORD);
    return switch (word) {
      case "NUMBER", "DECIMAL", "DEC", "NUMERIC" -> number();
      case "INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT" -> SqlType.INTEGER;
      case "FLOAT", "FLOAT4", "FLOAT8", "REAL" -> SqlType.FLOAT;
      case "DOUBLE" -> {
        tokens.accept("PRECISION");
        yield SqlType.FLOAT;
      }
      case "VARCHAR", "STRING", "TEXT", "NVARCHAR" -> text(textLength);
      case "CHAR", "CHARACTER", "NCHAR" -> text(tokens.accept("VARYING") ? textLength : 1);
      case "BINARY", "VARBINARY" ->
          new SqlType(Kind.BINARY, size(binaryLength, 1, SqlType.MAX_BINARY_LENGTH), 0);
      case "BOOLEAN" -> SqlType.BOOLEAN;
      case "DATE" -> SqlType.DATE;
      case "TIME" -> temporal(Kind.TIME);
      case "TIMESTAMP" -> timestamp();
      case "DATETIME", "TIMESTAMP_NTZ", "TIMESTAMPNTZ" -> temporal(Kind.TIMESTAMP_NTZ);
      case "TIMESTAMP_LTZ", "TIMESTAMPLTZ" -> temporal(Kind.TIMESTAMP_LTZ);
      case "TIMESTAMP_TZ", "TIMESTAMPTZ" -> temporal(Kind.TIMESTAMP_TZ);
      case "VARIANT" -> SqlType.VARIANT;
      case "OBJECT" -> SqlType.OBJECT;
      case "ARRAY" -> SqlType.ARRAY;
      case "GEOGRAPHY" -> SqlType.GEOGRAPHY;
      case "GEOMETRY" -> SqlType.GEOMETRY;
      case "VECTOR" -> tokens.parenthesized(this::vector);
      default -> throw SqlError.compilation(2040, "42601", "Unsupported data type '" + word + "'.");
    };
  }

  private SqlType vector() {
    tokens.expect("FLOAT", ",");
    return new SqlType(Kind.VECTOR, within(1, 4096), 0);
  }

  private SqlType number() {
    if (!tokens.accept("(")) {
      return SqlType.INTEGER;
    }
    int precision = within(1, SqlType.MAX_PRECISION);
    int scale = tokens.accept(",") ? within(0, Math.min(precision, SqlType.MAX_PRECISION - 1)) : 0;
    tokens.expect(")");
    return SqlType.number(precision, scale);
  }

  private SqlType text(int defaultLength) {
    return new SqlType(Kind.TEXT, size(defaultLength, 1, SqlType.MAX_TEXT_LENGTH), 0);
  }

  private SqlType timestamp() {
    SqlType plain = temporal(Kind.TIMESTAMP_NTZ);
    if (tokens.accept("WITH", "TIME", "ZONE")) {
      return new SqlType(Kind.TIMESTAMP_TZ, 0, plain.scale());
    } else if (tokens.accept("WITH", "LOCAL", "TIME", "ZONE")) {
      return new SqlType(Kind.TIMESTAMP_LTZ, 0, plain.scale());
    }
    tokens.accept("WITHOUT", "TIME", "ZONE");
    return plain;
  }

  private SqlType temporal(Kind kind) {
    return new SqlType(kind, 0, size(9, 0, 9));
  }

  private int size(int fallback, int min, int max) {
    return tokens.at("(") ? tokens.parenthesized(() -> within(min, max)) : fallback;
  }

  private int within(int min, int max) {
    int value = tokens.integer();
    if (value < min || value > max) {
      throw SqlError.invalid(
          "Invalid length, precision or scale: %s. Must be between %s and %s."
              .formatted(value, min, max));
    }
    return value;
  }
}
