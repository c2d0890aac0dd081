package dev.firn.warehouse;

import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.config.TableRule;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The full name of a table, view or other object, exactly as Snowflake stores it. */
public record Target(String database, String schema, String name) {

  private static final Pattern PART =
      Pattern.compile("\\s*+(?:\"((?:[^\"]|\"\")++)\"|([^\".]++))\\s*+(\\.|\\z)");
  private static final Pattern PLACEHOLDER = Pattern.compile("(?i)\\{(source|schema|table)}");
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");

  /**
   * Where a source table belongs. The rule's name wins over the template, which supplies the parts
   * that it leaves out.
   */
  public static Target of(TableId table, TableRule rule, String template, String database) {
    Target byTemplate = new Target(database, "PUBLIC", "").with(template, table, rule);
    return rule.name() == null ? byTemplate : byTemplate.with(rule.name(), table, rule);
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
    return String.join(".", parts(spelled));
  }

  /** Reads a name as SQL spells it. The parts that it leaves out are this one's. */
  public Target resolve(String dotted) {
    return with(parts(dotted));
  }

  private Target with(String template, TableId table, TableRule rule) {
    // Split first, so that a dot in the source's name stays part of that name.
    return with(parts(template).stream().map(part -> fill(part, table, rule.keepsCase())).toList());
  }

  private Target with(List<String> last) {
    List<String> all = new ArrayList<>(parts().subList(0, 3 - last.size()));
    all.addAll(last);
    return of(all);
  }

  private static List<String> parts(String dotted) {
    List<String> parts = new ArrayList<>();
    Matcher part = PART.matcher(dotted);
    while (parts.size() < 3 && part.lookingAt()) {
      String quoted = part.group(1);
      parts.add(
          quoted != null
              ? quoted.replace("\"\"", "\"")
              : part.group(2).strip().toUpperCase(Locale.ROOT));
      if (part.group(3).isEmpty()) {
        return parts;
      }
      part.region(part.end(), dotted.length());
    }
    throw new UnfitException(
        dotted
            + " is not a name of the form [DATABASE.][SCHEMA.]NAME. Put a part that has a dot in double quotes.");
  }

  private static String fill(String part, TableId table, boolean keepsCase) {
    String name =
        PLACEHOLDER
            .matcher(part)
            .replaceAll(
                found -> {
                  String value =
                      switch (found.group(1).toLowerCase(Locale.ROOT)) {
                        case "source" -> table.source();
                        case "schema" -> table.schema();
                        default -> table.table();
                      };
                  return Matcher.quoteReplacement(
                      keepsCase ? value : value.toUpperCase(Locale.ROOT));
                });
    return ColumnNames.fit(name, "").equals(name)
        ? name
        : ColumnNames.fit(name, "_" + Digests.hex(name).substring(0, 8).toUpperCase(Locale.ROOT));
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
    return String.join(
        ".",
        parts().stream()
            .map(part -> PLAIN.matcher(part).matches() ? part : Sql.name(part))
            .toList());
  }
}
