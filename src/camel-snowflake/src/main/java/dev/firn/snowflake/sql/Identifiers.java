package dev.firn.snowflake.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names as Snowflake resolves them: upper-cased, unless they are in double quotes. */
public final class Identifiers {
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");
  private static final Pattern PART =
      Pattern.compile("\\s*+(?:\"((?:[^\"]|\"\")++)\"|([^\".]++))\\s*+(\\.|\\z)");

  private static final Set<String> RESERVED =
      Set.of(
          """
          ACCOUNT ALL ALTER AND ANY AS ASOF BETWEEN BY CASE CAST CHECK COLUMN CONNECT CONNECTION
          CONSTRAINT CREATE CROSS CURRENT DATABASE DELETE DISTINCT DROP ELSE EXISTS FALSE FOLLOWING
          FOR FROM FULL GRANT GROUP GSCLUSTER HAVING ILIKE IN INCREMENT INNER INSERT INTERSECT INTO IS
          ISSUE JOIN LATERAL LEFT LIKE MINUS NATURAL NOT NULL OF ON OR ORDER ORGANIZATION QUALIFY
          REGEXP REVOKE RIGHT RLIKE ROW ROWS SAMPLE SCHEMA SELECT SET SOME START TABLE TABLESAMPLE
          THEN TO TRIGGER TRUE TRY_CAST UNION UNIQUE UPDATE USING VALUES VIEW WHEN WHENEVER WHERE
          WINDOW WITH"""
              .split("\\s+"));

  private Identifiers() {}

  /** The resolved parts of a dotted name; none if it is malformed. */
  public static List<String> resolve(String dotted) {
    List<String> parts = new ArrayList<>();
    Matcher part = PART.matcher(dotted);
    while (part.lookingAt()) {
      parts.add(
          part.group(1) != null
              ? part.group(1).replace("\"\"", "\"")
              : part.group(2).strip().toUpperCase(Locale.ROOT));
      if (part.group(3).isEmpty()) {
        return parts;
      }
      part.region(part.end(), dotted.length());
    }
    return List.of();
  }

  /** The spelling that resolves to exactly this name. */
  public static String spell(String name) {
    return PLAIN.matcher(name).matches() ? name : Sql.name(name);
  }

  /** As {@link #spell}, and also quoted where a statement could take it for a keyword. */
  public static String sql(String name) {
    return RESERVED.contains(name) ? Sql.name(name) : spell(name);
  }
}
