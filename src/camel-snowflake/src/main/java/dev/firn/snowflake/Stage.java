package dev.firn.snowflake;

import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An internal stage. Its calls block and need no warehouse. Folders end in a slash. */
final class Stage {
  /** The stage that every user has. */
  private static final String OF_USER = "~";

  private static final String OWN = "FIRN_FILES";

  private final SqlSessions sql;
  private final String name;
  private volatile boolean exists;

  private Stage(SqlSessions sql, String name, boolean exists) {
    this.sql = sql;
    this.name = name;
    this.exists = exists;
  }

  static void check(String given, boolean piped) {
    String name = bare(given);
    if (name.equals(OF_USER) && piped) {
      throw new InvalidOptionException(
          "stage", "Snowpipe cannot load from a user's stage. Name a stage, or leave this out.");
    }
    int parts = Identifiers.resolve(name).size();
    if (parts == 0 || parts > 3 || name.replaceAll("\"[^\"]*\"", "").matches(".*[/%].*")) {
      throw new InvalidOptionException(
          "stage",
          given + " does not name a stage. Write it as DATABASE.SCHEMA.STAGE, without a path.");
    }
  }

  private static String bare(String given) {
    return given.strip().replaceFirst("^@", "");
  }

  /** The given stage, whose name is completed from the table's, or else one beside the table. */
  static Stage of(SqlSessions sql, @Nullable String given, Target table) {
    if (given == null) {
      return new Stage(sql, table.shortSchemaSql() + "." + OWN, false);
    }
    List<String> scope = List.of(table.database(), table.schema());
    String name = bare(given);
    return new Stage(sql, name.equals(OF_USER) ? name : Target.parse(name, scope).shortSql(), true);
  }

  static Stage ofTable(SqlSessions sql, Target table) {
    return new Stage(sql, table.shortSchemaSql() + ".%" + Identifiers.sql(table.name()), true);
  }

  /** A place on the stage, as statements name it. */
  String at(String path) {
    String place = "@" + name + (path.isEmpty() ? "" : "/" + path);
    return name.contains("\"") ? Sql.text(place) : place;
  }

  void ensure() {
    if (!exists) {
      sql.run(
          "CREATE STAGE IF NOT EXISTS %s COMMENT = 'Rows on their way to tables, and how far each channel has come'"
              .formatted(name));
      exists = true;
    }
  }

  /** The names of the files, without their folder. */
  List<String> list(String folder) {
    return sql.run("LIST " + at(folder)).stream()
        .map(row -> row.getOrDefault("name", ""))
        .map(path -> path.substring(path.lastIndexOf('/') + 1))
        .toList();
  }

  void put(Path file, String folder) {
    List<Map<String, String>> result =
        sql.run(
            "PUT %s %s AUTO_COMPRESS = FALSE OVERWRITE = TRUE".formatted(url(file), at(folder)));
    if (result.size() != 1 || !"UPLOADED".equals(result.get(0).get("status"))) {
      throw IngestException.unavailable(
          "Snowflake's storage did not take a file for %s", at(folder));
    }
  }

  /** Puts a file whose name is all that it has to say. */
  void note(String folder, String fileName) {
    try (Scratch scratch = new Scratch()) {
      put(Files.writeString(scratch.file(fileName), "\n"), folder);
    } catch (IOException e) {
      throw Scratch.unusable(e);
    }
  }

  Path get(String folder, String fileName, Scratch into) {
    Path file = into.file(fileName);
    sql.run("GET %s %s".formatted(at(folder + fileName), url(into.file(""))));
    if (!Files.exists(file)) {
      throw IngestException.unavailable(
          "Snowflake's storage did not send %s", at(folder + fileName));
    }
    return file;
  }

  /** Removes every file whose path starts so. */
  void remove(String path) {
    sql.run("REMOVE " + at(path));
  }

  private static String url(Path local) {
    return Sql.text("file://" + local.toAbsolutePath().toString().replace('\\', '/'));
  }
}
