package dev.firn.warehouse.merge;

import static dev.firn.warehouse.changelog.CascadeRows.DELETED;
import static dev.firn.warehouse.changelog.CascadeRows.REKEYED;
import static dev.firn.warehouse.changelog.CascadeRows.UPDATED;
import static dev.firn.warehouse.merge.CascadeSource.CHANGED_ROW;
import static dev.firn.warehouse.merge.CascadeSource.comparable;
import static java.util.stream.Collectors.joining;

import dev.firn.change.BulkChange;
import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Derives from all the cascades' records in a range, with one statement, a row of the change log
 * for each row that they change. Every mode's MERGE then takes those as ordinary changes.
 *
 * <p>A version of a row lasts until the next logged change to its key, and the first record in that
 * span whose values it has removes or changes it. What a record leaves is a version too, and what
 * it removes can be what another record looks for. So the statement builds on the rows that it
 * derived before, and corrects them: once it changes none, all are right.
 */
public final class CascadeExpansion {

  private final CascadeSource source;
  private final TableLayout layout;

  private final long provenAfter;
  private final boolean keyless;
  private final List<TargetColumn> carried;

  /**
   * @param provenAfter the {@code seq} after which the log is known to have every record
   */
  public CascadeExpansion(CascadeSource source, long provenAfter) {
    this.source = source;
    this.layout = source.layout();

    this.provenAfter = provenAfter;
    this.keyless = layout.key().wholeRow();
    this.carried = carriedIds(layout, source.rules()).stream().map(source::slot).toList();
  }

  /** The columns that derived rows have. A row that gets another key needs all of them. */
  private static Set<Integer> carriedIds(TableLayout layout, List<CascadeRule> rules) {
    Set<Integer> ids = new TreeSet<>(layout.key().ids());
    for (CascadeRule rule : rules) {
      ids.addAll(rule.columns());
      ids.addAll(rule.passed());
      if (op(layout, rule).equals(REKEYED)) {
        ids.addAll(
            layout.slots().stream().filter(TargetColumn::live).map(TargetColumn::id).toList());
      }
    }
    return ids;
  }

  /** Whether the table and its log show what the rows held at each record of these rules. */
  public static boolean isPossible(
      TableLayout layout, List<CascadeRule> rules, List<BulkRecord> bulkChanges) {
    Set<Integer> ids = carriedIds(layout, rules);
    return ids.stream().allMatch(id -> layout.slot(id).isPresent())
        && bulkChanges.stream()
            .map(BulkRecord::shape)
            .allMatch(
                shape ->
                    shape != null
                        && shape.kind() != BulkChange.Kind.REMOVE
                        && Collections.disjoint(shape.set(), ids));
  }

  private static String op(TableLayout layout, CascadeRule rule) {
    if (rule.set().isEmpty()) {
      return DELETED;
    }
    return Collections.disjoint(rule.set(), layout.key().ids()) ? UPDATED : REKEYED;
  }

  /** A query in brackets of the log's range, with derived rows as the changes that they mean. */
  static String asChanges(String range) {
    return """
        (SELECT SEQ, OP, CHANGED_AT, TX, ROW_KEY, PARTIAL, DATA FROM %1$s AND LENGTH(OP) = 1 %2$s
          UNION ALL SELECT SEQ, 'd', CHANGED_AT, TX, ROW_KEY, FALSE, BEFORE FROM %1$s AND OP IN ('%3$s', '%5$s')
          UNION ALL SELECT SEQ, IFF(OP = '%4$s', 'u', 'c'), CHANGED_AT, TX, ROW_KEY, OP = '%4$s', DATA FROM %1$s AND OP IN ('%4$s', '%5$s'))"""
        .formatted(range, CascadeSource.ONCE, DELETED, UPDATED, REKEYED);
  }

  /** Keeps other tables from relying on this one's cascades until it has been read again. */
  public static String markInDoubt(ChangeLog log, ChangeLogRange range) {
    return "INSERT INTO %s (SEQ, OP) SELECT SEQ, '%s' FROM %s AND OP = '%s' ORDER BY SEQ DESC LIMIT 1"
        .formatted(log.sqlName(), CascadeRows.IN_DOUBT, range.in(log), CascadeRows.RECORD);
  }

