package dev.firn.warehouse;

import dev.firn.change.TableId;
import dev.firn.config.TableRule;
import dev.firn.snowflake.Identifiers;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The full name of a table, view or other object, exactly as Snowflake stores it. */
public record Target(String database, String schema, String name) {

  /**
   * Where a source table belongs. The rule's name wins over the template, which supplies the parts
   * that it leaves out.
   */
  public static Target of(TableId table, TableRule rule, String template, String database) {
    return TargetNames.of(table, rule, template, database);
  }

  /** The reverse of {@link #parts()}. */
  public static Target of(List<String> parts) {
    return new Target(parts.get(0), parts.get(1), parts.get(2));
  }

  /** Reads a name as SQL spells it. One without a schema is in PUBLIC. */
  public static Target inDatabase(String database, String dotted) {
    return new Target(database, "PUBLIC", "").resolve(dotted);
  }

  /** How Snowflake stores one name that SQL spells so. */
  public static String nameOf(String spelled) {
    return TargetNames.nameOf(spelled);
  }

  /** Reads a name as SQL spells it. The parts that it leaves out are this one's. */
  public Target resolve(String dotted) {
    return TargetNames.beside(this, dotted);
  }

  /** With other last parts. */
  public Target endingIn(List<String> last) {
    List<String> all = new ArrayList<>(parts().subList(0, 3 - last.size()));
    all.addAll(last);
    return of(all);
  }

  /** Its columns in their order; none if there is no such table or view. Needs no warehouse. */
  public List<ExistingColumn> describe(Statements session) throws SQLException {
    return ExistingColumn.of(this, session);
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

  /** With quotes only where they change the meaning. */
  @Override
  public String toString() {
    return String.join(".", parts().stream().map(Identifiers::spell).toList());
  }
}
