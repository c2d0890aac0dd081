package dev.firn.change;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Map;
import java.util.TreeMap;

/**
 * Stands in a row for a value that its column can nearly hold.
 *
 * @param value what the column gets, in the form of its {@link ValueType.Kind}
 * @param exact what {@code _FIRN_OVERFLOW} gets
 */
public record ApproximateValue(String value, String exact) {

  /** The two fields of the JSON object that stands for it. */
  public static final String VALUE_FIELD = "firn.value";

  public static final String EXACT_FIELD = "firn.exact";

  @JsonValue
  Map<String, String> json() {
    return new TreeMap<>(Map.of(VALUE_FIELD, value, EXACT_FIELD, exact));
  }

  /** Only the value, so that a step which hides or changes it leaves no exact text behind. */
  @Override
  public String toString() {
    return value;
  }
}
