package dev.firn.snowflake.files;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An internal stage's name, as statements spell it.
 *
 * @param own whether it is the one that is made beside a table when none is given
 */
public record StageName(String sql, boolean own) {
  /** The stage that every user has. */
  static final String OF_USER = "~";

  private static final String OWN = "FIRN_FILES";

  /** The given stage, whose name is completed from the table's, or else one beside the table. */
  public static StageName of(@Nullable String given, QualifiedName table) {
    if (given == null) {
      return new StageName(table.shortSchemaSql() + "." + OWN, true);
    }
    String name = bare(given);
    List<String> scope = List.of(table.database(), table.schema());
    return new StageName(
        name.equals(OF_USER) ? name : QualifiedName.parse(name, scope).shortSql(), false);
  }

  static String bare(String given) {
    return given.strip().replaceFirst("^@", "");
  }

  /** A place on the stage, as statements name it. */
  public String at(String path) {
    String place = "@" + sql + (path.isEmpty() ? "" : "/" + path);
    return sql.contains("\"") ? Sql.text(place) : place;
  }
}
