package dev.firn.warehouse.merge;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a MERGE of the source {@code s} into the table {@code t}.
 *
 * @param deletes which rows of the source delete the row that they match, if any
 * @param updates what the others set in the row that they match
 * @param inserts which rows of the source are inserted where nothing matches
 * @param values what an insert puts in each column
 */
record MergeStatement(
    QualifiedName target,
    String source,
    String on,
    @Nullable String deletes,
    Map<String, String> updates,
    String inserts,
    Map<String, String> values) {

  static final String NOW = "CAST(CURRENT_TIMESTAMP() AS " + SnowflakeTypes.INSTANT + ")";

  String sql() {
    return """
        MERGE INTO %s t USING (
        %s
        ) s ON %s
        %sWHEN MATCHED THEN UPDATE %s
        WHEN NOT MATCHED AND %s THEN INSERT (%s) VALUES (%s)"""
        .formatted(
            target.sql(),
            source,
            on,
            deletes == null ? "" : "WHEN MATCHED AND " + deletes + " THEN DELETE\n",
            Sql.set(updates),
            inserts,
            String.join(", ", values.keySet()),
            String.join(", ", values.values()));
  }

  /** The same for a table in which nothing can match. */
  String asInsert() {
    return """
        INSERT INTO %s (%s)
        SELECT %s FROM (
        %s
        ) s WHERE %s"""
        .formatted(
            target.sql(),
            String.join(", ", values.keySet()),
            String.join(", ", values.values()),
            source,
            inserts);
  }

  /** The values that say which change a row last had. */
  static Map<String, String> changeMetadata(String seq, String op, String changedAt) {
    Map<String, String> values = new LinkedHashMap<>();
    values.put(MetadataColumn.SEQ.sql(), seq);
    values.put(MetadataColumn.OP.sql(), op);
    values.put(MetadataColumn.CHANGED_AT.sql(), changedAt);
    values.put(MetadataColumn.APPLIED_AT.sql(), NOW);
    return values;
  }

  /** The SET clause that marks a row of a soft-delete table as deleted by a change. */
  static String markDeleted(long seq, String op, String changedAt) {
    return Sql.set(deleted(Long.toString(seq), op, changedAt));
  }

  static Map<String, String> deleted(String seq, String op, String changedAt) {
    Map<String, String> values = changeMetadata(seq, op, changedAt);
    values.put(MetadataColumn.DELETED.sql(), "TRUE");
    return values;
  }

  /** The values that close a version of a history. */
  static Map<String, String> closed(String validFrom, String time) {
    Map<String, String> values = new LinkedHashMap<>();
    values.put(MetadataColumn.VALID_TO.sql(), "GREATEST(%s, %s)".formatted(validFrom, time));
    values.put(MetadataColumn.CURRENT.sql(), "FALSE");
    values.put(MetadataColumn.APPLIED_AT.sql(), NOW);
    return values;
  }
}
