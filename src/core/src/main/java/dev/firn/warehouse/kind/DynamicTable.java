package dev.firn.warehouse.kind;

import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.LatestRowMerge;
import java.time.Duration;
import java.util.List;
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
  private static final long MIN_LAG_SECONDS = 60;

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
            lagClause(lag, warehouse),
            REFRESH_MODE,
            Sql.text(comment()),
            exists ? " COPY GRANTS" : "",
            query());
  }

  public String setLag(Duration lag, String warehouse) {
    return alter("SET " + lagClause(lag, warehouse));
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

  private static String lagClause(Duration lag, String warehouse) {
    return "TARGET_LAG = '%s seconds' WAREHOUSE = %s"
        .formatted(Math.max(MIN_LAG_SECONDS, lag.toSeconds()), Sql.name(warehouse));
  }

  @Override
  public String query() {
    return LatestRowMerge.select(sinceTruncation(), layout, after());
  }

  /** Records of a later schema wait for the query that can read them. */
  private String sinceTruncation() {
    String truncated = "COALESCE(f.TRUNCATED, 0)";
    String surviving = "l.SEQ > " + truncated;
    if (layout.key().wholeRow()) {
      // A snapshot's rows count from its start, and those of one under way would count twice.
      surviving =
          "IFF(l.OP = 'r', l.SEQ <= %s AND %s <= %s, %s)"
              .formatted(baseline == null ? 0 : baseline.endSeq(), truncated, after(), surviving);
    }
    // Grouped, since Snowflake computes a scalar aggregate anew from the whole log at each refresh.
    return """
        (SELECT l.* FROM (SELECT *, 't' AS TRUNCATION FROM %1$s WHERE SCHEMA_VERSION <= %2$s) l LEFT JOIN (
          SELECT OP, MAX(SEQ) AS TRUNCATED FROM %1$s WHERE OP = 't' AND SCHEMA_VERSION <= %2$s GROUP BY OP
        ) f ON f.OP = l.TRUNCATION WHERE %3$s)"""
        .formatted(log.sql(), layout.version(), surviving);
  }
}
