package dev.firn.warehouse.merge;

import static java.util.stream.Collectors.joining;

import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The MERGE of history mode. It lines up each key's latest version in the table with the changes
 * that follow it, so that one pass closes the old version and inserts the new ones.
 */
final class HistoryMerge {

  private final MergeSource changes;
  private final TableLayout layout;
  private final List<TargetColumn> written;
  private final String keys;
  private final long firstVersion;

  HistoryMerge(MergeSource changes) {
    this.changes = changes;
    this.layout = changes.layout();
    this.written = changes.written();
    this.keys = changes.keys("");
    this.firstVersion = layout.slots().stream().mapToLong(TargetColumn::since).min().orElse(0);
  }

  MergeStatement merge() {
    Map<String, String> validity = new LinkedHashMap<>();
    validity.put(MetadataColumn.SEQ.sql(), "s.LAST_SEQ");
    validity.put(MetadataColumn.APPLIED_AT.sql(), MergeStatement.NOW);
    validity.put(MetadataColumn.VALID_TO.sql(), "s.VALID_TO");
    validity.put(MetadataColumn.CURRENT.sql(), "s.VALID_TO IS NULL");

    Map<String, String> inserted = changes.newRow();
    inserted.put(MetadataColumn.VALID_FROM.sql(), "s.VALID_FROM");
    inserted.putAll(validity);

    Map<String, String> updated = new LinkedHashMap<>(validity);
    List<TargetColumn> added = written.stream().filter(this::added).toList();
    added.forEach(slot -> updated.put(slot.sql(), "s.V" + slot.id()));
    if (!added.isEmpty()) {
      updated.put(
          MetadataColumn.OVERFLOW.sql(), changes.updatedOverflows(slot -> "s.X" + slot.id()));
    }

    String queries =
        String.join(
            ",\n", changes.queries(), committed(), stored(), timeline(), compared(), versions());
    String source =
        "WITH %s\nSELECT *, LEAD(VALID_FROM) OVER (%s) AS VALID_TO FROM versions QUALIFY OP <> 'd'"
            .formatted(queries, changes.byKey());
    return new MergeStatement(
        layout.target(),
        source,
        // Equalities alone, so that any planner can join by hash.
        changes.matchesTable("s") + " AND t._FIRN_CURRENT = IFF(s.IN_TABLE, TRUE, NULL)",
        null,
        updated,
        "NOT s.IN_TABLE",
        inserted);
  }

  /** The last change of each key in each transaction. */
  private String committed() {
    return """
        outcomes AS (
          SELECT SEQ, OP, CHANGED_AT, %s%s, %s
          FROM changes QUALIFY NOT COALESCE(TX = LEAD(TX) OVER (%s), FALSE))"""
        .formatted(
            changes.mayHaveFills() ? changes.onlyFills() + " AS ONLY_FILLS, " : "",
            keys,
            Sql.list(written, slot -> changes.cell(slot, filled(slot)) + " AS C" + slot.id()),
            changes.byKey());
  }

  /**
   * Each key's latest version. A closed one stands as a delete, so that time cannot run back past
   * it.
   */
  private String stored() {
    return """
        previous AS (
          SELECT t._FIRN_SEQ AS SEQ, IFF(t._FIRN_CURRENT, t._FIRN_OP, 'd') AS OP,
            COALESCE(t._FIRN_VALID_TO, t._FIRN_VALID_FROM) AS CHANGED_AT, %s, %s
          FROM %s t JOIN (SELECT DISTINCT %s FROM changes) k ON %s
          WHERE t._FIRN_CURRENT IS NOT NULL
          QUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY IFF(t._FIRN_CURRENT, 0, 1), t._FIRN_SEQ DESC) = 1)"""
        .formatted(
            changes.keys("k."),
            Sql.list(
                written,
                slot ->
                    "t.%s AS V%s, %s AS X%s"
                        .formatted(slot.sql(), slot.id(), slot.storedOverflow(), slot.id())),
            changes.table(),
            keys,
            changes.matchesTable("k"),
            changes.keys("k."));
  }

