package dev.firn.snowflake;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table, by the names that Snowflake stores. */
public record TableName(String database, String schema, String name) {
  /** Completes {@code TABLE} or {@code SCHEMA.TABLE} from the start of an endpoint's path. */
  static TableName parse(String name, List<String> path) {
    List<String> given = Identifiers.resolve(name);
    int missing = 3 - given.size();
    if (given.isEmpty() || missing < 0 || missing > path.size()) {
      throw new IllegalArgumentException(
          "%s does not name a table. Write it as DATABASE.SCHEMA.TABLE.".formatted(name));
    }
    return of(Stream.concat(path.stream().limit(missing), given.stream()).toList());
  }

  static TableName of(List<String> parts) {
    return new TableName(parts.get(0), parts.get(1), parts.get(2));
  }

  String shortSql() {
    return shortSchemaSql() + "." + Identifiers.sql(name);
  }

  String shortSchemaSql() {
    return Identifiers.sql(database) + "." + Identifiers.sql(schema);
  }

  @Override
  public String toString() {
    return Stream.of(database, schema, name)
        .map(Identifiers::spell)
        .collect(Collectors.joining("."));
  }
}
