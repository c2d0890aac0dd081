package dev.firn.warehouse;

import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.Sql;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where Snowflake keeps each table's watermark and layout. Each group of tables has one more row. A
 * row's revision lets only one of two rival transactions commit.
 *
 * @param schema Firn's own schema
 * @param source the one whose rows are read and written
 */
public record ApplyStateTable(String schema, String source) {

  public static final int FORMAT = 1;

  public static final String NAME = "APPLY_STATE";

  private static final String GROUP = "*";

  /**
   * One table's row, or one group's.
   *
   * @param revision as it was read; 0 for a row that was not there
   * @param moves whether it stands at its group's time, which then counts instead of its own
   * @param detail all that apply needs to go on, as JSON
   */
  public record Row(
      String key,
      long revision,
      @Nullable String table,
      @Nullable String target,
      @Nullable String state,
      @Nullable String note,
      boolean moves,
      @Nullable Instant sourceTime,
      String detail) {}

  public static String groupKey(@Nullable String group) {
    return GROUP + Objects.requireNonNullElse(group, "");
  }

  public static boolean isOfGroup(String key) {
    return key.startsWith(GROUP);
  }

  public List<String> create() {
    String table =
        """
        CREATE TABLE IF NOT EXISTS %s (
          SOURCE VARCHAR NOT NULL,
          TABLE_KEY VARCHAR NOT NULL,
          FORMAT NUMBER(38,0) NOT NULL,
          REVISION NUMBER(38,0) NOT NULL,
          SOURCE_TABLE VARCHAR,
          TARGET VARCHAR,
          STATE VARCHAR,
          NOTE VARCHAR,
          MOVES BOOLEAN,
          SOURCE_TIME TIMESTAMP_TZ(6),
          DETAIL VARCHAR
        ) %s COMMENT = 'Firn''s watermarks and layouts. Do not edit.'"""
            .formatted(sqlName(), SnowflakeTypes.UNCOLLATED);
    return List.of(
        DdlStatements.createSchemaIfNotExists(Sql.name(schema)),
        table,
        checkpoints().create(),
        new FreshnessView(this).create());
  }

  public CheckpointTable checkpoints() {
    return new CheckpointTable(schema, source);
  }

  public String select() {
    return "SELECT TABLE_KEY, FORMAT, REVISION, DETAIL FROM %s WHERE SOURCE = %s"
        .formatted(sqlName(), Sql.text(source));
  }

  public String select(Collection<String> keys) {
    return select() + " AND TABLE_KEY IN (" + Sql.list(keys, Sql::text) + ")";
  }

  /** A query for the details of every source's shards. */
  public String selectShards() {
    return "SELECT DETAIL FROM %s WHERE CAST(GET(GET(GET(GET(PARSE_JSON(DETAIL), 'standing'), 'layout'), 'shard'), 'origin') AS VARCHAR) IS NOT NULL"
        .formatted(sqlName());
  }

  public String selectRevision(String key) {
    return "SELECT COALESCE(MAX(REVISION), 0) FROM %s WHERE SOURCE = %s AND TABLE_KEY = %s"
        .formatted(sqlName(), Sql.text(source), Sql.text(key));
  }

  /** A query for the highest watermark of a source's tables. */
  public String selectLastWatermark() {
    return "SELECT MAX(CAST(GET(GET(PARSE_JSON(DETAIL), 'standing'), 'watermark') AS NUMBER)) FROM %s WHERE SOURCE = %s"
        .formatted(sqlName(), Sql.text(source));
  }

  /** A query for a table's WATERMARK, and its count of RECORDS there. */
  public String selectWatermark(String key) {
    return "SELECT CAST(GET(%1$s, 'watermark') AS NUMBER) AS WATERMARK, CAST(GET(%1$s, 'records') AS NUMBER) AS RECORDS FROM %2$s WHERE SOURCE = %3$s AND TABLE_KEY = %4$s"
        .formatted(
            "GET(PARSE_JSON(DETAIL), 'standing')", sqlName(), Sql.text(source), Sql.text(key));
  }

  /** Writes only the rows that are still at their revision. */
  public TransactionStep write(List<Row> rows) {
    Map<String, String> values = new LinkedHashMap<>();
    values.put("SOURCE", Sql.text(source));
    values.put("TABLE_KEY", "s.TABLE_KEY");
    values.put("FORMAT", Integer.toString(FORMAT));
    values.put("REVISION", "s.REVISION + 1");
    List.of("SOURCE_TABLE", "TARGET", "STATE", "NOTE", "MOVES", "DETAIL")
        .forEach(column -> values.put(column, "s." + column));
    values.put("SOURCE_TIME", "CAST(s.SOURCE_TIME AS " + SnowflakeTypes.INSTANT + ")");
    String sql =
        """
        MERGE INTO %s t USING (
          SELECT * FROM (VALUES %s)
            v (TABLE_KEY, REVISION, SOURCE_TABLE, TARGET, STATE, NOTE, MOVES, SOURCE_TIME, DETAIL)
        ) s ON t.SOURCE = %s AND t.TABLE_KEY = s.TABLE_KEY
        WHEN MATCHED AND t.REVISION = s.REVISION THEN UPDATE %s
        WHEN NOT MATCHED AND s.REVISION = 0 THEN INSERT (%s) VALUES (%s)"""
            .formatted(
                sqlName(),
                Sql.list(rows, ApplyStateTable::values),
                Sql.text(source),
                Sql.set(values),
                String.join(", ", values.keySet()),
                String.join(", ", values.values()));
    return new TransactionStep(sql, (long) rows.size());
  }

  private static String values(Row row) {
    String time =
        row.sourceTime == null ? null : row.sourceTime.truncatedTo(ChronoUnit.MICROS).toString();
    return "(%s, %s, %s, %s, %s, %s, %s, %s, %s)"
        .formatted(
            Sql.text(row.key),
            row.revision,
            Sql.text(row.table),
            Sql.text(row.target),
            Sql.text(row.state),
            Sql.text(row.note),
            row.moves ? "TRUE" : "FALSE",
            Sql.text(time),
            Sql.text(row.detail));
  }

  String sqlName() {
    return Sql.name(schema) + "." + NAME;
  }
}
