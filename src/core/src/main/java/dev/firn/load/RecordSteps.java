package dev.firn.load;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.Format;
import dev.firn.change.Change;
import dev.firn.change.Column;
import dev.firn.change.Op;
import dev.firn.snowflake.Append;
import dev.firn.transform.Rows;
import dev.firn.warehouse.ChangeLogEntry;
import dev.firn.warehouse.LogRow;
import java.io.CharConversionException;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** The steps that the load route takes for each record. None of them does any I/O. */
final class RecordSteps {

  /** The values that a branch of the route's {@code choice} has picked for the change log. */
  private record Picked(Map<String, @Nullable Object> values) {}

  private RecordSteps() {}

  /** By the names that the route knows them by. */
  static Map<String, Processor> byName() {
    return Map.of(
        "decodeChange",
        RecordSteps::decodeChange,
        "wholeRow",
        RecordSteps::wholeRow,
        "presentColumns",
        exchange -> pick(exchange, row(exchange)),
        "deletion",
        exchange -> pick(exchange, row(exchange)),
        "truncation",
        exchange -> pick(exchange, Map.of()),
        "copyRow",
        RecordSteps::copyRow,
        "mapTypes",
        RecordSteps::mapTypes,
        "setAside",
        RecordSteps::setAside);
  }

  private static void decodeChange(Exchange exchange) throws IOException {
    Message message = exchange.getMessage();
    Arrival arrival = Arrival.of(exchange);
    message.setHeader(Arrival.HEADER, arrival);
    if (arrival.reader == null || arrival.seq == 0 || arrival.value == null) {
      throw new IllegalArgumentException("it lacks a value, or headers that Firn's capture wrote");
    }
    Change change = arrival.reader.read(arrival.value, arrival.seq);
    arrival.change = change;
    Rows.describe(message, change.schema().table(), change.op());
    message.setBody(change.row());
  }

  /** A new row has no earlier values to keep, so a column that it lacks is null. */
  private static void wholeRow(Exchange exchange) {
    Map<String, @Nullable Object> row = row(exchange);
    List<Column> columns = Arrival.of(exchange).change().schema().columns();
    if (row.size() != columns.size()) {
      row = new HashMap<>(row);
      for (Column column : columns) {
        row.putIfAbsent(column.name(), null);
      }
    }
    pick(exchange, row);
  }

  /** Notes the change for the table that the header FirnCopyTo names, and leaves it as it is. */
  private static void copyRow(Exchange exchange) throws JsonProcessingException {
    String table = exchange.getMessage().getHeader("FirnCopyTo", "", String.class);
    if (table.isBlank()) {
      throw new IllegalArgumentException("copyRow needs a table in the header FirnCopyTo");
    }
    Arrival arrival = Arrival.of(exchange);
    Change change = arrival.change();
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    copy.put("SOURCE_TABLE", change.schema().table().toString());
    copy.put("SEQ", change.seq());
    copy.put("OP", change.op().letter());
    copy.put("CHANGED_AT", change.origin().time().toString());
    copy.put("DATA", row(exchange));
    byte[] json = Format.JSON.writeValueAsBytes(copy);
    if (!Append.fits(json)) {
      throw new IllegalArgumentException("its copy is too large for Snowflake");
    }
    arrival.copies = new HashMap<>(arrival.copies);
    arrival.copies.put(table.strip(), json);
  }

  private static void mapTypes(Exchange exchange) {
    if (!(exchange.getMessage().getBody() instanceof Picked picked)) {
      throw new IllegalArgumentException("no branch of the load route's choice took it");
    }
    Arrival arrival = Arrival.of(exchange);
    Map<String, @Nullable Object> before = arrival.keepsBefore ? arrival.change().before() : null;
    LogRow row =
        new LogRow(
            new ChangeLogEntry(
                arrival.change(),
                picked.values(),
                before == null ? Map.of() : before,
                arrival.change().op() != Op.TRUNCATE,
                arrival.change().op() == Op.UPDATE,
                arrival.change().op() != Op.DELETE));
    arrival.row = row.json(Append::fits);
    arrival.hasNullOverflow = row.hasNullOverflow();
    if (row.shortened()) {
      arrival.setAsideFor =
          "the row is too large for Snowflake, and landed without its largest values";
    }
    // A batch holds thousands of these, and only the finished row is needed from here on.
    arrival.change = null;
    exchange.getMessage().setBody(arrival.row);
  }

  private static void setAside(Exchange exchange) {
    Exception failure = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class);
    if (failure instanceof RejectedExecutionException stopping) {
      throw stopping;
    }
    Arrival arrival = Arrival.of(exchange);
    arrival.row = null;
    // The parsers' own messages quote the data.
    arrival.setAsideFor =
        failure instanceof JsonProcessingException
                || failure instanceof CharConversionException
                || failure instanceof NumberFormatException
            ? "it is not the JSON of a change event"
            : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
  }

  private static void pick(Exchange exchange, Map<String, @Nullable Object> values) {
    exchange.getMessage().setBody(new Picked(values));
  }

  @SuppressWarnings("unchecked")
  private static Map<String, @Nullable Object> row(Exchange exchange) {
    Object body = exchange.getMessage().getBody();
    if (body instanceof Picked picked) {
      return picked.values();
    }
    return body instanceof Map<?, ?> row ? (Map<String, @Nullable Object>) row : Rows.map(body);
  }
}