  private String timeline() {
    return """
        timeline AS (
          SELECT TRUE AS IN_TABLE, p.* FROM previous p
          UNION ALL
          SELECT FALSE, o.SEQ, o.OP, o.CHANGED_AT, %s, %s
          FROM outcomes o%s%s)"""
        .formatted(
            changes.keys("o."),
            Sql.list(written, this::typed),
            changes.partial() ? " LEFT JOIN previous p ON " + changes.matches("o", "p") : "",
            changes.mayHaveFills() ? " WHERE NOT o.ONLY_FILLS OR p.OP <> 'd'" : "");
  }

  private String typed(TargetColumn slot) {
    String cell = "o.C" + slot.id();
    return completed(slot, "V", SnowflakeTypes.value(slot.type(), cell))
        + ", "
        + completed(slot, "X", SnowflakeTypes.overflow(slot.type(), cell));
  }

  private String completed(TargetColumn slot, String prefix, String own) {
    if (!filled(slot)) {
      return own;
    }
    String value = "IFF(o.C%s IS NULL, p.%s%s, %s)".formatted(slot.id(), prefix, slot.id(), own);
    return slot.live() ? value : "IFF(o.SEQ >= %s, NULL, %s)".formatted(slot.until(), value);
  }

  /** Marks the snapshot rows that only repeat the version before them, and numbers the rest. */
  private String compared() {
    String upToHere = "OVER (" + changes.byKey() + " " + MergeSource.SO_FAR + ")";
    return """
        compared AS (
          SELECT *, COALESCE(OP = 'r' AND %s <> 'd'%s, FALSE) AS REPEATS FROM timeline),
        numbered AS (
          SELECT *, SUM(IFF(REPEATS, 0, 1)) %s AS N, MAX(IFF(REPEATS, NULL, CHANGED_AT)) %s AS VALID_FROM FROM compared)"""
        .formatted(
            before("OP"),
            written.stream().map(slot -> " AND " + same(slot)).collect(joining()),
            upToHere,
            upToHere);
  }

  private String same(TargetColumn slot) {
    String value = SnowflakeTypes.comparable(slot.type(), "V" + slot.id());
    String overflow = "X" + slot.id();
    return "(%s%sEQUAL_NULL(%s, %s) AND EQUAL_NULL(%s, %s))"
        .formatted(
            added(slot) ? before("SEQ") + " < " + slot.since() + " OR " : "",
            slot.live() ? "" : "SEQ >= " + slot.until() + " OR ",
            value,
            before(value),
            overflow,
            before(overflow));
  }

  /** One row for each version. Its repeats raise its seq, and fill the columns that it predates. */
  private String versions() {
    String version = "PARTITION BY " + keys + ", N";
    String whole =
        "OVER (%s ORDER BY SEQ ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
            .formatted(version);
    return """
        versions AS (
          SELECT IN_TABLE, SEQ, OP, CHANGED_AT, VALID_FROM, %s, MAX(SEQ) OVER (%s) AS LAST_SEQ, %s
          FROM numbered n QUALIFY NOT REPEATS)"""
        .formatted(
            keys,
            version,
            Sql.list(
                written,
                slot ->
                    added(slot)
                        ? "LAST_VALUE(n.V%1$s) %2$s AS V%1$s, LAST_VALUE(n.X%1$s) %2$s AS X%1$s"
                            .formatted(slot.id(), whole)
                        : "V%1$s, X%1$s".formatted(slot.id())));
  }

  private String before(String column) {
    return "LAG(" + column + ") OVER (" + changes.byKey() + ")";
  }

  private boolean filled(TargetColumn slot) {
    return changes.partial() && !changes.identifies(slot);
  }

  /** Whether the table may have versions from before the column existed. */
  private boolean added(TargetColumn slot) {
    return slot.live() && slot.since() > firstVersion;
  }
}
