package dev.firn.debeziumtopic.event;

import dev.firn.connect.ConnectValue;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A row as a record has it.
 *
 * @param unavailable the columns that came as Debezium's {@link UnavailableValue}. Their values are
 *     null
 * @param postgres whether it is from PostgreSQL, whose rows before can be padded
 */
public record EventRow(
    Map<String, ConnectValue> values, Set<String> unavailable, boolean postgres) {
  public ConnectValue get(String column) {
    return values.getOrDefault(column, ConnectValue.UNTYPED);
  }

  /** Takes from the other row what it has and this one was not sent. */
  void fillUnavailableFrom(EventRow other) {
    for (String column : List.copyOf(unavailable)) {
      if (other.get(column).value() != null) {
        values.put(column, other.get(column));
        unavailable.remove(column);
      }
    }
  }

  @Override
  public String toString() {
    return "a row";
  }
}
