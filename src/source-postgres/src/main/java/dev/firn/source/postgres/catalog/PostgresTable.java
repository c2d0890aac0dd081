package dev.firn.source.postgres.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as the catalog has it. Capture stores these, so that it can tell after a restart what has
 * changed.
 *
 * @param identity the columns by which the log names a changed row, where it does not send them all
 * @param advice why it is not in the log, with the fix
 */
public record PostgresTable(
    long oid,
    TableId id,
    boolean partitioned,
    List<Column> columns,
    List<String> identity,
    List<String> key,
    List<String> primaryKey,
    SourceTable.RowImage feed,
    @Nullable String advice,
    Storage storage) {

  /**
   * A column as the catalog has it.
   *
   * @param number its attnum, which a rename keeps and a re-add does not; 0 where that is unknown
   * @param filled whether rows that are older than the column have a value in it
   */
  public record Column(
      int number,
      String name,
      long typeOid,
      int modifier,
      String sourceType,
      PgType type,
      boolean generated,
      boolean filled) {
    SourceColumn definition(SourceSettings settings) {
      return new SourceColumn(name, type.valueType(settings.bareNumeric()), sourceType, !generated);
    }
  }

  /**
   * What shows that rows have changed without a word in the log.
   *
   * @param membership differs once the table has left and joined the publication
   * @param columnVersions by attnum, the transaction that last altered or dropped each column
   * @param leaves by oid, all that holds its rows: partitions, or else itself and its children
   * @param children by oid, the inheritance children at any depth that are not selected themselves
   * @param bounds by oid, of the partitions at any depth. Release 0.1.0 stored none
   */
  public record Storage(
      String membership,
      Map<Integer, Long> columnVersions,
      Map<Long, Leaf> leaves,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<Long, Child> children,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<Long, PartitionBound> bounds) {

    /** As a column's version: see {@link PostgresTable#withUnsettled}. */
    public static final Long UNSETTLED = -1L;

    public Storage {
      children = requireNonNullElse(children, Map.of());
      bounds = requireNonNullElse(bounds, Map.of());
    }
  }

  /** An inheritance child, with the columns that it has beyond the table's. */
  public record Child(String membership, List<String> ownColumns) {}

  /**
   * A relation that holds rows.
   *
   * @param file changes with a truncation or a rewrite
   * @param attached the transaction that made it a partition or a child
   * @param cameEmpty whether it is known to have brought no rows with it
   */
  public record Leaf(long file, long attached, boolean cameEmpty) {
    /** A partition whose rows the log has had, and that no snapshot of the catalog has yet. */
    public static final Leaf ONLY_LOGGED = new Leaf(0, 0, true);
  }

  /** The system column that says which table a row is in. No other column can have its name. */
  static final Column TABLE_OID =
      new Column(-6, "tableoid", 26, -1, "oid", PgType.of(PgType.Form.INTEGER, -1), false, false);

  public Optional<Column> column(String name) {
    return name.equals(TABLE_OID.name())
        ? Optional.of(TABLE_OID)
        : columns.stream().filter(column -> column.name().equals(name)).findFirst();
  }

  /** To capture, such a table is not in the log: only a read shows that it is up to date. */
  public boolean logsOnlyInserts() {
    return feed == SourceTable.RowImage.NONE
        && PublicationMembers.hasOnlyInserts(storage.membership());
  }

  public boolean logsInserts() {
    return feed != SourceTable.RowImage.NONE || logsOnlyInserts();
  }

  public boolean hasChildren() {
    return !storage.children().isEmpty();
  }

  /** Whether other relations hold its rows, each with a replica identity of its own. */
  public boolean hasParts() {
    return partitioned || hasChildren();
  }

  /** A key is unique only within each child, so the copy's key also has {@link #TABLE_OID}. */
  public boolean hasTableOid() {
    return hasChildren() && !key.isEmpty();
  }

  /** Where a table {@link #hasTableOid}, picks the rows of one child, or its own. */
  public static RowFilter rowsOf(long leaf) {
    return new RowFilter.Equals(TABLE_OID.name(), leaf);
  }

  public List<Column> copiedColumns() {
    return withTableOid(columns, TABLE_OID);
  }

  public List<String> copiedKey() {
    return withTableOid(key, TABLE_OID.name());
  }

  private <T> List<T> withTableOid(List<T> list, T last) {
    return hasTableOid() ? Stream.concat(list.stream(), Stream.of(last)).toList() : list;
  }

  public PostgresTable withPartitions(Map<Long, Leaf> partitions) {
    return with(
        new Storage(
            storage.membership(),
            storage.columnVersions(),
            partitions,
            Map.of(),
            storage.bounds()));
  }

  /** The highest attnum that it is known to have given out. */
  public int lastNumber() {
    return Stream.concat(
            storage.columnVersions().keySet().stream(), columns.stream().map(Column::number))
        .reduce(0, Math::max);
  }

  public PostgresTable withColumns(List<Column> others) {
    return new PostgresTable(
        oid, id, partitioned, others, identity, key, primaryKey, feed, advice, storage);
  }

  /**
   * Notes that these columns must be read once more. The log may still bring rows from before what
   * changed their values, and those displace the rows of a read that begins now.
   */
  public PostgresTable withUnsettled(Set<String> names) {
    Map<Integer, Long> versions = new HashMap<>(storage.columnVersions());
    columns.stream()
        .filter(column -> names.contains(column.name()))
        .forEach(column -> versions.put(column.number(), Storage.UNSETTLED));
    return with(
        new Storage(
            storage.membership(),
            versions,
            storage.leaves(),
            storage.children(),
            storage.bounds()));
  }

  public PostgresTable with(Storage other) {
    return new PostgresTable(
        oid, id, partitioned, columns, identity, key, primaryKey, feed, advice, other);
  }

  public PostgresTable named(TableId name) {
    return new PostgresTable(
        oid, name, partitioned, columns, identity, key, primaryKey, feed, advice, storage);
  }

  /** Whether some column can only be selected through {@link #rowsWhere}. */
  public boolean needsColumnAliases() {
    return columns.stream().map(Column::name).anyMatch(ServerEncoding::looksReplaced);
  }

  /** As FROM names it, with all that is below it. */
  public String relation() {
    String aliases =
        needsColumnAliases()
            ? columns.stream()
                .map(column -> PostgresSql.name(column.name()))
                .collect(joining(", ", " AS " + PostgresSql.name(id.table()) + " (", ")"))
            : "";
    return (hasParts() ? "" : "ONLY ") + PostgresSql.name(id) + aliases;
  }

  /** What follows FROM. It leaves out the children that are tables of their own. */
  public String rowsWhere(String condition) {
    String own =
        hasChildren()
            ? "tableoid = ANY (%s) AND "
                .formatted(
                    PostgresSql.literal(PostgresSql.oids(storage.leaves().keySet().stream())))
            : "";
    return "%s WHERE %s(%s\n)".formatted(relation(), own, condition);
  }

  public SourceTable definition(SourceSettings settings) {
    List<SourceColumn> described =
        copiedColumns().stream().map(column -> column.definition(settings)).toList();
    // A parent's primary key does not bind its children.
    return new SourceTable(
        id, described, copiedKey(), hasChildren() ? List.of() : primaryKey, feed, advice);
  }
}
