package dev.firn.standin.sql;

import dev.firn.standin.sql.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts SQL into tokens by Snowflake's rules for quotes, escapes and comments. */
final class SqlLexer {
  private static final int MAX_IDENTIFIER_LENGTH = 255;
  private static final Pattern SPACE = Pattern.compile("\\s+|(?:--|//)[^\\n]*|(?s:/\\*.*?\\*/)");
  private static final Pattern WORD = Pattern.compile("[A-Za-z_][A-Za-z0-9_$]*|\\$\\d+");
  private static final Pattern NUMBER =
      Pattern.compile("(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?+(?![A-Za-z_])");
  private static final Pattern HEX = Pattern.compile("[xX]'((?:\\p{XDigit}{2})*+)'");
  private static final Pattern DOLLARS = Pattern.compile("\\$\\$(.*?)\\$\\$", Pattern.DOTALL);
  private static final Pattern STAGE = Pattern.compile("@(?:\"[^\"]*+\"|[^\\s\",;()])++");
  private static final Pattern LOCAL_FILE = Pattern.compile("file://[^\\s;]++");
  private static final Pattern SYMBOL =
      Pattern.compile("::|:=|<=|>=|<>|!=|\\|\\||=>|->|[-+*/%=<>(),.;:?\\[\\]{}]");
  private static final Pattern ESCAPE =
      Pattern.compile("\\\\(?:([0-3][0-7]{2})|x(\\p{XDigit}{2})|u(\\p{XDigit}{4})|(?s:(.)))");

  private final String text;
  private final Matcher matcher;
  private int position;

  private SqlLexer(String text) {
    this.text = text;
    this.matcher = SPACE.matcher(text);
  }

  static List<SqlToken> tokenize(String text) {
    SqlLexer lexer = new SqlLexer(text);
    List<SqlToken> tokens = new ArrayList<>();
    while (lexer.position < text.length()) {
      if (!lexer.take(SPACE)) {
        tokens.add(lexer.next());
      }
    }
    tokens.add(new SqlToken(Kind.END, "<EOF>", text.length(), text.length()));
    return tokens;
  }

  static SqlError syntaxError(String text, int offset, String found) {
    long line = text.chars().limit(offset).filter(c -> c == '\n').count() + 1;
    int column = offset - text.lastIndexOf('\n', offset - 1) - 1;
    return SqlError.invalid(
        "syntax error line %s at position %s unexpected '%s'."
            .formatted(line, column, SqlError.excerpt(found)));
  }

  private SqlToken next() {
    int start = position;
    char first = text.charAt(start);
    if (first == '\'') {
      return new SqlToken(Kind.STRING, quoted(first), start, position);
    } else if (first == '"') {
      return identifier(Kind.QUOTED, quoted(first), start);
    } else if (first == '@' && take(STAGE)) {
      return new SqlToken(Kind.STAGE, matcher.group(), start, position);
    } else if (first == 'f' && take(LOCAL_FILE)) {
      return new SqlToken(Kind.STRING, matcher.group(), start, position);
    } else if (take(HEX)) {
      return new SqlToken(Kind.HEX, matcher.group(1), start, position);
    } else if (take(WORD)) {
      return identifier(Kind.WORD, matcher.group().toUpperCase(Locale.ROOT), start);
    } else if (take(NUMBER)) {
      return new SqlToken(Kind.NUMBER, matcher.group(), start, position);
    } else if (take(SYMBOL)) {
      return new SqlToken(Kind.SYMBOL, matcher.group(), start, position);
    } else if (take(DOLLARS)) {
      return new SqlToken(Kind.STRING, matcher.group(1), start, position);
    }
    throw syntaxError(text, start, Character.toString(text.codePointAt(start)));
  }

  private SqlToken identifier(Kind kind, String name, int start) {
    if (name.codePointCount(0, name.length()) > MAX_IDENTIFIER_LENGTH) {
      throw SqlError.invalid(
          "Object name '" + SqlError.excerpt(name) + "' exceeds maximum length limit of 255.");
    }
    return new SqlToken(kind, name, start, position);
  }

  private String quoted(char quote) {
    StringBuilder value = new StringBuilder();
    position++;
    while (position < text.length()) {
      char c = text.charAt(position);
      if (c == '\\' && quote == '\'' && take(ESCAPE)) {
        value.append(unescape(matcher));
        continue;
      }
      position++;
      if (c == quote) {
        if (position == text.length() || text.charAt(position) != quote) {
          return value.toString();
        }
        position++;
      }
      value.append(c);
    }
    throw syntaxError(text, position, "<EOF>");
  }

  private static String unescape(MatchResult escape) {
    for (int group = 1; group <= 3; group++) {
      if (escape.group(group) != null) {
        return Character.toString(Integer.parseInt(escape.group(group), group == 1 ? 8 : 16));
      }
    }
    int known = "bfnrt0".indexOf(escape.group(4));
    return known < 0 ? escape.group(4) : "\b\f\n\r\t\0".substring(known, known + 1);
  }

  private boolean take(Pattern pattern) {
    boolean found = matcher.usePattern(pattern).region(position, text.length()).lookingAt();
    if (found) {
      position = matcher.end();
    }
    return found;
  }
}
