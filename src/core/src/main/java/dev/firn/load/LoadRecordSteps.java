package dev.firn.load;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.snowflake.Append;
import dev.firn.transform.action.RowMessages;
import dev.firn.warehouse.changelog.ChangeLogEntry;
import dev.firn.warehouse.changelog.ChangeLogRow;
import java.io.CharConversionException;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/**
 * The steps that the load route takes for each record. None of them does any I/O. The body is first
 * a {@link LoadRecord}, then its row as a map, then the {@link ChangeLogEntry} that a branch has
 * made of that, and last the JSON that lands.
 */
final class LoadRecordSteps {
  /** By the names that the route knows them by. */
  static final Map<String, Processor> BY_NAME =
      Map.ofEntries(
          Map.entry("decodeChange", LoadRecordSteps::decodeChange),
          Map.entry("wholeRow", branch(ChangeLogEntry::wholeRow, Op.READ, Op.CREATE, Op.UPDATE)),
          Map.entry("presentColumns", branch(ChangeLogEntry::presentColumns, Op.UPDATE)),
          Map.entry("deletion", branch(ChangeLogEntry::deletion, Op.DELETE)),
          Map.entry("truncation", LoadRecordSteps::truncation),
          Map.entry("copyRow", LoadRecordSteps::copyRow),
          Map.entry("mapTypes", LoadRecordSteps::mapTypes),
          Map.entry("setAside", LoadRecordSteps::setAside));

  private interface RowOperation {
    ChangeLogEntry apply(
        Change change, Map<String, @Nullable Object> row, Map<String, @Nullable Object> before);
  }

  private LoadRecordSteps() {}

  private static void decodeChange(Exchange exchange) throws IOException {
    Message message = exchange.getMessage();
    LoadRecord record = LoadRecord.of(message);
    message.setHeader(LoadRecord.HEADER, record);
    if (record.decoding == null || record.seq == 0 || record.consumed.value() == null) {
      throw new IllegalArgumentException("it lacks a value, or headers that Firn's capture wrote");
    }
    Change change = record.decoding.reader().read(record.consumed.value(), record.seq);
    record.change = change;
    RowMessages.setHeaders(message, change.schema().table(), change.op());
    message.setBody(change.row());
  }

  /** A branch that a user has added, say for one table, may give a step any operation. */
  private static Processor branch(RowOperation step, Op... suitable) {
    Set<Op> ops = EnumSet.copyOf(List.of(suitable));
    return exchange -> {
      Message message = exchange.getMessage();
      LoadRecord record = LoadRecord.of(message);
      Op op = record.change().op();
      RowOperation operation = ops.contains(op) ? step : usualFor(op);
      message.setBody(operation.apply(record.change(), row(message), record.keptBefore()));
    };
  }

  private static RowOperation usualFor(Op op) {
    return switch (op) {
      case READ, CREATE -> ChangeLogEntry::wholeRow;
      case UPDATE -> ChangeLogEntry::presentColumns;
      case DELETE -> ChangeLogEntry::deletion;
      case BULK -> throw new IllegalArgumentException("it lacks the header of its kind");
      case TRUNCATE -> (change, row, before) -> ChangeLogEntry.truncation(change);
    };
  }

  private static void truncation(Exchange exchange) {
    Change change = LoadRecord.of(exchange.getMessage()).change();
    if (change.op() != Op.TRUNCATE) {
      throw new IllegalArgumentException("the step truncation was given the change of a row");
    }
    exchange.getMessage().setBody(ChangeLogEntry.truncation(change));
  }

  /** Copies the change for the table that the header FirnCopyTo names, and leaves it as it is. */
  private static void copyRow(Exchange exchange) throws JsonProcessingException {
    Message message = exchange.getMessage();
    String table = message.getHeader("FirnCopyTo", "", String.class);
    if (table.isBlank()) {
      throw new IllegalArgumentException("copyRow needs a table in the header FirnCopyTo");
    }
    LoadRecord record = LoadRecord.of(message);
    Change change = record.change();
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    copy.put("SOURCE_TABLE", change.schema().table().toString());
    copy.put("SEQ", change.seq());
    copy.put("OP", change.op().letter());
    copy.put("CHANGED_AT", change.origin().time().toString());
    copy.put("DATA", row(message));
    byte[] json = RecordFormat.JSON.writeValueAsBytes(copy);
    if (!Append.fits(json)) {
      throw new IllegalArgumentException("its copy is too large for Snowflake");
    }
    record.copies = new HashMap<>(record.copies);
    record.copies.put(table.strip(), json);
  }

  private static void mapTypes(Exchange exchange) {
    Message message = exchange.getMessage();
    if (!(message.getBody() instanceof ChangeLogEntry entry)) {
      throw new IllegalArgumentException("no branch of the load route's choice took it");
    }
    LoadRecord record = LoadRecord.of(message);
    ChangeLogRow row = new ChangeLogRow(entry);
    record.logRow = row.json(json -> LargeRows.canLand(record, json));
    record.hasNullOverflow = row.hasNullOverflow();
    record.longColumns = row.longColumns();
    if (row.shortened()) {
      record.deadLetterCause =
          "the row is too large for Snowflake, and was loaded without its largest values";
    }
    record.change = null;
    message.setBody(record.logRow);
  }

  private static void setAside(Exchange exchange) {
    Exception failure = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class);
    if (failure instanceof RejectedExecutionException stopping) {
      throw stopping;
    }
    LoadRecord record = LoadRecord.of(exchange.getMessage());
    record.logRow = null;
    if (failure instanceof BeforeSnowflakeSteps.ChangeSkippedException) {
      return;
    }
    // The parsers' own messages quote the data.
    record.deadLetterCause =
        failure instanceof JsonProcessingException
                || failure instanceof CharConversionException
                || failure instanceof NumberFormatException
            ? "it is not the JSON of a change event"
            : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
  }

  @SuppressWarnings("unchecked")
  private static Map<String, @Nullable Object> row(Message message) {
    Object body = message.getBody();
    if (body instanceof ChangeLogEntry entry) {
      return entry.data();
    }
    return body instanceof Map<?, ?> row
        ? (Map<String, @Nullable Object>) row
        : RowMessages.map(body);
  }
}
