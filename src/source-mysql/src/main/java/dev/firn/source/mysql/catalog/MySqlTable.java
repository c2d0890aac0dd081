package dev.firn.source.mysql.catalog;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A table as Firn's copy of the catalog has it.
 *
 * @param charset the default for new columns
 * @param uniqueKeys the columns of each unique index by its name; those on expressions are left out
 * @param cascades the foreign keys through which a change to another table changes this one
 * @param doubtful whether the binlog has shown that this definition may be wrong
 * @param partitioning null if it has no RANGE or LIST partitions, or they are not known
 * @param rowEnd the column that ends a system-versioned table's former rows; empty if it is hidden,
 *     and null for other tables
 */
public record MySqlTable(
    MySqlTableName name,
    String charset,
    List<MySqlColumn> columns,
    Map<String, List<String>> uniqueKeys,
    List<Cascade> cascades,
    boolean doubtful,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Partitioning partitioning,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String rowEnd) {

  public static final String PRIMARY = "PRIMARY";

  /** A foreign key with an action. A rule is CASCADE, SET NULL, or one that changes nothing. */
  public record Cascade(
      String name,
      List<String> columns,
      MySqlTableName parent,
      List<String> parentColumns,
      String onDelete,
      String onUpdate) {
    static boolean acts(String rule) {
      return rule.equals("CASCADE") || rule.equals("SET NULL");
    }

    public boolean hasAction() {
      return acts(onDelete) || acts(onUpdate);
    }

    /** Whatever their names. Where the parent's columns are not known, no cascade is applied. */
    boolean actsAs(Cascade live) {
      return columns.toString().equalsIgnoreCase(live.columns.toString())
          && parent.sql().equalsIgnoreCase(live.parent.sql())
          && (parentColumns.isEmpty()
              || parentColumns.toString().equalsIgnoreCase(live.parentColumns.toString()))
          && (onDelete.equals(live.onDelete) || !(acts(onDelete) || acts(live.onDelete)))
          && (onUpdate.equals(live.onUpdate) || !(acts(onUpdate) || acts(live.onUpdate)));
    }

    private Cascade moved(MySqlTableName from, MySqlTableName to) {
      String given =
          name.startsWith(from.table() + "_ibfk_")
              ? to.table() + name.substring(from.table().length())
              : name;
      return new Cascade(given, columns, parent, parentColumns, onDelete, onUpdate);
    }

    public Cascade from(List<String> others) {
      return new Cascade(name, others, parent, parentColumns, onDelete, onUpdate);
    }

    public Cascade to(MySqlTableName table, List<String> others) {
      return new Cascade(name, columns, table, others, onDelete, onUpdate);
    }
  }

  public MySqlTable(
      MySqlTableName name,
      String charset,
      List<MySqlColumn> columns,
      Map<String, List<String>> uniqueKeys,
      List<Cascade> cascades,
      boolean doubtful) {
    this(name, charset, columns, uniqueKeys, cascades, doubtful, null, null);
  }

  public MySqlTable withRowEnd(@Nullable String other) {
    return new MySqlTable(
        name, charset, columns, uniqueKeys, cascades, doubtful, partitioning, other);
  }

  public MySqlTable withPartitioning(@Nullable Partitioning other) {
    return new MySqlTable(name, charset, columns, uniqueKeys, cascades, doubtful, other, rowEnd);
  }

  /** The server also renames the foreign keys whose names look like those that it gives. */
  public MySqlTable named(MySqlTableName other) {
    List<Cascade> keys = cascades.stream().map(key -> key.moved(name, other)).toList();
    return new MySqlTable(
        other, charset, columns, uniqueKeys, keys, doubtful, partitioning, rowEnd);
  }

  public MySqlTable withColumns(List<MySqlColumn> others) {
    return new MySqlTable(
        name, charset, others, uniqueKeys, cascades, doubtful, partitioning, rowEnd);
  }

  public MySqlTable withUniqueKeys(Map<String, List<String>> others) {
    return new MySqlTable(name, charset, columns, others, cascades, doubtful, partitioning, rowEnd);
  }

  public MySqlTable withCascades(List<Cascade> others) {
    return new MySqlTable(
        name, charset, columns, uniqueKeys, others, doubtful, partitioning, rowEnd);
  }

  /** Puts back the labels that the catalog blurred, where the other has them in full. */
  public MySqlTable withLabelsOf(MySqlTable other) {
    return withColumns(
        columns.stream()
            .map(
                column ->
                    column.blurredLabels()
                        ? other.column(column.name()).map(column::withLabelsOf).orElse(column)
                        : column)
            .toList());
  }

  public MySqlTable inDoubt() {
    return new MySqlTable(name, charset, columns, uniqueKeys, cascades, true, partitioning, rowEnd);
  }

  public Optional<MySqlColumn> column(String wanted) {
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

  public SourceTable describe(String source, BinlogFilter filter) {
    boolean logged = filter.logs(name.database());
    return new SourceTable(
        new TableId(source, name.database(), name.table()),
        columns.stream().map(MySqlColumn::describe).toList(),
        key(),
        uniqueKeys.getOrDefault(PRIMARY, List.of()),
        logged ? SourceTable.RowImage.WHOLE_ROWS : SourceTable.RowImage.NONE,
        logged ? null : filter.advice(name.database()));
  }
}
