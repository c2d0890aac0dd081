package dev.firn.source.postgres.log;

import static java.util.stream.Collectors.toSet;

import dev.firn.source.SourceTable.RowImage;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PgTypeLookup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A table's definition at a place in the log that the catalog has moved on from. The log gives
 * names and types but no attnums. Where those have to be inferred, the table is read again.
 *
 * @param known the definition before
 * @param present the catalog's, or the one before if the table is gone
 */
record HistoricalTableDefinition(
    RelationMessage relation, PostgresTable known, PostgresTable present) {

  /**
   * If the catalog still has these columns, or they are the known ones and the first new ones, or
   * the catalog's without the last new ones.
   */
  Optional<PostgresTable> proven() {
    if (!present.logsInserts()) {
      return Optional.empty();
    }
    List<PostgresTable.Column> all = present.columns().stream().map(this::withKnownType).toList();
    List<PostgresTable.Column> added =
        all.stream().filter(column -> column.number() > known.lastNumber()).toList();
    PostgresTable latest = present.with(known.storage());
    Stream<PostgresTable> onlyGrown =
        IntStream.rangeClosed(1, added.size())
            .mapToObj(count -> Stream.concat(known.columns().stream(), added.stream().limit(count)))
            .map(columns -> known.withColumns(columns.toList()));
    Stream<PostgresTable> grownSince =
        IntStream.rangeClosed(1, added.size())
            .mapToObj(count -> latest.withColumns(all.subList(0, all.size() - count)))
            .filter(
                table -> hasColumns(table, table.key()) && hasColumns(table, table.primaryKey()));
    return Stream.of(Stream.of(latest.withColumns(all)), onlyGrown, grownSince)
        .flatMap(candidates -> candidates)
        .filter(relation::describes)
        .findFirst();
  }

  private static boolean hasColumns(PostgresTable table, List<String> names) {
    return names.stream().allMatch(name -> table.column(name).isPresent());
  }

  /** A label that the catalog shows as renamed may keep its old name in the log for a while. */
  private PostgresTable.Column withKnownType(PostgresTable.Column column) {
    PgType type =
        known.columns().stream()
            .filter(was -> was.number() == column.number() && was.typeOid() == column.typeOid())
            .map(PostgresTable.Column::type)
            .filter(PgType::isEnum)
            .findFirst()
            .orElse(column.type());
    return new PostgresTable.Column(
        column.number(),
        column.name(),
        column.typeOid(),
        column.modifier(),
        column.sourceType(),
        type,
        column.generated(),
        column.filled());
  }

  PostgresTable infer(PgTypeLookup types) {
    List<PostgresTable.Column> columns = new ArrayList<>();
    int last = 0;
    for (RelationMessage.Column logged : relation.columns()) {
      int number = number(logged, last);
      last = Math.max(last, number);
      columns.add(column(logged, number, types));
    }
    List<String> names = relation.columnNames();
    known.columns().stream()
        .filter(column -> column.generated() && !names.contains(column.name()))
        .forEach(columns::add);
    List<String> formerKey = renamed(known.key(), columns);
    List<String> key =
        known.hasParts() || known.logsOnlyInserts() || relation.wholeRows()
            ? formerKey
            : relation.identity();
    boolean whole = known.hasParts() ? known.feed() == RowImage.WHOLE_ROWS : relation.wholeRows();
    RowImage feed = whole ? RowImage.WHOLE_ROWS : key.isEmpty() ? RowImage.NONE : RowImage.KEYS;
    return new PostgresTable(
        known.oid(),
        known.id(),
        known.partitioned(),
        columns,
        relation.identity(),
        Set.copyOf(key).equals(Set.copyOf(formerKey)) ? formerKey : key,
        renamed(known.primaryKey(), columns),
        known.logsOnlyInserts() ? RowImage.NONE : feed,
        known.logsOnlyInserts() ? known.advice() : null,
        known.storage());
  }

  /** A type that has been dropped since may still be known from some column. */
  private PostgresTable.Column column(
      RelationMessage.Column logged, int number, PgTypeLookup types) {
    long oid = logged.typeOid();
    int modifier = logged.modifier();
    Optional<PostgresTable.Column> same =
        Stream.concat(known.columns().stream(), present.columns().stream())
            .filter(column -> column.typeOid() == oid && column.modifier() == modifier)
            .findFirst();
    String name =
        same.map(PostgresTable.Column::sourceType).orElseGet(() -> types.name(oid, modifier));
    PgType type = same.map(PostgresTable.Column::type).orElseGet(() -> types.find(oid, modifier));
    return new PostgresTable.Column(number, logged.name(), oid, modifier, name, type, false, false);
  }

  /** Columns come in the order of their attnums, and a rename keeps a column's place and type. */
  private int number(RelationMessage.Column logged, int last) {
    List<String> names = relation.columnNames();
    Set<Integer> alive =
        present.columns().stream().map(PostgresTable.Column::number).collect(toSet());
    List<PostgresTable.Column> later =
        known.columns().stream()
            .filter(column -> !column.generated() && column.number() > last)
            .toList();
    Optional<PostgresTable.Column> renamed =
        later.stream()
            .filter(column -> alive.contains(column.number()))
            .findFirst()
            .filter(column -> !names.contains(column.name()));
    // It may also have been renamed and then dropped, and must not shake off an exclusion that way.
    Optional<PostgresTable.Column> departed =
        later.stream()
            .filter(
                column -> !names.contains(column.name()) && column.typeOid() == logged.typeOid())
            .findFirst();
    return Stream.of(known.column(logged.name()), renamed, present.column(logged.name()), departed)
        .flatMap(Optional::stream)
        .map(PostgresTable.Column::number)
        .filter(number -> number > last)
        .findFirst()
        .orElse(0);
  }

  /** The key under its columns' new names; none if it has lost a column. */
  private List<String> renamed(List<String> key, List<PostgresTable.Column> columns) {
    List<String> names =
        key.stream()
            .flatMap(name -> known.column(name).stream())
            .flatMap(was -> columns.stream().filter(column -> isSame(was, column)))
            .map(PostgresTable.Column::name)
            .toList();
    return names.size() == key.size() ? names : List.of();
  }

  private static boolean isSame(PostgresTable.Column was, PostgresTable.Column is) {
    return was.number() == 0 ? is.name().equals(was.name()) : is.number() == was.number();
  }
}
