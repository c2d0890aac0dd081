package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.changelog.ChangeLog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a table and its change log still have of the columns that are now hidden, and the DML that
 * erases it.
 */
public record HiddenValues(TableSchema schema) {
  /** Whether the column holds such values. */
  boolean areIn(TargetColumn slot) {
    ColumnErasure erasure = schema.erasure();
    return erasure.ids().contains(slot.id())
        || (slot.id() < 0 && erasure.names().contains(slot.sourceName()));
  }

  /** The table's columns that hold them. */
  public List<String> columnsIn(TableLayout layout) {
    return layout.slots().stream().filter(this::areIn).map(TargetColumn::name).toList();
  }

  public TableLayout without(TableLayout layout) {
    return layout.with(layout.slots().stream().filter(slot -> !areIn(slot)).toList());
  }

  /**
   * Other shards still need the columns, so only this one's values go.
   *
   * @param layout with only the columns that exist
   */
  public String eraseFromShard(TableLayout layout) {
    Map<String, String> values = new LinkedHashMap<>();
    columnsIn(layout).forEach(column -> values.put(Sql.name(column), "NULL"));
    values.put(
        MetadataColumn.OVERFLOW.sql(),
        TargetColumn.overflows(without(layout).slots(), TargetColumn::overflowVariant));
    return layout.update(values, "TRUE");
  }

  /**
   * A row without a key is known by a hash of its values, from which a short one can be guessed.
   */
  public Optional<String> eraseRowHashes(TableLayout layout, TableSnapshot reread) {
    String superseded =
        "NOT %s AND _FIRN_SEQ <= %s".formatted(layout.liveRow(""), reread.startSeq());
    return layout.mode() == TableMode.REPLICA || !schema.keyless()
        ? Optional.empty()
        : Optional.of(layout.update(Map.of(MetadataColumn.KEY.sql(), "NULL"), superseded));
  }

  /**
   * Takes the cells out of the records, which stay, since they are counted.
   *
   * @param versions the schemas of the table's lineage
   */
  public Optional<String> eraseFromLog(ChangeLog log, List<TableSchema> versions) {
    Set<Integer> ids = schema.erasure().ids();
    List<TableSchema> exposing =
        versions.stream().filter(version -> hasAny(version.columns(), ids)).toList();
    if (exposing.isEmpty()) {
      return Optional.empty();
    }
    String cells = Sql.list(new TreeSet<>(ids), id -> Sql.text(ChangeLog.cellName(id)));
    Map<String, String> values = new LinkedHashMap<>();
    for (String row : List.of("DATA", "BEFORE")) {
      values.put(row, "TO_VARIANT(OBJECT_DELETE(CAST(%s AS OBJECT), %s))".formatted(row, cells));
    }
    List<TableSchema> keyed =
        exposing.stream()
            .filter(version -> version.keyless() || hasAny(version.keyColumns(), ids))
            .toList();
    if (!keyed.isEmpty()) {
      values.put("ROW_KEY", "IFF(%s, NULL, ROW_KEY)".formatted(isOf(keyed)));
    }
    return Optional.of(
        "UPDATE %s %s WHERE %s".formatted(log.sqlName(), Sql.set(values), isOf(exposing)));
  }

  private static boolean hasAny(List<Column> columns, Set<Integer> ids) {
    return columns.stream().anyMatch(column -> ids.contains(column.id()));
  }

  private static String isOf(List<TableSchema> versions) {
    return "SCHEMA_VERSION IN ("
        + Sql.list(versions, version -> Long.toString(version.version()))
        + ")";
  }
}
