package dev.firn.warehouse;

import dev.firn.snowflake.sql.Sql;

/**
 * The view FRESHNESS: what rounds have stored about each table, moved on by what has been streamed
 * since.
 */
public record FreshnessView(ApplyStateTable state) {
  public static final String NAME = "FRESHNESS";

  private static final String MARK = "The source time at which each table stands, format ";

  /** Whether a view with this comment is Firn's own of release 0.1.0. */
  public static boolean isOutdated(String comment) {
    return comment.equals(MARK + 1);
  }

  String create() {
    return "CREATE VIEW IF NOT EXISTS %s %s".formatted(sqlName(), definition());
  }

  public String replace() {
    return "CREATE OR REPLACE VIEW %s COPY GRANTS %s".formatted(sqlName(), definition());
  }

  private String definition() {
    return """
        COMMENT = %1$s AS
        WITH newest AS (
          SELECT SOURCE, MAX(POSTED_AT) AS HEARTBEAT_AT, MAX(SOURCE_TIME) AS LANDED_TIME FROM %3$s GROUP BY SOURCE),
        heartbeats AS (
          SELECT SOURCE, TABLE_TIMES FROM %3$s WHERE TABLE_TIMES IS NOT NULL
          QUALIFY ROW_NUMBER() OVER (PARTITION BY SOURCE ORDER BY POSTED_AT DESC) = 1),
        reported AS (
          SELECT t.SOURCE, t.SOURCE_TABLE, t.TARGET, t.STATE, t.NOTE,
            IFF(t.MOVES, GREATEST(g.SOURCE_TIME, COALESCE(CAST(CAST(GET(GET(h.TABLE_TIMES, t.TABLE_KEY), 'applied') AS VARCHAR) AS %5$s), g.SOURCE_TIME)), t.SOURCE_TIME) AS SOURCE_TIME,
            CAST(GET(GET(h.TABLE_TIMES, t.TABLE_KEY), 'view') AS BOOLEAN) AS SHOWS_LANDED
          FROM %2$s t JOIN %2$s g ON g.SOURCE = t.SOURCE
            AND g.TABLE_KEY = %4$s || COALESCE(CAST(GET(PARSE_JSON(t.DETAIL), 'group') AS VARCHAR), '')
          LEFT JOIN heartbeats h ON h.SOURCE = t.SOURCE
          WHERE t.SOURCE_TABLE IS NOT NULL)
        SELECT r.SOURCE, r.SOURCE_TABLE, r.TARGET, r.STATE, r.SOURCE_TIME, r.NOTE,
          CASE WHEN r.SHOWS_LANDED THEN GREATEST(r.SOURCE_TIME, COALESCE(n.LANDED_TIME, r.SOURCE_TIME))
            WHEN NOT r.SHOWS_LANDED THEN r.SOURCE_TIME END AS LIVE_TIME,
          n.HEARTBEAT_AT
        FROM reported r LEFT JOIN newest n ON n.SOURCE = r.SOURCE"""
        .formatted(
            Sql.text(MARK + 2),
            state.sqlName(),
            state.checkpoints().sqlName(),
            Sql.text(ApplyStateTable.groupKey(null)),
            SnowflakeTypes.INSTANT);
  }

  private String sqlName() {
    return Sql.name(state.schema()) + "." + NAME;
  }
}
