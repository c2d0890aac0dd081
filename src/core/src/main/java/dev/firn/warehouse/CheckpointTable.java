package dev.firn.warehouse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.sql.Sql;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The checkpoints that have wholly landed, and Firn's heartbeats. They are streamed, so that live
 * views and FRESHNESS move on without a warehouse.
 *
 * @param schema Firn's own schema
 * @param source the one whose rows are read and written
 */
public record CheckpointTable(String schema, String source) {
  /**
   * What a heartbeat says about one table.
   *
   * @param applied null unless it is as fresh as its group
   * @param view null unless it has a live view; then whether that shows landed changes
   */
  public record TableTimes(@Nullable Instant applied, @Nullable Boolean view) {}

  /**
   * One row. The maps are by the tables' keys.
   *
   * @param records capture's count, for each table whose view is to show changes up to {@code seq}
   * @param tables null unless it is a heartbeat
   */
  public record Row(
      Instant postedAt,
      long seq,
      @Nullable Instant sourceTime,
      Map<String, Long> records,
      @Nullable Map<String, TableTimes> tables) {}

  public String sqlName() {
    return Sql.name(schema) + ".CHECKPOINTS";
  }

  String create() {
    return """
        CREATE TABLE IF NOT EXISTS %s (
          SOURCE VARCHAR NOT NULL,
          POSTED_AT TIMESTAMP_TZ(6) NOT NULL,
          SEQ NUMBER(38,0) NOT NULL,
          SOURCE_TIME TIMESTAMP_TZ(6),
          RECORDS VARIANT,
          TABLE_TIMES VARIANT
        ) %s COMMENT = 'Firn''s landed checkpoints and heartbeats, format 1. Do not edit.'"""
        .formatted(sqlName(), SnowflakeTypes.UNCOLLATED);
  }

  /** What follows FROM to read the source's rows. */
  public String rows() {
    return "%s WHERE SOURCE = %s".formatted(sqlName(), Sql.text(source));
  }

  public String purge(Instant before) {
    return "DELETE FROM %s AND POSTED_AT < %s".formatted(rows(), SnowflakeTypes.literal(before));
  }

  /** A streamed null would be a JSON null, so what is unknown is left out. */
  public byte[] json(Row row) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("SOURCE", source).put("SEQ", row.seq);
    put(json, "POSTED_AT", row.postedAt);
    put(json, "SOURCE_TIME", row.sourceTime);
    row.records.forEach(json.putObject("RECORDS")::put);
    if (row.tables != null) {
      ObjectNode tables = json.putObject("TABLE_TIMES");
      row.tables.forEach(
          (key, times) -> {
            ObjectNode table = tables.putObject(key);
            put(table, "applied", times.applied);
            if (times.view != null) {
              table.put("view", times.view);
            }
          });
    }
    return json.toString().getBytes(StandardCharsets.UTF_8);
  }

  private static void put(ObjectNode json, String field, @Nullable Instant time) {
    if (time != null) {
      json.put(field, time.truncatedTo(ChronoUnit.MICROS).toString());
    }
  }
}
