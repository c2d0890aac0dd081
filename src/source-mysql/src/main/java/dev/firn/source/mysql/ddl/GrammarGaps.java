package dev.firn.source.mysql.ddl;

import static dev.firn.source.mysql.connection.MySqlSqlText.QUOTED;

import dev.firn.source.mysql.connection.MySqlSqlText;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewords valid DDL that Debezium's grammar lacks into DDL that it has, with the same effect on
 * columns, keys and rows.
 */
final class GrammarGaps {

  private record Rewording(Pattern pattern, String replacement) {
    Rewording(String pattern, String replacement) {
      this(Pattern.compile("(?is)" + pattern), replacement);
    }
  }

  private static final List<Rewording> REWORDINGS =
      List.of(
          new Rewording(
              "^ALTER\\s+(?:DATABASE|SCHEMA)\\s+(?=(?:DEFAULT|CHAR|CHARACTER|CHARSET|COLLATE|ENCRYPTION|READ)\\b)",
              "$0`` "),
          // The lexer cuts these wrongly: shop.2024_orders, X'00', 1. and NOW ().
          new Rewording("(?<!\\b\\d{1,99})(?<=[\\w$\0])\\.(\\d+[a-z_$][\\w$]*)", ".`$1`"),
          new Rewording("\\bDEFAULT\\s+(?:_\\w+\\s+)?[XB]" + QUOTED, "DEFAULT 0"),
          new Rewording("(\\bDEFAULT\\s+[-+]?\\d+)\\.(?!\\d)", "$1"),
          new Rewording("\\bNOW\\s+\\(", "NOW("),
          new Rewording("\\b(IMPORT|DISCARD)\\s+PARTITION\\b.*", "$1 TABLESPACE"),
          // These move rows between partitions, and lose none.
          new Rewording("\\s(?:PARTITION\\s+BY|REMOVE\\s+PARTITIONING)\\b.*", ""),
          new Rewording("\\b(?:ADD|COALESCE|REORGANIZE)\\s+PARTITION\\b.*", "FORCE"));

  /** Up to the bracket of a check, a default, a generated column or a functional key part. */
  private static final Pattern EXPRESSION =
      Pattern.compile("(?i)(?:\\b(?:CHECK|DEFAULT|AS)|[(,])\\s*\\(");

  private GrammarGaps() {}

  static String reword(String sql) {
    return MySqlSqlText.editOutsideQuotes(
        sql,
        masked -> {
          String text = withoutExpressions(masked);
          for (Rewording each : REWORDINGS) {
            text = each.pattern().matcher(text).replaceAll(each.replacement());
          }
          return text;
        });
  }

  /** What an expression computes arrives with the rows, so any other serves as well. */
  private static String withoutExpressions(String text) {
    StringBuilder plain = new StringBuilder();
    Matcher start = EXPRESSION.matcher(text);
    int next = 0;
    while (start.find(next)) {
      plain.append(text, next, start.end()).append("0)");
      next = start.end();
      for (int depth = 1; depth > 0 && next < text.length(); next++) {
        depth += text.charAt(next) == '(' ? 1 : 0;
        depth -= text.charAt(next) == ')' ? 1 : 0;
      }
    }
    return plain.append(text, next, text.length()).toString();
  }
}
