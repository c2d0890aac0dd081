package dev.firn.warehouse.kind;

import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.checkpoint.TableSnapshot;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.ChangeLogRange;
import dev.firn.warehouse.merge.KeyStatistics;
import dev.firn.warehouse.merge.LatestRowMerge;
import dev.firn.warehouse.merge.MergeSlice;
import dev.firn.warehouse.merge.MergeSource;
import dev.firn.warehouse.merge.MergeStatement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A replica that Snowflake computes from the change log. Its query is the source of the MERGE, over
 * all that has landed since the last snapshot began.
 *
 * @param baseline that snapshot, if there was one
 */
public record DynamicTable(
    TableId table,
    TableLayout layout,
    QualifiedName log,
    long epoch,
    @Nullable TableSnapshot baseline)
    implements DerivedTarget {

  /** Left to itself, Snowflake may silently choose to compute the whole table at each refresh. */
  public static final String REFRESH_MODE = "INCREMENTAL";

  /** Snowflake takes no shorter one. */
  private static final long LEAST_LAG_SECONDS = 60;

  /**
   * With the columns that the log's view would have.
   *
   * @param versions all schemas of the table's lineage, oldest first
   */
  public static TableLayout layoutOf(
      QualifiedName target, List<TableSchema> versions, TableRule rule) {
    RowKey key = RowKey.of(versions.get(versions.size() - 1), !rule.key().isEmpty());
    return ChangeLogView.layoutOf(target, versions, rule).with(key);
  }

  /** The {@code seq} after which the log must have every record. */
  private long after() {
    return baseline == null ? epoch : baseline.startSeq();
  }

  @Override
  public String commentPrefix() {
    return "Firn's replica of " + table.key() + ", epoch ";
  }

  /**
   * Makes or replaces it, and fills it.
   *
   * @param exists only then are grants copied, since that keeps the schema's future grants off it
   */
  public String create(Duration lag, String warehouse, boolean exists) {
    return "CREATE OR REPLACE DYNAMIC TABLE %s %s REFRESH_MODE = %s COMMENT = %s%s AS\n%s"
        .formatted(
            layout.target().sql(),
            pace(lag, warehouse),
            REFRESH_MODE,
            Sql.text(comment()),
            exists ? " COPY GRANTS" : "",
            query());
  }

  public String setPace(Duration lag, String warehouse) {
    return alter("SET " + pace(lag, warehouse));
  }

  public String refresh() {
    return alter("REFRESH");
  }

  public String resume() {
    return alter("RESUME");
  }

  private String alter(String action) {
    return "ALTER DYNAMIC TABLE " + layout.target().sql() + " " + action;
  }

  private static String pace(Duration lag, String warehouse) {
    return "TARGET_LAG = '%s seconds' WAREHOUSE = %s"
        .formatted(Math.max(LEAST_LAG_SECONDS, lag.toSeconds()), Sql.name(warehouse));
  }

  @Override
  public String query() {
    ChangeLogRange all = new ChangeLogRange(after(), Long.MAX_VALUE, 0, 0, 0, true, List.of());
    MergeSlice slice = new MergeSlice(all, all.after(), all.through(), false, true, true);
    MergeStatement merge =
        new LatestRowMerge(new MergeSource(sinceTruncation(), layout, slice, KeyStatistics.UNKNOWN))
            .merge();
    Map<String, String> columns = new LinkedHashMap<>();
    layout
        .slots()
        .forEach(
            slot ->
                columns.put(slot.sql(), "CAST(NULL AS " + SnowflakeTypes.of(slot.type()) + ")"));
    columns.putAll(merge.values());
    // The present time would make each refresh a full one.
    columns.remove(MetadataColumn.APPLIED_AT.sql());
    return "SELECT %s FROM (\n%s\n) s WHERE %s"
        .formatted(
            Sql.list(columns.entrySet(), column -> column.getValue() + " AS " + column.getKey()),
            merge.source(),
            merge.inserts());
  }

  /** Records of a later schema wait for the query that can read them. */
  private String sinceTruncation() {
    String truncated = "COALESCE(f.TRUNCATED, 0)";
    String standing = "l.SEQ > " + truncated;
    if (layout.key().wholeRow()) {
      // A snapshot's rows count from its start, and those of one under way would count twice.
      standing =
          "IFF(l.OP = 'r', l.SEQ <= %s AND %s <= %s, %s)"
              .formatted(baseline == null ? 0 : baseline.endSeq(), truncated, after(), standing);
    }
    // Grouped, since Snowflake computes a scalar aggregate anew from the whole log at each refresh.
    return """
        (SELECT l.* FROM (SELECT *, 't' AS TRUNCATION FROM %1$s WHERE SCHEMA_VERSION <= %2$s) l LEFT JOIN (
          SELECT OP, MAX(SEQ) AS TRUNCATED FROM %1$s WHERE OP = 't' AND SCHEMA_VERSION <= %2$s GROUP BY OP
        ) f ON f.OP = l.TRUNCATION WHERE %3$s)"""
        .formatted(log.sql(), layout.version(), standing);
  }
}
