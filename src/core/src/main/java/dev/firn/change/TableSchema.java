package dev.firn.change;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * One version of a table's captured columns and key.
 *
 * @param version the {@code seq} at which it took effect, so it rises and is never reused
 * @param lineage the version at which column ids began. It changes only when capture lost its
 *     state, and ids of different lineages are unrelated
 * @param key the columns that identify a row; none where only the whole row does
 * @param primaryKey the columns to declare as the primary key
 * @param erasure all that is to be erased as of this version, whatever earlier ones say
 * @param projectionOf 0, unless this is no version of the table but the schema of the rows that a
 *     read of some columns gives: then the version whose key and columns it has
 */
public record TableSchema(
    TableId table,
    long version,
    long lineage,
    List<Column> columns,
    List<String> key,
    List<String> primaryKey,
    ColumnErasure erasure,
    long projectionOf) {

  public TableSchema {
    columns = List.copyOf(columns);
    key = List.copyOf(key);
    primaryKey = List.copyOf(primaryKey);
    // Format 1 may lack it.
    erasure = Objects.requireNonNullElse(erasure, ColumnErasure.NONE);
  }

  public TableSchema(
      TableId table,
      long version,
      long lineage,
      List<Column> columns,
      List<String> key,
      List<String> primaryKey,
      ColumnErasure erasure) {
    this(table, version, lineage, columns, key, primaryKey, erasure, 0);
  }

  /** With only these columns, among which are those of the key. */
  public TableSchema projected(long ownVersion, Set<String> names) {
    List<Column> kept = columns.stream().filter(column -> names.contains(column.name())).toList();
    return new TableSchema(table, ownVersion, lineage, kept, key, key, erasure, version);
  }

  /** Whether it is a projection, whose records leave the table's other columns as they are. */
  public boolean lacksColumns() {
    return projectionOf != 0;
  }

  /** The version of the table that its records belong to. */
  public long tableVersion() {
    return lacksColumns() ? projectionOf : version;
  }

  public TableSchema with(List<Column> others) {
    return new TableSchema(table, version, lineage, others, key, primaryKey, erasure, projectionOf);
  }

  public TableSchema with(ColumnErasure other) {
    return new TableSchema(table, version, lineage, columns, key, primaryKey, other, projectionOf);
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

  /** The first version under a table's new name. */
  public TableSchema as(TableId renamed, long next) {
    return new TableSchema(renamed, next, lineage, columns, key, primaryKey, erasure);
  }
}
