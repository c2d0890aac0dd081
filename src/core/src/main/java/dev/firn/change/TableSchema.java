package dev.firn.change;

import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * One version of a table's captured columns and key.
 *
 * @param version the {@code seq} at which it took effect, so it rises and is never reused
 * @param lineage the version at which column ids began. It changes only when capture lost its
 *     state, and ids of different lineages are unrelated
 * @param key the columns that identify a row; none where only the whole row does
 * @param primaryKey the columns to declare as the primary key
 * @param erasure all that is to be erased as of this version, whatever earlier ones say
 */
public record TableSchema(
    TableId table,
    long version,
    long lineage,
    List<Column> columns,
    List<String> key,
    List<String> primaryKey,
    ColumnErasure erasure) {

  public TableSchema {
    columns = List.copyOf(columns);
    key = List.copyOf(key);
    primaryKey = List.copyOf(primaryKey);
    // Format 1 may lack it.
    erasure = Objects.requireNonNullElse(erasure, ColumnErasure.NONE);
  }

  public TableSchema with(List<Column> others) {
    return new TableSchema(table, version, lineage, others, key, primaryKey, erasure);
  }

  public TableSchema with(ColumnErasure other) {
    return new TableSchema(table, version, lineage, columns, key, primaryKey, other);
  }

  public boolean keyless() {
    return key.isEmpty();
  }

  public Optional<Column> column(String name) {
    return columns.stream().filter(column -> column.name().equals(name)).findFirst();
  }

  public List<Column> keyColumns() {
    return key.stream().map(name -> column(name).orElseThrow()).toList();
  }

  public List<String> columnNames() {
    return columns.stream().map(Column::name).toList();
  }
}
