package dev.firn.warehouse.merge;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The parts of a MERGE of the source {@code s} into the table {@code t}.
 *
 * @param matched the WHEN MATCHED clauses
 * @param inserts which rows of the source are inserted where nothing matches
 * @param values what an insert puts in each column
 */
record MergeStatement(
    QualifiedName target,
    String source,
    String on,
    List<String> matched,
    String inserts,
    Map<String, String> values) {

  static final String NOW = "CAST(CURRENT_TIMESTAMP() AS " + SnowflakeTypes.INSTANT + ")";

  String sql() {
    return """
        MERGE INTO %s t USING (
        %s
        ) s ON %s
        %s
        WHEN NOT MATCHED AND %s THEN INSERT (%s) VALUES (%s)"""
        .formatted(
            target.sql(),
            source,
            on,
            String.join("\n", matched),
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
    return Sql.set(changeMetadata(Long.toString(seq), op, changedAt)) + ", _FIRN_DELETED = TRUE";
  }
}