  /** The MERGE into the log. A derived row's {@code POSITION} is a digest of its contents. */
  public String sql() {
    String derived = "(%s OR OP = '%s')".formatted(CHANGED_ROW, CascadeRows.COMPLETE);
    String columns = "SEQ, OP, CHANGED_AT, TX, POSITION, SCHEMA_VERSION, ROW_KEY, DATA, BEFORE";
    return """
        MERGE INTO %1$s l USING (
        WITH %2$s
        SELECT * FROM (
          SELECT 1 AS IS_NEW, e.* FROM effects e
          UNION ALL SELECT 0, %3$s FROM %4$s AND %5$s)
        QUALIFY MIN(IS_NEW) OVER (PARTITION BY POSITION) = MAX(IS_NEW) OVER (PARTITION BY POSITION)
          AND ROW_NUMBER() OVER (PARTITION BY POSITION ORDER BY SEQ) = 1
        ) s ON l.SEQ > %6$s AND l.SEQ = s.SEQ AND l.OP = s.OP AND l.POSITION = s.POSITION
        WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED THEN INSERT (%3$s) VALUES (s.%7$s)"""
        .formatted(
            source.log(),
            source.queries() + ",\n" + pass(source.range()),
            columns,
            source.range(),
            derived,
            source.after(),
            columns.replace(", ", ", s."));
  }

  /**
   * The named queries that follow the source's, up to {@code effects}.
   *
   * @param derived what follows FROM to read the rows that the pass before has derived
   */
  String pass(String derived) {
    return String.join(",\n", versions(derived), spans(), matches(), effects());
  }

  /** Of the table's rows, only those that some record may look for. */
  private String versions(String derived) {
    String logged = Sql.list(carried, slot -> slot.cell("DATA"));
    return """
        versions AS (
          SELECT t._FIRN_SEQ AS BORN, FALSE AS LOGGED, TRUE AS LIVE, %s AS ROW_KEY, %s AS TWIN, %s
          FROM %s t WHERE %s AND (%s)
          UNION ALL SELECT * FROM (
            SELECT SEQ, TRUE AS LOGGED, OP <> 'd' AS LIVE, ROW_KEY, 0 AS TWIN, %s FROM %s AND OP IN ('c', 'u', 'd', 'r') %s)
          UNION ALL SELECT SEQ, FALSE, TRUE, NULL, 0, %s FROM %s AND OP IN ('%s', '%s'))"""
        .formatted(
            keyless ? "t._FIRN_KEY" : "CAST(NULL AS VARCHAR)",
            keyless ? "t._FIRN_COPY" : "0",
            Sql.list(carried, slot -> storedCell(slot) + " AS C" + slot.id()),
            source.table(),
            layout.liveRow("t."),
            source.ruleNumbers().stream().map(this::mayBeWanted).collect(joining(" OR ")),
            Sql.list(carried, slot -> slot.cell("DATA") + " AS C" + slot.id()),
            source.range(),
            CascadeSource.ONCE,
            logged,
            derived,
            UPDATED,
            REKEYED);
  }

  private String mayBeWanted(int rule) {
    return source.rules().get(rule).columns().stream()
        .map(
            id ->
                "%s IN (SELECT M%s FROM wanted%s)".formatted(comparable(source.slot(id)), id, rule))
        .collect(joining(" AND ", "(", ")"));
  }

  private static String storedCell(TargetColumn slot) {
    return "IFF(%1$s IS NULL, TO_VARIANT(%2$s), TO_VARIANT(ARRAY_CONSTRUCT_COMPACT(%1$s, %2$s)))"
        .formatted(slot.storedOverflow(), SnowflakeTypes.text(slot.type(), "t." + slot.sql()));
  }

  /** Without a key no delete ends a certain version, so deletes are counted against them later. */
  private String spans() {
    String identity =
        keyless
            ? "ROW_KEY AS K0"
            : Sql.list(
                layout.key().ids(), id -> comparable(source.slot(id), "C" + id) + " AS K" + id);
    String ended =
        "MIN(IFF(LOGGED, BORN, NULL)) OVER (PARTITION BY %s ORDER BY BORN DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
            .formatted(keys());
    return "spans AS (SELECT *, %s FROM (SELECT *, %s FROM versions)%s)"
        .formatted(
            (keyless ? "CAST(NULL AS " + SnowflakeTypes.INTEGER + ")" : ended) + " AS ENDED",
            identity,
            keyless ? "" : " QUALIFY LIVE");
  }

