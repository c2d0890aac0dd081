package dev.firn.cli.sql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.cli.text.TextTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways to print a statement's result. */
public enum ResultFormat {
  TABLE,
  CSV,
  JSON;

  /** A table is aligned in pages, so that any result can be printed. */
  private static final int PAGE = 5_000;

  public void run(Connection connection, String sql, PrintWriter out)
      throws SQLException, IOException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      QueryResult result =
          statement.execute(sql)
              ? QueryResult.of(statement.getResultSet())
              : QueryResult.ofCount(statement.getLargeUpdateCount());
      switch (this) {
        case TABLE -> table(result, out);
        case CSV -> csv(result, out);
        case JSON -> json(result, out);
      }
    }
  }

  private static void table(QueryResult result, PrintWriter out) throws SQLException {
    List<List<String>> page = new ArrayList<>(List.of(result.names()));
    for (var row = result.rows().next(); row != null; row = result.rows().next()) {
      if (page.size() == PAGE) {
        TextTable.print(out, page);
        page.clear();
      }
      page.add(row.stream().map(value -> requireNonNullElse(value.text(), "NULL")).toList());
    }
    TextTable.print(out, page);
  }

  private static void csv(QueryResult result, PrintWriter out) throws SQLException {
    out.println(result.names().stream().map(ResultFormat::field).collect(joining(",")));
    for (var row = result.rows().next(); row != null; row = result.rows().next()) {
      out.println(row.stream().map(value -> field(value.text())).collect(joining(",")));
    }
  }

  /** NULL is nothing, and empty text is two quotes. */
  private static String field(@Nullable String text) {
    if (text == null) {
      return "";
    }
    return text.isEmpty() || text.chars().anyMatch(c -> ",\"\r\n".indexOf(c) >= 0)
        ? '"' + text.replace("\"", "\"\"") + '"'
        : text;
  }

  private static void json(QueryResult result, PrintWriter out) throws SQLException, IOException {
    try (JsonGenerator json =
        RecordFormat.JSON
            .createGenerator(out)
            .disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
            .disable(JsonGenerator.Feature.AUTO_CLOSE_JSON_CONTENT)) {
      json.writeStartArray();
      for (var row = result.rows().next(); row != null; row = result.rows().next()) {
        json.writeStartObject();
        for (int i = 0; i < row.size(); i++) {
          json.writeFieldName(result.names().get(i));
          QueryResult.Value value = row.get(i);
          if (value.isJson()) {
            json.writeRawValue(value.text());
          } else {
            json.writeString(value.text());
          }
        }
        json.writeEndObject();
      }
      json.writeEndArray();
    }
    out.println();
  }
}
