package dev.firn.snowflake.files;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.rows.JsonRows;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * Loads a table's files with COPY INTO, which needs a warehouse and loads no file twice. A pipe
 * runs the same statement.
 *
 * <p>Matching by name would put NULL in place of a column's default, so a table that has any gets a
 * list of the columns that the file fills.
 */
final class CopyInto {
  /** By default, NULL_IF turns the text of a backslash and an N into NULL. */
  private static final String FORMAT =
      " FILE_FORMAT = (TYPE = JSON COMPRESSION = GZIP BINARY_FORMAT = BASE64 NULL_IF = ())";

  /** A statement, in the two parts between which the files are named. */
  record CopyStatement(String from, String options) {
    String forPipe() {
      return from + options;
    }

    String forFile(String path) {
      return from + " FILES = (" + Sql.text(path) + ")" + options;
    }
  }

  private final SnowflakeSessionPool sql;
  private final QualifiedName table;
  private final InternalStage stage;

  /** Those of earlier files are kept, as each new list of columns needs a new pipe. */
  private final Set<String> keysOfPlainColumns = ConcurrentHashMap.newKeySet();

  CopyInto(SnowflakeSessionPool sql, QualifiedName table, InternalStage stage) {
    this.sql = sql;
    this.table = table;
    this.stage = stage;
  }

  CopyStatement statement(Supplier<Path> file) {
    List<TableColumn> columns = sql.describe(table);
    List<String> names = new ArrayList<>();
    List<String> values = new ArrayList<>();
    if (columns.stream().anyMatch(TableColumn::hasDefault)) {
      SortedSet<String> keys = keysIn(file.get());
      keys.addAll(keysOfPlainColumns);
      for (TableColumn column : columns) {
        List<String> spellings = keys.stream().filter(column::takes).toList();
        if (!column.hasDefault()) {
          keysOfPlainColumns.addAll(spellings);
        }
        spellings.stream()
            .map(key -> "$1:" + Sql.name(key))
            .reduce((first, second) -> "IFNULL(" + first + ", " + second + ")")
            .ifPresent(
                value -> {
                  names.add(Sql.name(column.name()));
                  values.add(column.fromJson(value));
                });
      }
    }
    // As in streaming, a row that does not fit must not keep the others out.
    return names.isEmpty()
        ? new CopyStatement(
            "COPY INTO %s FROM %s".formatted(table.shortSql(), stage.at("")),
            FORMAT + " MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = CONTINUE")
        : new CopyStatement(
            "COPY INTO %s (%s) FROM (SELECT %s FROM %s)"
                .formatted(
                    table.shortSql(),
                    String.join(", ", names),
                    String.join(", ", values),
                    stage.at("")),
            FORMAT + " ON_ERROR = CONTINUE");
  }

  /** Nothing if the file was skipped: then another COPY has loaded it, or is doing so. */
  Optional<FileLoadResult> run(CopyStatement statement, String path) {
    try {
      return outcome(sql.run(statement.forFile(path)).stream(), "rows_loaded");
    } catch (IngestException e) {
      if (SnowflakeSessionPool.isRefusedValue(e)) {
        return Optional.of(new FileLoadResult(0));
      }
      throw e;
    }
  }

  /** What an earlier COPY made of the file. */
  Optional<FileLoadResult> history(StagedFile file) {
    String query =
        "SELECT FILE_NAME, STATUS, ROW_COUNT FROM TABLE(%s.INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => %s, START_TIME => DATEADD(HOUR, -%d, CURRENT_TIMESTAMP())))"
            .formatted(
                Identifiers.sql(table.database()),
                Sql.text(table.shortSql()),
                file.age().abs().plus(FileLoadResult.CLOCK_SLACK).toHours());
    return outcome(
        sql.run(query).stream()
            .filter(row -> row.getOrDefault("file_name", "").endsWith(file.name())),
        "row_count");
  }

  private static Optional<FileLoadResult> outcome(Stream<Map<String, String>> loads, String count) {
    return loads
        .filter(row -> FileLoadResult.hasEnded(row.getOrDefault("status", "")))
        .map(row -> new FileLoadResult(Long.parseLong(row.getOrDefault(count, "0"))))
        .max(Comparator.comparingLong(FileLoadResult::rows));
  }

  private static SortedSet<String> keysIn(Path file) {
    SortedSet<String> keys = new TreeSet<>();
    try (InputStream text = new GZIPInputStream(Files.newInputStream(file));
        JsonParser rows = JsonRows.JSON.createParser(text)) {
      for (JsonToken token = rows.nextToken(); token != null; token = rows.nextToken()) {
        if (token == JsonToken.FIELD_NAME) {
          keys.add(rows.currentName());
          rows.nextToken();
          rows.skipChildren();
        }
      }
    } catch (JsonProcessingException e) {
      // Snowflake stumbles over the same row, and the file is then kept as failed.
    } catch (IOException e) {
      throw TransferDirectory.unusable(e);
    }
    return keys;
  }
}
