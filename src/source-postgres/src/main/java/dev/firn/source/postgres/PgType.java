package dev.firn.source.postgres;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.ValueType;
import dev.firn.config.Numeric;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a type's values are printed. Domains have been resolved to their base types.
 *
 * @param modifier the column's or domain's type modifier; for money, the digits after the point
 * @param fields an array's element, under its delimiter for a name, or a composite's fields
 * @param labels an enum's, each after its oid, so that a renamed one shows
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
record PgType(Form form, int modifier, List<Field> fields, List<String> labels) {

  enum Form {
    INTEGER,
    NUMERIC,
    MONEY,
    FLOAT,
    BOOLEAN,
    BYTEA,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    JSON,
    HSTORE,
    GEOMETRY,
    ARRAY,
    COMPOSITE,
    TEXT
  }

  /**
   * @param number a composite's attnum, which shows a field that was dropped and added again
   */
  record Field(int number, String name, PgType type) {}

  static final PgType TEXT = of(Form.TEXT, -1);

  private static final int MONEY_DIGITS = 19;
  private static final int MODIFIER_HEADER = 4;

  PgType {
    fields = requireNonNullElse(fields, List.of());
    labels = requireNonNullElse(labels, List.of());
  }

  static PgType of(Form form, int modifier) {
    return new PgType(form, modifier, List.of(), List.of());
  }

  /**
   * @param bareNumeric the type that the user named for a numeric without precision, if any
   */
  ValueType valueType(@Nullable Numeric bareNumeric) {
    return switch (form) {
      case INTEGER -> ValueType.of(ValueType.Kind.INTEGER);
      case NUMERIC -> numeric(bareNumeric);
      case MONEY -> ValueType.decimal(MONEY_DIGITS, modifier);
      case FLOAT -> ValueType.of(ValueType.Kind.FLOAT);
      case BOOLEAN -> ValueType.of(ValueType.Kind.BOOLEAN);
      case BYTEA -> ValueType.of(ValueType.Kind.BINARY);
      case DATE -> ValueType.of(ValueType.Kind.DATE);
      case TIME -> ValueType.of(ValueType.Kind.TIME);
      case TIMESTAMP -> ValueType.of(ValueType.Kind.TIMESTAMP);
      case TIMESTAMPTZ -> ValueType.of(ValueType.Kind.INSTANT);
      case JSON, HSTORE, GEOMETRY, ARRAY, COMPOSITE -> ValueType.of(ValueType.Kind.JSON);
      case TEXT -> ValueType.of(ValueType.Kind.TEXT);
    };
  }

  boolean isBareNumeric() {
    return form == Form.NUMERIC && modifier < MODIFIER_HEADER;
  }

  private ValueType numeric(@Nullable Numeric bare) {
    if (isBareNumeric()) {
      if (bare == null) {
        return ValueType.BARE_DECIMAL;
      }
      return bare.equals(Numeric.TEXT)
          ? ValueType.of(ValueType.Kind.TEXT)
          : ValueType.decimal(bare.precision(), bare.scale());
    }
    int packed = modifier - MODIFIER_HEADER;
    // The scale is the low eleven bits, with a sign.
    return ValueType.decimal(packed >> 16, ((packed & 0x7ff) ^ 1024) - 1024);
  }

  /** The texts of an enum's labels, or of those of the enums inside this type. */
  Stream<String> labelTexts() {
    return Stream.concat(
        labels.stream().map(label -> label.substring(label.indexOf('=') + 1)),
        fields.stream().flatMap(field -> field.type().labelTexts()));
  }

  /** Whether stored values still read as they did. A grown enum changes none of them. */
  boolean readsAs(PgType earlier) {
    if (form != earlier.form
        || fields.size() != earlier.fields.size()
        || !labels.containsAll(earlier.labels)) {
      return false;
    }
    return IntStream.range(0, fields.size())
        .allMatch(
            i ->
                fields.get(i).number() == earlier.fields.get(i).number()
                    && fields.get(i).name().equals(earlier.fields.get(i).name())
                    && fields.get(i).type().readsAs(earlier.fields.get(i).type()));
  }
}
