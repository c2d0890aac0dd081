package dev.firn.source.mysql;

import static dev.firn.source.mysql.StatementText.QUOTED;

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

  private static final String VALUE = "\\s*=?\\s*(?:" + QUOTED + "|\\w+)";
  private static final String AFTER_TEXT_TYPE =
      "(\\)\\s*|\\b(?:CHAR|CHARACTER|(?:TINY|MEDIUM|LONG)?TEXT|LONG|VARCHAR|BINARY)\\s+)";

  private static final List<Rewording> REWORDINGS =
      List.of(
          new Rewording("^(DROP|RENAME)\\s+TABLES\\b", "$1 TABLE"),
          new Rewording(AFTER_TEXT_TYPE + "ASCII\\b(?:\\s+BINARY\\b)?", "$1 CHARACTER SET latin1"),
          new Rewording(AFTER_TEXT_TYPE + "UNICODE\\b(?:\\s+BINARY\\b)?", "$1 CHARACTER SET ucs2"),
          new Rewording(AFTER_TEXT_TYPE + "BYTE\\b", "$1 CHARACTER SET binary"),
          new Rewording("\\bALTER\\s+CONSTRAINT\\b", "ALTER CHECK"),
          new Rewording("\\)\\s*(?:NOT\\s+)?ENFORCED\\b", ")"),
          new Rewording("\\sSRID\\s+\\d+|\\sNOT\\s+SECONDARY\\b", ""),
          new Rewording("\\b(?:SECONDARY_)?ENGINE_ATTRIBUTE" + VALUE, "COMMENT ''"),
          new Rewording("\\b(?:SECONDARY_ENGINE|AUTOEXTEND_SIZE)\\b" + VALUE, "COMMENT ''"),
          new Rewording("\\bSECONDARY_(?:UN)?LOAD\\b", "FORCE"),
          new Rewording("\\b(ALGORITHM|LOCK)\\s*=\\s*(?:" + QUOTED + "|\\w+)", "$1 = DEFAULT"),
          new Rewording("\\bTABLESPACE\\s*=", "TABLESPACE "),
          new Rewording("(\\bDROP\\s+(?:COLUMN\\s+)?(?:" + QUOTED + "|\\w+))\\s+CASCADE\\b", "$1"),
          // These move rows between partitions, and lose none.
          new Rewording("\\s(?:PARTITION\\s+BY|REMOVE\\s+PARTITIONING)\\b.*", ""),
          new Rewording("\\b(?:ADD|COALESCE|REORGANIZE)\\s+PARTITION\\b.*", "FORCE"));

  /** Up to the bracket of a check, a default, a generated column or a functional key part. */
  private static final Pattern EXPRESSION =
      Pattern.compile("(?i)(?:\\b(?:CHECK|DEFAULT|AS)|[(,])\\s*\\(");

  private GrammarGaps() {}

  static String reword(String sql) {
    return StatementText.edit(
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