  private String keys() {
    return keyless ? "K0" : Sql.list(layout.key().ids(), id -> "K" + id);
  }

  /** Within one cascade a delete goes first, and by its shortest way. */
  private String matches() {
    return """
        matched AS (
          SELECT * FROM (%s)
          QUALIFY ROW_NUMBER() OVER (PARTITION BY %s, BORN, TWIN ORDER BY CASCADE_ID, IFF(OP = '%s', DEPTH, NULL) NULLS LAST, SEQ, DEPTH) = 1)"""
        .formatted(
            source.ruleNumbers().stream().map(this::matches).collect(joining("\n  UNION ALL ")),
            keys(),
            DELETED);
  }

  private String matches(int number) {
    CascadeRule rule = source.rules().get(number);
    return "SELECT v.*, w.SEQ, w.CASCADE_ID, w.DEPTH, '%s' AS OP FROM spans v JOIN wanted%s w ON %s WHERE v.BORN >= w.SINCE AND v.BORN < w.SEQ AND (v.ENDED IS NULL OR w.SEQ < v.ENDED)"
        .formatted(
            op(layout, rule),
            number,
            rule.columns().stream()
                .map(id -> comparable(source.slot(id), "v.C" + id) + " = w.M" + id)
                .collect(joining(" AND ")));
  }

  private String effects() {
    String copies =
        """
        (SELECT * FROM matched QUALIFY ROW_NUMBER() OVER (PARTITION BY K0, SEQ ORDER BY IFF(LIVE, 0, 1), BORN, TWIN)
            <= SUM(IFF(LIVE, 1, -1)) OVER (PARTITION BY K0, SEQ))""";
    String numbers =
        "'%s', r.CASCADE_ID, '%s', r.EFFECT".formatted(CascadeRows.CASCADE, CascadeRows.EFFECT);
    return """
        effects AS (
          SELECT m.SEQ, m.OP, r.CHANGED_AT, r.TX,
            MD5(TO_JSON(ARRAY_CONSTRUCT(m.SEQ, m.DEPTH, m.BORN, m.TWIN, %s))) AS POSITION, r.SCHEMA_VERSION, %s AS ROW_KEY,
            TO_VARIANT(IFF(m.OP = '%s', NULL, OBJECT_CONSTRUCT_KEEP_NULL(%s))) AS DATA,
            TO_VARIANT(OBJECT_CONSTRUCT_KEEP_NULL(%s, %s, '%s', m.DEPTH)) AS BEFORE
          FROM %s m JOIN records r ON r.SEQ = m.SEQ
          UNION ALL SELECT SEQ, '%s', CHANGED_AT, TX, CAST(SEQ AS VARCHAR), SCHEMA_VERSION, NULL, NULL, TO_VARIANT(OBJECT_CONSTRUCT(%s))
          FROM records r WHERE EFFECT > 0 AND SEQ > %s AND SINCE > (SELECT COALESCE(MAX(SEQ), -1) FROM %s WHERE OP = '%s'))"""
        .formatted(
            Sql.list(carried, slot -> "m.C" + slot.id()),
            keyless ? "m.K0" : "CAST(NULL AS VARCHAR)",
            DELETED,
            Sql.list(
                carried,
                slot ->
                    "'%1$s', IFF(%2$s IS NULL, m.C%3$s, %2$s)"
                        .formatted(ChangeLog.cellName(slot.id()), slot.cell("r.DATA"), slot.id())),
            Sql.list(
                carried, slot -> "'%s', m.C%s".formatted(ChangeLog.cellName(slot.id()), slot.id())),
            numbers,
            CascadeRows.DEPTH,
            keyless ? copies : "matched",
            CascadeRows.COMPLETE,
            numbers,
            provenAfter,
            source.log(),
            CascadeRows.IN_DOUBT);
  }
}
