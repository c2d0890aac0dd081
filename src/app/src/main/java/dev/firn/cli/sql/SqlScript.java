package dev.firn.cli.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a script at its semicolons, as Snowflake's own clients do. */
final class SqlScript {
  /** A word is one token, since {@code $$} inside a name opens no text. */
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<comment> (?:--|//) [^\\r\\n]*+ | /\\* .*? \\*/ )
          | ' (?: [^'\\\\]++ | \\\\. )*+ '
          | " [^"]*+ "
          | \\$\\$ .*? \\$\\$
          | \\w [\\w$]*+ (?: :// [^\\s;]*+ )?
          | \\S""",
          Pattern.COMMENTS | Pattern.DOTALL);

  private SqlScript() {}

  static List<String> split(String script) {
    List<String> statements = new ArrayList<>();
    int start = -1;
    int end = 0;
    for (Matcher token = TOKEN.matcher(script); token.find(); ) {
      if (token.group().equals(";")) {
        if (start >= 0) {
          statements.add(script.substring(start, end));
        }
        start = -1;
      } else if (token.group("comment") == null) {
        start = start < 0 ? token.start() : start;
        end = token.end();
      }
    }
    if (start >= 0) {
      statements.add(script.substring(start, end));
    }
    return statements;
  }
}
