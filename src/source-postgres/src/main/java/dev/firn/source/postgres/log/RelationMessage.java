package dev.firn.source.postgres.log;

import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.ServerEncoding;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the log says of a table's columns, before its first change and after they may have changed.
 */
record RelationMessage(
    long oid,
    String schema,
    String name,
    boolean wholeRows,
    List<Column> columns,
    ServerEncoding encoding) {

  record Column(String name, boolean inIdentity, long typeOid, int modifier) {}

  /** Reads a Relation message from after its first byte. */
  static RelationMessage parse(ByteBuffer message, ServerEncoding encoding) {
    long oid = Integer.toUnsignedLong(message.getInt());
    String schema = encoding.name(bytes(message));
    String name = encoding.name(bytes(message));
    boolean wholeRows = message.get() == 'f';
    List<Column> columns = new ArrayList<>();
    for (int left = message.getShort(); left > 0; left--) {
      boolean inIdentity = (message.get() & 1) != 0;
      columns.add(
          new Column(
              encoding.name(bytes(message)),
              inIdentity,
              Integer.toUnsignedLong(message.getInt()),
              message.getInt()));
    }
    return new RelationMessage(oid, schema, name, wholeRows, columns, encoding);
  }

  boolean isNamed(TableId table) {
    return schema.equals(table.schema()) && name.equals(table.table());
  }

  List<String> identity() {
    return wholeRows
        ? List.of()
        : columns.stream().filter(Column::inIdentity).map(Column::name).toList();
  }

  List<String> columnNames() {
    return columns.stream().map(Column::name).toList();
  }

  /**
   * A child's columns as its parent's would be: only those that are wanted, and in the order that
   * the first of these definitions to have each gives it.
   */
  RelationMessage asParent(Predicate<String> wanted, PostgresTable... definitions) {
    Comparator<Column> inherited =
        Comparator.comparing(
            column ->
                Stream.of(definitions)
                    .flatMap(parent -> parent.column(column.name()).stream())
                    .map(PostgresTable.Column::number)
                    .findFirst()
                    .orElse(Integer.MAX_VALUE));
    return new RelationMessage(
        oid,
        schema,
        name,
        wholeRows,
        columns.stream().filter(column -> wanted.test(column.name())).sorted(inherited).toList(),
        encoding);
  }

  /** Whether its updates and deletes carry as much of the old row as the table's should. */
  boolean identifiesRowsOf(PostgresTable table) {
    return wholeRows
        || (table.feed() == SourceTable.RowImage.KEYS && identity().containsAll(table.key()));
  }

  boolean describes(PostgresTable table) {
    // From PostgreSQL 18 on, a publication can have the stored generated columns.
    List<String> names = columnNames();
    List<PostgresTable.Column> logged =
        table.columns().stream()
            .filter(column -> !column.generated() || names.contains(column.name()))
            .toList();
    boolean sameColumns =
        logged.size() == columns.size()
            && IntStream.range(0, logged.size())
                .allMatch(i -> isSame(columns.get(i), logged.get(i)));
    // Rows are logged by the identity of their own partition or child.
    return sameColumns
        && (table.hasParts()
            || table.logsOnlyInserts()
            || (wholeRows == (table.feed() == SourceTable.RowImage.WHOLE_ROWS)
                && Set.copyOf(identity()).equals(Set.copyOf(table.identity()))));
  }

  private static boolean isSame(Column logged, PostgresTable.Column known) {
    return logged.name().equals(known.name())
        && logged.typeOid() == known.typeOid()
        && logged.modifier() == known.modifier();
  }

  private static byte[] bytes(ByteBuffer message) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (byte next = message.get(); next != 0; next = message.get()) {
      bytes.write(next);
    }
    return bytes.toByteArray();
  }
}
