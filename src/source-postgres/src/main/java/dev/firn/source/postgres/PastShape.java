package dev.firn.source.postgres;

import static java.util.stream.Collectors.toSet;

import dev.firn.source.SourceTable.Feed;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table's definition at a place in the log that the catalog has moved on from. The log gives
 * names and types but no attnums, so those are inferred, and the table is read again in any case.
 */
final class PastShape {

  private PastShape() {}

  /**
   * @param known the definition before
   * @param present the catalog's, or the one before if the table is gone
   */
  static Table infer(Relation relation, Table known, Table present, Types types) {
    List<Table.Column> columns = new ArrayList<>();
    int last = 0;
    for (Relation.Column logged : relation.columns()) {
      int number = number(logged, last, relation, known, present);
      last = Math.max(last, number);
      Optional<Table.Column> same =
          Stream.concat(known.columns().stream(), present.columns().stream())
              .filter(
                  column ->
                      column.typeOid() == logged.typeOid()
                          && column.modifier() == logged.modifier())
              .findFirst();
      columns.add(
          new Table.Column(
              number,
              logged.name(),
              logged.typeOid(),
              logged.modifier(),
              same.isPresent()
                  ? same.get().sourceType()
                  : types.name(logged.typeOid(), logged.modifier()),
              same.isPresent()
                  ? same.get().type()
                  : types.find(logged.typeOid(), logged.modifier()),
              false,
              false));
    }
    known.columns().stream()
        .filter(
            column ->
                column.generated()
                    && columns.stream().noneMatch(other -> other.name().equals(column.name())))
        .forEach(columns::add);
    List<String> formerKey = renamed(known.key(), known, columns);
    List<String> key = known.hasParts() || relation.wholeRows() ? formerKey : relation.identity();
    boolean whole = known.hasParts() ? known.feed() == Feed.WHOLE_ROWS : relation.wholeRows();
    Feed feed = whole ? Feed.WHOLE_ROWS : key.isEmpty() ? Feed.NONE : Feed.KEYS;
    return new Table(
        known.oid(),
        known.id(),
        known.partitioned(),
        columns,
        relation.identity(),
        Set.copyOf(key).equals(Set.copyOf(formerKey)) ? formerKey : key,
        renamed(known.primaryKey(), known, columns),
        feed,
        null,
        known.storage());
  }

  /** Columns come in the order of their attnums, and a rename keeps a column's place and type. */
  private static int number(
      Relation.Column logged, int last, Relation relation, Table known, Table present) {
    Set<String> names = relation.columns().stream().map(Relation.Column::name).collect(toSet());
    Optional<Table.Column> renamed =
        known.columns().stream()
            .filter(
                column ->
                    !column.generated()
                        && column.number() > last
                        && present.columns().stream()
                            .anyMatch(alive -> alive.number() == column.number()))
            .findFirst()
            .filter(column -> !names.contains(column.name()));
    // It may also have been renamed and then dropped, and must not shake off an exclusion that way.
    Optional<Table.Column> departed =
        known.columns().stream()
            .filter(
                column ->
                    !column.generated()
                        && column.number() > last
                        && !names.contains(column.name())
                        && column.typeOid() == logged.typeOid())
            .findFirst();
    return Stream.of(known.column(logged.name()), renamed, present.column(logged.name()), departed)
        .flatMap(Optional::stream)
        .map(Table.Column::number)
        .filter(number -> number > last)
        .findFirst()
        .orElse(0);
  }

  /** The key under its columns' new names; none if it has lost a column. */
  private static List<String> renamed(List<String> key, Table known, List<Table.Column> columns) {
    List<String> names =
        key.stream()
            .flatMap(name -> known.column(name).stream())
            .flatMap(
                was ->
                    columns.stream()
                        .filter(
                            column ->
                                was.number() == 0
                                    ? column.name().equals(was.name())
                                    : column.number() == was.number()))
            .map(Table.Column::name)
            .toList();
    return names.size() == key.size() ? names : List.of();
  }
}
