package dev.firn.source.mysql;

import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table as Firn's copy of the catalog has it.
 *
 * @param charset the default for new columns
 * @param uniqueKeys the columns of each unique index by its name; those on expressions are left out
 * @param cascades the foreign keys through which a change to another table changes this one
 * @param doubtful whether the binlog has shown that this definition may be wrong
 */
record TableDefinition(
    TableName name,
    String charset,
    List<ColumnDefinition> columns,
    Map<String, List<String>> uniqueKeys,
    List<Cascade> cascades,
    boolean doubtful) {

  static final String PRIMARY = "PRIMARY";

  /** A foreign key with an action. A rule is CASCADE, SET NULL, or one that changes nothing. */
  record Cascade(
      String name,
      List<String> columns,
      TableName parent,
      List<String> parentColumns,
      String onDelete,
      String onUpdate) {
    static boolean acts(String rule) {
      return rule.equals("CASCADE") || rule.equals("SET NULL");
    }

    boolean hasAction() {
      return acts(onDelete) || acts(onUpdate);
    }

    Cascade from(List<String> others) {
      return new Cascade(name, others, parent, parentColumns, onDelete, onUpdate);
    }

    Cascade to(TableName table, List<String> others) {
      return new Cascade(name, columns, table, others, onDelete, onUpdate);
    }
  }

  TableDefinition named(TableName other) {
    return new TableDefinition(other, charset, columns, uniqueKeys, cascades, doubtful);
  }

  TableDefinition withColumns(List<ColumnDefinition> others) {
    return new TableDefinition(name, charset, others, uniqueKeys, cascades, doubtful);
  }

  TableDefinition withUniqueKeys(Map<String, List<String>> others) {
    return new TableDefinition(name, charset, columns, others, cascades, doubtful);
  }

  TableDefinition withCascades(List<Cascade> others) {
    return new TableDefinition(name, charset, columns, uniqueKeys, others, doubtful);
  }

  /** Puts back the labels that the catalog blurred, where the other has them in full. */
  TableDefinition withLabelsOf(TableDefinition other) {
    return withColumns(
        columns.stream()
            .map(
                column ->
                    column.blurredLabels()
                        ? other.column(column.name()).map(column::withLabelsOf).orElse(column)
                        : column)
            .toList());
  }

  TableDefinition inDoubt() {
    return new TableDefinition(name, charset, columns, uniqueKeys, cascades, true);
  }

  Optional<ColumnDefinition> column(String wanted) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(wanted)).findFirst();
  }

  /** The primary key, or else the first unique index that can hold no NULL. */
  List<String> key() {
    return uniqueKeys.getOrDefault(
        PRIMARY,
        new TreeMap<>(uniqueKeys)
            .values().stream()
                .filter(
                    key -> key.stream().noneMatch(part -> column(part).orElseThrow().nullable()))
                .findFirst()
                .orElse(List.of()));
  }

  SourceTable describe(String source, BinlogFilter filter) {
    boolean logged = filter.logs(name.database());
    return new SourceTable(
        new TableId(source, name.database(), name.table()),
        columns.stream().map(ColumnDefinition::describe).toList(),
        key(),
        uniqueKeys.getOrDefault(PRIMARY, List.of()),
        logged ? SourceTable.Feed.WHOLE_ROWS : SourceTable.Feed.NONE,
        logged ? advice() : filter.advice(name.database()));
  }

  private @Nullable String advice() {
    if (cascades.isEmpty()) {
      return null;
    }
    return "the binlog omits rows that foreign keys change, so Firn reads this table again after a change to %s that can cascade. To avoid that, make the foreign keys RESTRICT and let the application change these rows."
        .formatted(
            cascades.stream()
                .map(cascade -> cascade.parent().toString())
                .distinct()
                .sorted()
                .collect(Collectors.joining(" or ")));
  }
}
