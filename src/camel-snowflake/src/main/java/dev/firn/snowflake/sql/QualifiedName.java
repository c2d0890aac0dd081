package dev.firn.snowflake.sql;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The full name of a table, view or other object, exactly as Snowflake stores it. Part of a stored
 * format.
 */
public record QualifiedName(String database, String schema, String name) {

  /** The reverse of {@link #parts()}. */
  public static QualifiedName of(List<String> parts) {
    return new QualifiedName(parts.get(0), parts.get(1), parts.get(2));
  }

  /** Completes {@code TABLE} or {@code SCHEMA.TABLE} from the start of an endpoint's path. */
  public static QualifiedName parse(String name, List<String> path) {
    List<String> given = Identifiers.resolve(name);
    int missing = 3 - given.size();
    if (given.isEmpty() || missing < 0 || missing > path.size()) {
      throw new IllegalArgumentException(
          "%s does not name a table. Write it as DATABASE.SCHEMA.TABLE.".formatted(name));
    }
    return complete(given, path);
  }

  /** Takes the first parts, where they are left out, from a path or from another name. */
  public static QualifiedName complete(List<String> last, List<String> path) {
    return of(Stream.concat(path.stream().limit(3L - last.size()), last.stream()).toList());
  }

  /** Its columns in their order; none if there is no such table or view. Needs no warehouse. */
  public List<TableColumn> describe(SnowflakeSession session) throws SQLException {
    return session.queryUnlessAbsent("DESCRIBE TABLE " + sql(), TableColumn::read);
  }

  public List<String> parts() {
    return List.of(database, schema, name);
  }

  public String sql() {
    return schemaSql() + "." + Sql.name(name);
  }

  public String schemaSql() {
    return Sql.name(database) + "." + Sql.name(schema);
  }

  /** As {@link #sql}, with only the quotes that a statement needs. Pipes are named after it. */
  public String shortSql() {
    return shortSchemaSql() + "." + Identifiers.sql(name);
  }

  public String shortSchemaSql() {
    return Identifiers.sql(database) + "." + Identifiers.sql(schema);
  }

  /** With quotes only where they change the meaning. */
  @Override
  public String toString() {
    return String.join(".", parts().stream().map(Identifiers::spell).toList());
  }
}
