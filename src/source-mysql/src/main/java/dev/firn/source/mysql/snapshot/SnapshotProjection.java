package dev.firn.source.mysql.snapshot;

import dev.firn.change.RowSink;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.DateTimeException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The columns that a read selects, and the way from the server's text to their values. */
final class SnapshotProjection {

  final MySqlTableName table;
  private final String from;
  private final List<MySqlColumn> live;
  private final List<MySqlColumn> columns;
  private final TextRowConverter converter;

  /** Throws if the table no longer has the columns that are asked for. */
  SnapshotProjection(MySqlSession session, SourceTable wanted) {
    this.table = MySqlTableName.of(wanted.id());
    this.from = PartitionSelection.from(session, wanted);
    this.live = new InformationSchemaReader(session).columns(table);
    this.columns = wanted.columns().stream().map(column -> column(column.name())).toList();
    this.converter = new TextRowConverter(columns);
    for (int i = 0; i < columns.size(); i++) {
      if (!columns.get(i).valueType().equals(wanted.columns().get(i).type())) {
        throw changed();
      }
    }
  }

  MySqlColumn column(String name) {
    return live.stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(this::changed);
  }

  SourceException changed() {
    return changed(table);
  }

  static SourceException changed(MySqlTableName table) {
    return new SourceException(
        SourceException.Kind.TABLE_CHANGED,
        table + " was altered or dropped while it was being read.");
  }

  int width() {
    return columns.size();
  }

  /** Where a column is among those selected, or -1. */
  int indexOf(MySqlColumn column) {
    return columns.indexOf(column);
  }

  /** The start of a query, with some more expressions after the columns. */
  String select(List<String> more) {
    return selectOnly(
        Stream.concat(columns.stream().map(TextRowConverter::expression), more.stream()));
  }

  String selectOnly(Stream<String> expressions) {
    return expressions.collect(Collectors.joining(", ", "SELECT ", " FROM " + from));
  }

  void copy(TextRow row, RowSink sink) {
    try {
      converter.copy(row, sink);
    } catch (NumberFormatException | IndexOutOfBoundsException | DateTimeException retyped) {
      throw changed();
    }
  }
}
