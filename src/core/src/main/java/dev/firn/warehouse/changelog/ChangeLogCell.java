package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ApproximateValue;
import dev.firn.change.MissingValue;
import dev.firn.change.ValueType;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * A value that is not null, as text for the change log.
 *
 * @param fits whether the text is sure to cast to the column's type with nothing lost. If not,
 *     {@code _FIRN_OVERFLOW} gets the text
 * @param approximation what the column gets where the text does not fit; null for NULL
 */
public record ChangeLogCell(String text, boolean fits, @Nullable String approximation) {

  ChangeLogCell(String text, boolean fits) {
    this(text, fits, null);
  }

  public static ChangeLogCell of(ValueType type, Object value) {
    if (value instanceof MissingValue missing) {
      return new ChangeLogCell(missing.text(), false);
    }
    if (value instanceof ApproximateValue near) {
      ChangeLogCell cell = of(type, near.value());
      return new ChangeLogCell(near.exact(), false, cell.fits ? cell.text : null);
    }
    if (type.kind() == ValueType.Kind.FLOAT && value instanceof Double number) {
      return floating(number);
    }
    String text = value instanceof BigDecimal number ? number.toPlainString() : value.toString();
    if (type.natural() != null) {
      boolean fits = NaturalValues.fits(type, text);
      return new ChangeLogCell(text, fits, fits ? null : NaturalValues.nearestVector(type, text));
    }
    boolean fits =
        switch (type.kind()) {
          case TEXT -> true;
          case BOOLEAN -> value instanceof Boolean;

          default ->
              (value instanceof Long && type.kind() == ValueType.Kind.INTEGER)
                  || CellFormats.fits(type, text.getBytes(UTF_8));
        };
    BigDecimal rounded = fits || type.kind() != ValueType.Kind.DECIMAL ? null : type.rounded(text);
    return new ChangeLogCell(text, fits, rounded == null ? null : rounded.toPlainString());
  }

  /** The reverse of {@link #of}, except for an approximate value that does not fit either. */
  public Object value(ValueType type) {
    if (!fits
        && (type.natural() == null || !CellFormats.fits(type.plain(), text.getBytes(UTF_8)))) {
      if (approximation != null) {
        return type.kind() == ValueType.Kind.DECIMAL
                || NaturalValues.nearestVector(type, text) != null
            ? text
            : new ApproximateValue(approximation, text);
      }
      return MissingValue.isText(text) ? MissingValue.ofText(text) : text;
    }
    return switch (type.kind()) {
      case INTEGER -> integer(text);
      case FLOAT -> Double.valueOf(text.replace("inf", "Infinity"));
      case BOOLEAN -> Boolean.valueOf(text);
      case DECIMAL, TEXT, BINARY, DATE, TIME, TIMESTAMP, INSTANT, JSON -> text;
    };
  }

  private static Object integer(String digits) {
    BigInteger number = new BigInteger(digits);
    return number.bitLength() < Long.SIZE ? (Object) number.longValue() : number;
  }

  private static ChangeLogCell floating(double number) {
    if (Double.isInfinite(number)) {
      return new ChangeLogCell(number > 0 ? "inf" : "-inf", true);
    }
    return new ChangeLogCell(NumberOutput.toString(number, true), true);
  }

  @Override
  public String toString() {
    return fits ? "a value" : "an overflow";
  }
}
