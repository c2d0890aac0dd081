package dev.firn.snowflake.sql;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** SQL that finds out whether masking or row access policies hide anything from a session. */
public final class PolicySql {
  /** Among the rows of {@link #references}, those of the policies that change what is read. */
  public static final String IS_MASKING_OR_ROW_ACCESS =
      "POLICY_KIND IN ('MASKING_POLICY', 'ROW_ACCESS_POLICY')";

  /** With the shapes that partial masks look for: capitals, an e-mail address, groups of digits. */
  private static final String TEXT = "Firn.Probe@example.org 123-45-6789 4111111111111111";

  private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\((\\d+)(?:, ?(\\d+))?\\))?");

  private static final List<String> OWN_POLICIES =
      List.of("WITH MASKING POLICY ", "WITH ROW ACCESS POLICY ");

  private PolicySql() {}

  /**
   * What follows FROM to list an object's policies, tag-based ones included. For a role that may
   * not list them it fails or has no rows; see {@link #hasOwnPolicy}.
   *
   * @param domain TABLE or VIEW
   */
  public static String references(QualifiedName table, String domain) {
    return "TABLE(%s.INFORMATION_SCHEMA.POLICY_REFERENCES(REF_ENTITY_NAME => %s, REF_ENTITY_DOMAIN => %s))"
        .formatted(Identifiers.sql(table.database()), Sql.text(table.shortSql()), Sql.text(domain));
  }

  /**
   * A condition: the object's definition has a policy. That shows to any role, but leaves out those
   * of tags.
   *
   * @param type TABLE, which also serves for a view, or DYNAMIC_TABLE
   */
  public static String hasOwnPolicy(QualifiedName table, String type) {
    return "(%s ILIKE ANY (%s))"
        .formatted(
            definition(table, type), Sql.list(OWN_POLICIES, words -> Sql.text("%" + words + "%")));
  }

  /** The same for a {@link #definition} that has been fetched. */
  public static boolean hasOwnPolicy(String definition) {
    return OWN_POLICIES.stream().anyMatch(definition.toUpperCase(Locale.ROOT)::contains);
  }

  /** An expression for the statement that would make the object. */
  public static String definition(QualifiedName table, String type) {
    return "GET_DDL(%s, %s)".formatted(Sql.text(type), Sql.text(table.shortSql()));
  }

  /**
   * A condition, for a transaction that is yet to change the table. No policy filters the catalog's
   * count.
   */
  public static String allRowsAreVisible(QualifiedName table) {
    return "(SELECT COUNT(*) FROM %s) >= (SELECT ROW_COUNT FROM %s.INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s)"
        .formatted(
            table.shortSql(),
            Identifiers.sql(table.database()),
            Sql.text(table.schema()),
            Sql.text(table.name()));
  }

  /** Inserts one row, given as the SQL of its values by quoted column name. */
  public static String insert(String table, Map<String, String> row) {
    return "INSERT INTO %s (%s) SELECT %s"
        .formatted(table, String.join(", ", row.keySet()), String.join(", ", row.values()));
  }

  /** A condition: a row has the values of such a row in these columns. */
  public static String hasValues(Map<String, String> row, Collection<String> columns) {
    return columns.stream()
        .map(
            column ->
                (String.valueOf(row.get(column)).startsWith("TO_GEO")
                        ? "ST_ASWKB(%s) = ST_ASWKB(%s)"
                        : "%s = %s")
                    .formatted(column, row.get(column)))
        .collect(Collectors.joining(" AND "));
  }

  /**
   * A made-up value that a mask would change, for a type as DESCRIBE prints it; none for an unknown
   * one.
   *
   * @param document the JSON object for a semi-structured column
   */
  public static Optional<String> sampleValue(String type, String document) {
    Matcher parts = TYPE.matcher(type);
    if (!parts.lookingAt()) {
      return Optional.empty();
    }
    int size = parts.group(2) == null ? Integer.MAX_VALUE : Integer.parseInt(parts.group(2));
    int scale = parts.group(3) == null ? 0 : Integer.parseInt(parts.group(3));
    String cast = "CAST(%s AS " + parts.group() + ")";
    return Optional.ofNullable(
        switch (parts.group(1)) {
          case "VARCHAR" -> Sql.text(cut(TEXT, size));
          case "NUMBER" ->
              cast.formatted(
                  "'0"
                      + cut("123456789", size - scale)
                      + (scale > 0 ? "." + cut("75", scale) : "")
                      + "'");
          case "FLOAT" -> cast.formatted("1234.75");
          case "BOOLEAN" -> "TRUE";
          case "BINARY" ->
              "TO_BINARY('%s', 'HEX')".formatted(cut("4669726E", 2 * Math.min(size, 4)));
          case "DATE" -> cast.formatted("'1987-06-15'");
          case "TIME" -> cast.formatted("'12:34:56'");
          case "TIMESTAMP_NTZ", "TIMESTAMP_TZ", "TIMESTAMP_LTZ" ->
              cast.formatted("'1987-06-15 12:34:56'");
          case "VARIANT", "OBJECT", "ARRAY" ->
              cast.formatted("PARSE_JSON(" + Sql.text(document) + ")");
          case "GEOGRAPHY", "GEOMETRY" -> "TO_" + type + "('POINT(12.345678 45.678912)')";
          case "VECTOR" ->
              "CAST(PARSE_JSON('[%s7]') AS %s)"
                  .formatted("7,".repeat(Integer.parseInt(type.replaceAll("\\D", "")) - 1), type);
          default -> null;
        });
  }

  private static String cut(String text, int length) {
    return text.substring(0, Math.min(length, text.length()));
  }
}
