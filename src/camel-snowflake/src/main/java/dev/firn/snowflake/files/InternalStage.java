package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.InvalidOptions;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An internal stage. Its calls block and need no warehouse. Folders end in a slash. */
public final class InternalStage {
  private final SnowflakeSessionPool sql;
  private final StageName name;
  private volatile boolean exists;

  public InternalStage(SnowflakeSessionPool sql, StageName name) {
    this.sql = sql;
    this.name = name;
    this.exists = !name.own();
  }

  public static void check(String given, boolean piped) {
    String name = StageName.bare(given);
    if (name.equals(StageName.OF_USER) && piped) {
      throw InvalidOptions.of(
          "stage", "Snowpipe cannot load from a user's stage. Name a stage, or leave this out.");
    }
    int parts = Identifiers.resolve(name).size();
    if (parts == 0 || parts > 3 || name.replaceAll("\"[^\"]*\"", "").matches(".*[/%].*")) {
      throw InvalidOptions.of(
          "stage",
          given + " does not name a stage. Write it as DATABASE.SCHEMA.STAGE, without a path.");
    }
  }

  static InternalStage of(SnowflakeSessionPool sql, @Nullable String given, QualifiedName table) {
    return new InternalStage(sql, StageName.of(given, table));
  }

  static InternalStage ofTable(SnowflakeSessionPool sql, QualifiedName table) {
    return new InternalStage(
        sql, new StageName(table.shortSchemaSql() + ".%" + Identifiers.sql(table.name()), false));
  }

  String at(String path) {
    return name.at(path);
  }

  void ensure() {
    if (!exists) {
      sql.run(
          "CREATE STAGE IF NOT EXISTS %s COMMENT = 'Rows on their way to tables, and how far each channel has come'"
              .formatted(name.sql()));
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
  void putMarker(String folder, String fileName) {
    put(new byte[] {'\n'}, folder, fileName);
  }

  /** Puts a file as it is, and replaces any of its name. */
  public void put(byte[] content, String folder, String fileName) {
    ensure();
    try (TransferDirectory directory = new TransferDirectory()) {
      put(Files.write(directory.file(fileName), content), folder);
    } catch (IOException e) {
      throw TransferDirectory.unusable(e);
    }
  }

  Path get(String folder, String fileName, TransferDirectory into) {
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
