package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;

/** A table, by the names that Snowflake stores. */
record TableName(String database, String schema, String table) {

  /** Completes {@code TABLE} or {@code SCHEMA.TABLE} from the start of an endpoint's path. */
  static TableName resolve(String name, List<String> path) {
    List<String> given = Identifiers.resolve(name);
    int missing = 3 - given.size();
    if (given.isEmpty() || missing < 0 || missing > path.size()) {
      throw new IllegalArgumentException(
          "%s does not name a table. Write it as DATABASE.SCHEMA.TABLE.".formatted(name));
    }
    List<String> parts = new ArrayList<>(path.subList(0, missing));
    parts.addAll(given);
    return new TableName(parts.get(0), parts.get(1), parts.get(2));
  }

  String sql() {
    return schemaName() + "." + Identifiers.sql(table);
  }

  /** With its database, as statements name it. */
  String schemaName() {
    return Identifiers.sql(database) + "." + Identifiers.sql(schema);
  }

  /** Its folder's name on a stage that tables of any schema may share. */
  String slug() {
    return Slugs.stem(table) + "_" + Slugs.digest(toString());
  }

  /** Where the REST API has the table's default pipe. */
  String pipePath() {
    String pipe = table + "-STREAMING";
    return "/databases/"
        + encode(Identifiers.spell(database))
        + "/schemas/"
        + encode(Identifiers.spell(schema))
        + "/pipes/"
        + encode(Identifiers.isPlain(table) ? pipe : Identifiers.quote(pipe));
  }

  String channelPath(String channel) {
    return pipePath() + "/channels/" + encode(channel);
  }

  @Override
  public String toString() {
    return Identifiers.spell(database)
        + "."
        + Identifiers.spell(schema)
        + "."
        + Identifiers.spell(table);
  }

  private static String encode(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }
}
