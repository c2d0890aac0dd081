package dev.firn.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.standin.Meter;
import dev.firn.standin.RestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * A database of the warehouse as text: the definitions that Firn sent, the tables' rows, the
 * channels' offset tokens, and the names of the staged files.
 */
record DatabaseFiles(Path folder) {

  private static final String END = ";\n\n";

  private record Column(String name, String type) {
    String asText() {
      String model =
          switch (type.replaceFirst("\\(.*", "")) {
            case "VARIANT", "OBJECT", "ARRAY" -> "TO_JSON(%s)";
            case "TIME" -> "TO_CHAR(%s, 'HH24:MI:SS.FF6')";
            case "TIMESTAMP_NTZ" -> "TO_CHAR(%s, 'YYYY-MM-DD HH24:MI:SS.FF6')";
            case "TIMESTAMP_TZ", "TIMESTAMP_LTZ" ->
                "TO_CHAR(%s, 'YYYY-MM-DD HH24:MI:SS.FF6 TZH:TZM')";
            default -> "CAST(%s AS VARCHAR)";
          };
      return model.formatted(name);
    }

    String fromText() {
      String text = type.startsWith("VARCHAR") ? name : name + "::VARCHAR";
      return (type.matches("VARIANT|OBJECT|ARRAY") ? "PARSE_JSON(" + text + ")" : text)
          + "::"
          + type;
    }
  }

  /** Adds the statements that define objects, of all that one database's sessions have sent. */
  static void addDefinitions(List<Meter.Statement> sent, List<String> definitions) {
    for (Meter.Statement statement : sent) {
      String sql = statement.text().strip();
      if (sql.matches("(?s)ALTER TASK \\S+ MODIFY .*")) {
        String start = sql.substring(0, sql.indexOf(" MODIFY ") + " MODIFY A".length());
        definitions.removeIf(earlier -> earlier.startsWith(start));
        definitions.add(sql);
      } else if (sql.matches("(?s)(CREATE|DROP|COMMENT|ALTER TABLE) .*")
          && !definitions.contains(sql)) {
        definitions.add(sql);
      }
    }
  }

  void write(Connection session, List<String> definitions) throws IOException, SQLException {
    List<String> inserts = new ArrayList<>();
    List<String> channels = new ArrayList<>();
    for (List<String> table :
        query(session, "SHOW TABLES IN DATABASE", "schema_name", "name", "is_dynamic")) {
      if (table.get(2).equals("N")) {
        String name = "\"%s\".\"%s\"".formatted(table.get(0), table.get(1));
        inserts.addAll(insert(session, name));
        query(session, "SHOW CHANNELS IN TABLE " + name, "table_name", "name", "offset_token")
            .stream()
            .filter(channel -> channel.get(2) != null)
            .forEach(channel -> channels.add(table.get(0) + " " + String.join(" ", channel)));
      }
    }
    List<String> staged = new ArrayList<>();
    for (List<String> stage : query(session, "SHOW STAGES IN DATABASE", "schema_name", "name")) {
      String name = "@" + String.join(".", stage);
      query(session, "LIST " + name, "name")
          .forEach(file -> staged.add(file.get(0).replaceFirst("[^/]*", name)));
    }
    assertThat(staged)
        .as("files whose name is all that they say")
        .noneMatch(file -> file.endsWith(".gz"));
    Files.createDirectories(folder);
    write("objects.sql", definitions, END);
    write("rows.sql", inserts, END);
    write("channels.txt", channels, "\n");
    write("staged.txt", staged, "\n");
  }

  /** None for an empty table. */
  private static List<String> insert(Connection session, String table) throws SQLException {
    List<Column> columns =
        query(session, "DESCRIBE TABLE " + table, "name", "type").stream()
            .map(column -> new Column('"' + column.get(0) + '"', column.get(1)))
            .toList();
    String[] labels =
        columns.stream().map(column -> column.name.replace("\"", "")).toArray(String[]::new);
    String texts =
        columns.stream().map(each -> each.asText() + " AS " + each.name).collect(joining(", "));
    String rows =
        query(session, "SELECT " + texts + " FROM " + table, labels).stream()
            .map(row -> row.stream().map(DatabaseFiles::literal).collect(joining(", ", "  (", ")")))
            .sorted()
            .collect(joining(",\n"));
    return rows.isEmpty()
        ? List.of()
        : List.of(
            "INSERT INTO %s\nSELECT %s\nFROM (VALUES\n%s\n) v (%s)"
                .formatted(
                    table,
                    columns.stream().map(Column::fromText).collect(joining(", ")),
                    rows,
                    columns.stream().map(Column::name).collect(joining(", "))));
  }

  private static String literal(String text) {
    return text == null
        ? "NULL"
        : "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'";
  }

  /** Makes the database, under the folder's name. */
  void restore(
      Connection session, Map<String, String> account, UnaryOperator<String> edit, Path scratch)
      throws Exception {
    String database = folder.getFileName().toString();
    try (Statement statement = session.createStatement()) {
      statement.execute("CREATE DATABASE " + database);
      statement.execute("USE DATABASE " + database);
      for (String file : List.of("objects.sql", "rows.sql")) {
        for (String sql : read(file, END)) {
          statement.execute(sql);
        }
      }
      for (String staged : read("staged.txt", "\n")) {
        int slash = staged.lastIndexOf('/') + 1;
        Path file = Files.writeString(scratch.resolve(staged.substring(slash)), "\n");
        statement.execute(
            "PUT 'file://%s' %s AUTO_COMPRESS = FALSE".formatted(file, staged.substring(0, slash)));
      }
    }
    RestClient rest = new RestClient(account);
    for (String channel : read("channels.txt", "\n")) {
      String[] parts = edit.apply(channel).split(" ", 4);
      rest.placeChannel(database, parts[0], parts[1], parts[2], parts[3]);
    }
  }

  private void write(String file, List<String> items, String end) throws IOException {
    if (!items.isEmpty()) {
      Files.writeString(folder.resolve(file), String.join(end, items) + end);
    }
  }

  private List<String> read(String file, String end) throws IOException {
    return Files.exists(folder.resolve(file))
        ? Arrays.stream(Files.readString(folder.resolve(file)).split(end, -1))
            .filter(item -> !item.isBlank())
            .toList()
        : List.of();
  }

  private static List<List<String>> query(Connection session, String sql, String... labels)
      throws SQLException {
    try (Statement statement = session.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<List<String>> rows = new ArrayList<>();
      while (result.next()) {
        List<String> row = new ArrayList<>();
        for (String label : labels) {
          row.add(result.getString(label));
        }
        rows.add(row);
      }
      return rows;
    }
  }
}
