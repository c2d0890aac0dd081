package dev.firn.source.mysql.snapshot;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ValueType.Kind;
import dev.firn.config.SourceSettings;
import dev.firn.source.InspectedRow;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.snapshot.KeysetPagination.KeyRange;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.time.Duration;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Reads tables for verify as the server prints them, apart from capture's conversions. */
public final class MySqlInspector implements SourceInspector {

  private static final Duration SCAN_TIMEOUT = Duration.ofMinutes(10);
  private static final int DATE_LENGTH = "2024-02-29".length();

  private final MySqlReadSession session;

  public MySqlInspector(SourceSettings settings) {
    this(settings, null);
  }

  MySqlInspector(SourceSettings settings, @Nullable MySqlReplica replica) {
    this.session = new MySqlReadSession(settings, SCAN_TIMEOUT, replica);
  }

  @Override
  public List<SourceTable> tables() {
    SourceSettings settings = session.settings();
    BinlogFilter filter = BinlogFilter.of(session);
    InformationSchemaReader live = new InformationSchemaReader(session);
    return live.selected(live.read(), table -> table.describe(settings.name(), filter));
  }

  @Override
  public long count(SourceTable table) {
    String sql = "SELECT COUNT(*) FROM " + MySqlTableName.of(table.id()).sql();
    return LockWaiterWatch.retrying(
        () -> session.read(table.id(), sql, result -> result.next() ? result.getLong(1) : 0));
  }

  @Override
  public List<Part> parts(SourceTable table, int most, int leastBytes) {
    List<String> cursors =
        table.key().isEmpty()
            ? List.of()
            : LockWaiterWatch.retrying(
                () -> new KeyRangeSplitter(session, table).split(most, leastBytes));
    if (cursors.isEmpty()) {
      return List.of();
    }
    KeysetPagination order =
        new KeysetPagination(session, table.key(), new SnapshotProjection(session, table));
    // Each part is what the next leaves out, so that a gap in a snapshot's ranges is none here.
    List<Part> parts = new ArrayList<>();
    String from = "TRUE";
    for (String cursor : cursors.subList(1, cursors.size())) {
      KeyRange rest = new KeyRange(order.range(cursor).after(), List.of());
      String next = order.where(rest).replaceFirst("^ WHERE ", "");
      parts.add(part(table, from + " AND NOT " + next));
      from = next;
    }
    parts.add(part(table, from));
    return parts;
  }

  private Part part(SourceTable table, String condition) {
    return rows -> {
      try (MySqlInspector own = new MySqlInspector(session.settings(), session.replica)) {
        own.scan(table, condition, rows);
      }
    };
  }

  @Override
  public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
    session.execute("SET SESSION TRANSACTION READ ONLY");
    SnapshotProjection live = new SnapshotProjection(session, table);
    List<MySqlColumn> columns =
        table.columns().stream().map(column -> live.column(column.name())).toList();
    String sql = live.selectOnly(columns.stream().map(MySqlInspector::selectExpression));
    try {
      session.readRows(
          table.id(), sql + " WHERE (" + condition + "\n)", result -> copy(columns, result, rows));
    } catch (SourceException e) {
      if (e.getCause() instanceof SQLSyntaxErrorException cause && !condition.equals(ALL_ROWS)) {
        throw new SourceException(
            SourceException.Kind.REFUSED,
            "The source does not take the condition: " + cause.getMessage(),
            cause);
      }
      throw e;
    }
  }

  /** Returns how many rows there were. */
  private long copy(
      List<MySqlColumn> columns, TextRowStream result, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    Kind[] kinds = columns.stream().map(column -> column.valueType().kind()).toArray(Kind[]::new);
    long count = 0;
    for (; result.next(); count++) {
      try {
        rows.accept(new InspectedRow(kinds, cells(columns, result.row())));
      } catch (RuntimeException e) {
        // Closing the result would first read the rest of the table.
        session.disconnect();
        throw e;
      }
    }
    return count;
  }

  private static @Nullable Object[] cells(List<MySqlColumn> columns, TextRow row) {
    @Nullable Object[] cells = new Object[columns.size()];
    for (int i = 0; i < cells.length; i++) {
      if (!row.isNull(i)) {
        cells[i] = cell(columns.get(i), Arrays.copyOfRange(row.packet(), row.start(i), row.end(i)));
      }
    }
    return cells;
  }

  private static String selectExpression(MySqlColumn column) {
    String name = MySqlTableName.quote(column.name());
    // ZEROFILL pads a number, and implies UNSIGNED.
    return switch (column.type().family) {
      case BYTES, TEXT, PRINTED, ENUM, SET, JSON, DATE, TIME, DATETIME, TIMESTAMP -> name;
      case INTEGER -> column.unsigned() ? name + " + 0" : name;
      case BIT, YEAR -> column.isShortYear() ? TextRowConverter.expression(column) : name + " + 0";
      case DECIMAL ->
          column.unsigned()
              ? "CAST(%s AS DECIMAL(%d, %d))".formatted(name, column.length(), column.scale())
              : name;
      case FLOAT, DOUBLE -> name + " / 1e0";
      case GEOMETRY ->
          "CONCAT('{\"wkb\":\"', LOWER(HEX(ST_AsBinary(%1$s /*!80000 , 'axis-order=long-lat' */))), '\",\"srid\":', ST_SRID(%1$s), '}')"
              .formatted(name);
    };
  }

  private static Object cell(MySqlColumn column, byte[] text) {
    return switch (column.type().family) {
      case INTEGER, YEAR, DECIMAL, DOUBLE, DATE, TEXT, PRINTED, ENUM, SET, JSON, GEOMETRY -> text;
      case BIT -> column.length() == 1 ? (Object) (text[0] == '1') : text;
      case FLOAT ->
          Double.valueOf(
              NumberOutput.toString((float) Double.parseDouble(new String(text, US_ASCII)), true));
      case BYTES -> Base64.getEncoder().encode(text);
      case TIME -> Arrays.copyOf(text, trimmedLength(text));
      case DATETIME -> timestamp(text, false);
      case TIMESTAMP -> timestamp(text, true);
    };
  }

  /** On a day that no calendar has, it gets neither the T nor the Z. */
  private static byte[] timestamp(byte[] text, boolean isInstant) {
    int length = trimmedLength(text);
    if (!isOnRealDay(text)) {
      return Arrays.copyOf(text, length);
    }
    byte[] iso = Arrays.copyOf(text, isInstant ? length + 1 : length);
    iso[DATE_LENGTH] = 'T';
    if (isInstant) {
      iso[length] = 'Z';
    }
    return iso;
  }

  private static boolean isOnRealDay(byte[] text) {
    if (text.length <= DATE_LENGTH) {
      return false;
    }
    int year = twoDigits(text, 0) * 100 + twoDigits(text, 2);
    int month = twoDigits(text, 5);
    return year > 0
        && month >= 1
        && month <= 12
        && YearMonth.of(year, month).isValidDay(twoDigits(text, 8));
  }

  private static int twoDigits(byte[] text, int at) {
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  }

  /** Without the zeros that end a fraction of a second. */
  private static int trimmedLength(byte[] text) {
    int point = ArrayUtils.lastIndexOf(text, (byte) '.');
    int length = text.length;
    while (point >= 0 && length > point && (text[length - 1] == '0' || length == point + 1)) {
      length--;
    }
    return length;
  }

  @Override
  public void close() {
    session.close();
  }
}
