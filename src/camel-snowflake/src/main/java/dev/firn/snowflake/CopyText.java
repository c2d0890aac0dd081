package dev.firn.snowflake;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;

/**
 * Words the COPY statement of a table. Matching by name would put NULL in place of a column's
 * default, so a table that has any gets a list of the columns that the file fills.
 */
final class CopyText {
  /** By default, NULL_IF turns the text of a backslash and an N into NULL. */
  private static final String FORMAT =
      " FILE_FORMAT = (TYPE = JSON COMPRESSION = GZIP BINARY_FORMAT = BASE64 NULL_IF = ())";

  /** A statement, in the two parts between which the files are named. */
  record Source(String from, String options) {
    String forPipe() {
      return from + options;
    }

    String forFile(String path) {
      return from + " FILES = (" + SqlSessions.literal(path) + ")" + options;
    }
  }

  private final SqlSessions sql;
  private final TableName table;
  private final Stage stage;

  /** Those of earlier files are kept, as each new list of columns needs a new pipe. */
  private final Set<String> keysOfPlainColumns = ConcurrentHashMap.newKeySet();

  CopyText(SqlSessions sql, TableName table, Stage stage) {
    this.sql = sql;
    this.table = table;
    this.stage = stage;
  }

  Source source(Supplier<Path> file) {
    List<TableColumn> columns = TableColumn.describe(sql, table);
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
            .map(key -> "$1:" + Identifiers.quote(key))
            .reduce((first, second) -> "IFNULL(" + first + ", " + second + ")")
            .ifPresent(
                value -> {
                  names.add(Identifiers.quote(column.name()));
                  values.add(column.fromJson(value));
                });
      }
    }
    // As in streaming, a row that does not fit must not keep the others out.
    return names.isEmpty()
        ? new Source(
            "COPY INTO %s FROM %s".formatted(table.sql(), stage.at("")),
            FORMAT + " MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = CONTINUE")
        : new Source(
            "COPY INTO %s (%s) FROM (SELECT %s FROM %s)"
                .formatted(
                    table.sql(), String.join(", ", names), String.join(", ", values), stage.at("")),
            FORMAT + " ON_ERROR = CONTINUE");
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
      throw Scratch.unusable(e);
    }
    return keys;
  }
}
