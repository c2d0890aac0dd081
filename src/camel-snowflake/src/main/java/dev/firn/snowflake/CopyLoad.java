package dev.firn.snowflake;

import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Loads a table's files with COPY INTO, which needs a warehouse and loads no file twice. */
final class CopyLoad {
  private static final Set<String> ENDED = Set.of("LOADED", "PARTIALLY_LOADED", "LOAD_FAILED");

  private final SqlSessions sql;
  private final TableName table;

  CopyLoad(SqlSessions sql, TableName table) {
    this.sql = sql;
    this.table = table;
  }

  /** Nothing if the file was skipped: then another COPY has loaded it, or is doing so. */
  Optional<Loaded> run(CopyText.Source source, String path) {
    try {
      return outcome(sql.run(source.forFile(path)).stream(), "rows_loaded");
    } catch (IngestException e) {
      if (SqlSessions.isOfData(e)) {
        return Optional.of(new Loaded(0));
      }
      throw e;
    }
  }

  /** What an earlier COPY made of the file. */
  Optional<Loaded> history(StagedFile file) {
    return outcome(
        sql
            .run(
                "SELECT FILE_NAME, STATUS, ROW_COUNT FROM TABLE(%s.INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => %s, START_TIME => DATEADD(HOUR, -%d, CURRENT_TIMESTAMP())))"
                    .formatted(
                        Identifiers.sql(table.database()),
                        SqlSessions.literal(table.sql()),
                        file.age().abs().plus(Loaded.CLOCK_SLACK).toHours()))
            .stream()
            .filter(row -> row.getOrDefault("file_name", "").endsWith(file.name())),
        "row_count");
  }

  private static Optional<Loaded> outcome(Stream<Map<String, String>> loads, String count) {
    return loads
        .filter(
            row ->
                ENDED.contains(
                    row.getOrDefault("status", "").toUpperCase(Locale.ROOT).replace(' ', '_')))
        .map(row -> new Loaded(Long.parseLong(row.getOrDefault(count, "0"))))
        .max(Comparator.comparingLong(Loaded::rows));
  }
}
