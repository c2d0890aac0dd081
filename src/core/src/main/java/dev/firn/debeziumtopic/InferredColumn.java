package dev.firn.debeziumtopic;

import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.connect.ConnectValue;
import java.math.BigDecimal;

/**
 * A column as the records so far have shown it. Part of a stored format.
 *
 * <p>Nothing can be read again, so its type only ever moves to one that holds every earlier value.
 * That also keeps it still while partitions disagree about the schema.
 *
 * @param digits the most that any of its exact numbers has had before the point
 * @param neverNull whether every row so far has had a value in it; false where that is not known
 */
record InferredColumn(
    String name, ValueType type, String sourceType, int digits, boolean neverNull) {

  private static final ValueType TEXT = ValueType.of(Kind.TEXT);

  static InferredColumn untyped(String name, boolean neverNull) {
    return new InferredColumn(
        name, ConnectValue.UNTYPED.type(), ConnectValue.UNTYPED.sourceType(), 0, neverNull);
  }

  /** The column once a row has NULL in it. */
  InferredColumn withNull() {
    return new InferredColumn(name, type, sourceType, digits, false);
  }

  /**
   * The column once it holds this value too.
   *
   * @param identifies whether its values tell rows apart, so that their text must stay the same
   */
  InferredColumn with(ConnectValue datum, boolean identifies) {
    if (datum.equals(ConnectValue.UNTYPED)) {
      return this;
    }
    BigDecimal exact = datum.type().kind() == Kind.FLOAT ? null : datum.exact();
    int most = exact == null ? digits : Math.max(digits, exact.precision() - exact.scale());
    if (sourceType.equals(ConnectValue.UNTYPED.sourceType())) {
      return new InferredColumn(name, datum.type(), datum.sourceType(), most, neverNull);
    }
    ValueType wider = wider(datum, most);
    if (wider.equals(type) || (identifies && !keepsIdentity(wider))) {
      return most == digits ? this : new InferredColumn(name, type, sourceType, most, neverNull);
    }
    String widerSourceType =
        wider.equals(datum.type()) ? datum.sourceType() : sourceType + " or " + datum.sourceType();
    return new InferredColumn(name, wider, widerSourceType, most, neverNull);
  }

  private ValueType wider(ConnectValue datum, int most) {
    ValueType given = datum.type();
    boolean exact = given.kind() == Kind.INTEGER || given.kind() == Kind.DECIMAL;
    if (given.equals(type)) {
      return type;
    }
    return switch (type.kind()) {
      case TEXT, JSON -> type;
      case FLOAT -> exact || datum.isNonFinite() ? type : TEXT;
      case INTEGER, DECIMAL -> {
        if (given.kind() == Kind.FLOAT) {
          yield most + type.scale() <= ConnectValue.FLOAT_DIGITS ? given : TEXT;
        }
        yield exact ? widerNumber(given, most) : TEXT;
      }
      case DATE -> given.kind() == Kind.TIMESTAMP ? given : TEXT;
      case TIMESTAMP -> given.kind() == Kind.DATE ? type : TEXT;
      case BOOLEAN, BINARY, TIME, INSTANT -> TEXT;
    };
  }

  private ValueType widerNumber(ValueType given, int most) {
    int scale = Math.max(type.scale(), given.scale());
    int whole =
        Math.max(
            most, Math.max(type.precision() - type.scale(), given.precision() - given.scale()));
    if (scale == 0 && type.kind() == Kind.INTEGER) {
      return type;
    } else if (!type.defaulted()
        && !given.defaulted()
        && ValueType.fitsNumber(whole + scale, scale)) {
      return ValueType.decimal(whole + scale, scale);
    }
    // No number holds both types. The values so far must survive the cast, and later ones may
    // round.
    int finer =
        Math.max(type.scale(), Math.min(scale, ValueType.decimal(whole + scale, scale).scale()));
    return ValueType.defaultedDecimal(
        ValueType.fitsNumber(digits + finer, finer) ? finer : type.scale());
  }

  private boolean keepsIdentity(ValueType wider) {
    return type.widensTo(wider) || (type.kind() == Kind.INTEGER && wider.kind() != Kind.DECIMAL);
  }
}
