package dev.firn.warehouse.merge;

import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The MERGE of the modes that keep one row for each key: replica and soft-delete. */
public final class LatestRowMerge {

  private final MergeSource changes;
  private final TableLayout layout;
  private final boolean soft;

  LatestRowMerge(MergeSource changes) {
    this.changes = changes;
    this.layout = changes.layout();
    this.soft = layout.mode() == TableMode.SOFT_DELETE;
  }

  /**
   * A query for the rows that the MERGE would put into an empty table.
   *
   * @param log a query of the change log, in brackets
   * @param after the {@code seq} at which the last snapshot began
   */
  public static String select(String log, TableLayout layout, long after) {
    ChangeLogRange all =
        new ChangeLogRange(after, Long.MAX_VALUE, 0, 0, 0, true, List.of(), List.of());
    MergeSlice slice = new MergeSlice(all, after, all.through(), false, true, true, 0);
    MergeStatement merge =
        new LatestRowMerge(new MergeSource(log, layout, slice, KeyStatistics.UNKNOWN)).merge();
    Map<String, String> columns = new LinkedHashMap<>();
    for (TargetColumn slot : layout.slots()) {
      columns.put(slot.sql(), SnowflakeTypes.nullOf(slot.type()));
    }
    columns.putAll(merge.values());
    // The present time would make each refresh of a dynamic table a full one.
    columns.remove(MetadataColumn.APPLIED_AT.sql());
    String select =
        Sql.list(columns.entrySet(), column -> column.getValue() + " AS " + column.getKey());
    return "SELECT %s FROM (\n%s\n) s WHERE %s".formatted(select, merge.source(), merge.inserts());
  }

  MergeStatement merge() {
    Map<String, String> inserted = changes.newRow();
    Map<String, String> updated = new LinkedHashMap<>(inserted);
    changes.written().stream()
        .filter(this::filled)
        .forEach(slot -> updated.put(slot.sql(), unlessAbsent(slot, "s.V", "t." + slot.sql())));
    updated.put(MetadataColumn.OVERFLOW.sql(), changes.updatedOverflows(this::updatedOverflow));

    String on = changes.matchesTable("s");
    if (soft) {
      inserted.put(MetadataColumn.DELETED.sql(), "s.OP = 'd'");
      updated.put(MetadataColumn.DELETED.sql(), "s.OP = 'd'");
      if (layout.key().since() > 0) {
        // Rows that were deleted under an earlier key need not be distinct under this one.
        on += " AND (" + layout.liveRow("t.") + " OR t._FIRN_SEQ > " + layout.key().since() + ")";
      }
    }
    String deletes = soft ? null : "s.OP = 'd'";
    String inserts =
        (soft ? "s.WRITES > 0" : "s.OP <> 'd'")
            + (changes.mayHaveFills() ? " AND NOT s.ONLY_FILLS" : "");
    return new MergeStatement(layout.target(), source(), on, deletes, updated, inserts, inserted);
  }

  private String updatedOverflow(TargetColumn slot) {
    return filled(slot) ? unlessAbsent(slot, "s.X", slot.storedOverflow()) : "s.X" + slot.id();
  }

  private String source() {
    String keys = changes.keys("");
    List<TargetColumn> written = changes.written();
    return """
        WITH %s,
        latest AS (
          SELECT SEQ, OP, CHANGED_AT, %s, %s%s
          FROM changes QUALIFY ROW_NUMBER() OVER (%s DESC) = 1)
        SELECT SEQ, OP, CHANGED_AT, %s, %s%s FROM latest"""
        .formatted(
            changes.queries(),
            keys,
            (soft ? "SUM(IFF(OP = 'd', 0, 1)) OVER (PARTITION BY " + keys + ") AS WRITES, " : "")
                + (changes.mayHaveFills() ? changes.onlyFills() + " AS ONLY_FILLS, " : ""),
            Sql.list(written, slot -> changes.cell(slot, filled(slot)) + " AS C" + slot.id()),
            changes.byKey(),
            keys,
            (soft ? "WRITES, " : "") + (changes.mayHaveFills() ? "ONLY_FILLS, " : ""),
            Sql.list(written, this::typed));
  }

  private String typed(TargetColumn slot) {
    String cell = "C" + slot.id();
    String typed =
        "%s AS V%s, %s AS X%s"
            .formatted(
                SnowflakeTypes.value(slot.type(), cell),
                slot.id(),
                SnowflakeTypes.overflow(slot.type(), cell),
                slot.id());
    return filled(slot) ? typed + ", " + cell + " IS NULL AS ABSENT" + slot.id() : typed;
  }

  /** Whether a key's last change may lack a value that an earlier change, or the table, has. */
  private boolean filled(TargetColumn slot) {
    return !changes.identifies(slot) && (changes.partial() || soft || !slot.live());
  }

  private static String unlessAbsent(TargetColumn slot, String prefix, String stored) {
    return "IFF(s.ABSENT%s, %s, %s%s)".formatted(slot.id(), stored, prefix, slot.id());
  }
}
