package dev.firn.source.mysql.snapshot;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Has the server itself put each value into its final form, apart from capture's conversions. */
public final class MySqlInspector implements SourceInspector {

  private static final Duration SCAN_TIMEOUT = Duration.ofMinutes(10);

  private final MySqlReadSession session;

  public MySqlInspector(SourceSettings settings) {
    this.session = new MySqlReadSession(settings, SCAN_TIMEOUT);
  }

  @Override
  public List<SourceTable> tables() {
    SourceSettings settings = session.settings();
    BinlogFilter filter = BinlogFilter.of(session);
    return new InformationSchemaReader(session)
        .read().tables().values().stream()
            .filter(table -> table.name().isSelectedBy(settings))
            .map(table -> table.describe(settings.name(), filter))
            .toList();
  }

  @Override
  public long count(SourceTable table) {
    String sql = "SELECT COUNT(*) FROM " + MySqlTableName.of(table.id()).sql();
    return LockWaiterWatch.retrying(
        () -> session.read(table.id(), sql, result -> result.next() ? result.getLong(1) : 0));
  }

  @Override
  public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
    session.execute("SET SESSION TRANSACTION READ ONLY");
    SnapshotProjection live = new SnapshotProjection(session, table);
    List<MySqlColumn> columns =
        table.columns().stream().map(column -> live.column(column.name())).toList();
    String sql = live.selectOnly(columns.stream().map(MySqlInspector::selectExpression));
    try {
      session.read(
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
  private static long copy(
      List<MySqlColumn> columns, ResultSet result, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    long count = 0;
    for (; result.next(); count++) {
      List<@Nullable Object> row = new ArrayList<>(columns.size());
      for (int i = 0; i < columns.size(); i++) {
        Object value = value(columns.get(i), result, i + 1);
        row.add(result.wasNull() ? null : value);
      }
      rows.accept(row);
    }
    return count;
  }

  private static String selectExpression(MySqlColumn column) {
    String name = MySqlTableName.quote(column.name());
    String text = "CAST(" + name + " AS CHAR)";
    String trimmed =
        column.scale() == 0 ? text : "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " + text + "))";
    String onRealDay =
        "YEAR(%1$s) > 0 AND DAY(%1$s) BETWEEN 1 AND DAY(LAST_DAY(%1$s))".formatted(name);
    return switch (column.type().family) {
      case INTEGER, BYTES, TEXT, ENUM, SET, JSON -> name;
      case BIT, YEAR -> name + " + 0";
      case DECIMAL ->
          "CAST(CAST(%s AS DECIMAL(%d, %d)) AS CHAR)"
              .formatted(name, column.length(), column.scale());
      case FLOAT, DOUBLE -> name + " / 1e0";
      case DATE -> text;
      case TIME -> trimmed;
      case DATETIME -> "IF(%s, REPLACE(%s, ' ', 'T'), %2$s)".formatted(onRealDay, trimmed);
      case TIMESTAMP ->
          "IF(YEAR(%s) > 0, CONCAT(REPLACE(%s, ' ', 'T'), 'Z'), %2$s)".formatted(name, trimmed);
      case GEOMETRY ->
          "CONCAT('{\"wkb\":\"', LOWER(HEX(ST_AsBinary(%1$s, 'axis-order=long-lat'))), '\",\"srid\":', ST_SRID(%1$s), '}')"
              .formatted(name);
    };
  }

  private static @Nullable Object value(MySqlColumn column, ResultSet result, int index)
      throws SQLException {
    return switch (column.valueType().kind()) {
      case BOOLEAN -> result.getBoolean(index);
      case INTEGER -> {
        if (column.type() != MySqlDataType.BIT
            && !(column.unsigned() && column.type() == MySqlDataType.BIGINT)) {
          yield result.getLong(index);
        }
        BigInteger number = result.getObject(index, BigInteger.class);
        yield number == null || number.bitLength() >= Long.SIZE
            ? number
            : (Object) number.longValue();
      }
      case FLOAT -> {
        double number = result.getDouble(index);
        yield column.type() == MySqlDataType.FLOAT
            ? Double.parseDouble(NumberOutput.toString((float) number, true))
            : number;
      }
      case BINARY -> {
        byte[] bytes = result.getBytes(index);
        yield bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
      }
      case DECIMAL, TEXT, DATE, TIME, TIMESTAMP, INSTANT, JSON -> result.getString(index);
    };
  }

  @Override
  public void close() {
    session.close();
  }
}
