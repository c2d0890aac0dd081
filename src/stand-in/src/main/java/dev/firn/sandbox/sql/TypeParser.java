package dev.firn.sandbox.sql;

import dev.firn.sandbox.sql.Type.Kind;

/** Reads a data type under any of Snowflake's names for it. */
final class TypeParser {
  private static final int DEFAULT_TEXT_LENGTH = 16_777_216;
  private static final int DEFAULT_BINARY_LENGTH = 8_388_608;

  private final Tokens tokens;

  TypeParser(Tokens tokens) {
    this.tokens = tokens;
  }

  Type columnType() {
    return type(DEFAULT_TEXT_LENGTH, DEFAULT_BINARY_LENGTH);
  }

  /** In a cast, a type without a length has the greatest one. */
  Type castType() {
    return type(Type.MAX_TEXT_LENGTH, Type.MAX_BINARY_LENGTH);
  }

  private Type type(int textLength, int binaryLength) {
    String word = tokens.expect(Token.Kind.WORD);
    return switch (word) {
      case "NUMBER", "DECIMAL", "DEC", "NUMERIC" -> number();
      case "INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT" -> Type.INTEGER;
      case "FLOAT", "FLOAT4", "FLOAT8", "REAL" -> Type.FLOAT;
      case "DOUBLE" -> {
        tokens.accept("PRECISION");
        yield Type.FLOAT;
      }
      case "VARCHAR", "STRING", "TEXT", "NVARCHAR" -> text(textLength);
      case "CHAR", "CHARACTER", "NCHAR" -> text(tokens.accept("VARYING") ? textLength : 1);
      case "BINARY", "VARBINARY" ->
          new Type(Kind.BINARY, size(binaryLength, 1, Type.MAX_BINARY_LENGTH), 0);
      case "BOOLEAN" -> Type.BOOLEAN;
      case "DATE" -> Type.DATE;
      case "TIME" -> temporal(Kind.TIME);
      case "TIMESTAMP" -> timestamp();
      case "DATETIME", "TIMESTAMP_NTZ", "TIMESTAMPNTZ" -> temporal(Kind.TIMESTAMP_NTZ);
      case "TIMESTAMP_LTZ", "TIMESTAMPLTZ" -> temporal(Kind.TIMESTAMP_LTZ);
      case "TIMESTAMP_TZ", "TIMESTAMPTZ" -> temporal(Kind.TIMESTAMP_TZ);
      case "VARIANT" -> Type.VARIANT;
      case "OBJECT" -> Type.OBJECT;
      case "ARRAY" -> Type.ARRAY;
      default -> throw SqlError.compilation(2040, "42601", "Unsupported data type '" + word + "'.");
    };
  }

  private Type number() {
    if (!tokens.accept("(")) {
      return Type.INTEGER;
    }
    int precision = within(1, Type.MAX_PRECISION);
    int scale = tokens.accept(",") ? within(0, Math.min(precision, Type.MAX_PRECISION - 1)) : 0;
    tokens.expect(")");
    return Type.number(precision, scale);
  }

  private Type text(int defaultLength) {
    return new Type(Kind.TEXT, size(defaultLength, 1, Type.MAX_TEXT_LENGTH), 0);
  }

  private Type timestamp() {
    Type plain = temporal(Kind.TIMESTAMP_NTZ);
    if (tokens.accept("WITH", "TIME", "ZONE")) {
      return new Type(Kind.TIMESTAMP_TZ, 0, plain.scale());
    } else if (tokens.accept("WITH", "LOCAL", "TIME", "ZONE")) {
      return new Type(Kind.TIMESTAMP_LTZ, 0, plain.scale());
    }
    tokens.accept("WITHOUT", "TIME", "ZONE");
    return plain;
  }

  private Type temporal(Kind kind) {
    return new Type(kind, 0, size(9, 0, 9));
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
