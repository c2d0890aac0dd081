package dev.firn.source.mysql.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MySQL's lexical rules: quotes, escapes and comments. */
public final class MySqlSqlText {

  /** Matches what stands for one string or quoted name in a {@link Masked} statement. */
  public static final String QUOTED = "\0\\d+\0";

  private static final String QUOTATION =
      "'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\"|`(?:[^`]++|``)*+`";
  private static final Pattern QUOTATIONS = Pattern.compile(QUOTATION, Pattern.DOTALL);
  private static final Pattern QUOTATIONS_AND_COMMENTS =
      Pattern.compile(
          "("
              + QUOTATION
              + ")|/\\*(M?!)(?:\\d{5,6})?(.*?)\\*/|/\\*.*?\\*/|(?:#|--(?!\\S))[^\\n]*|\\s+",
          Pattern.DOTALL);
  private static final Pattern MASK = Pattern.compile("\0(\\d+)\0");
  private static final Pattern NAME_PART =
      Pattern.compile("`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\"|[^.]+");

  /**
   * A statement without comments whose strings and quoted names are masked, so that a pattern sees
   * only its keywords, bare names and brackets.
   */
  public record Masked(String text, List<String> quotations) {
    public String unmask(String part) {
      return MASK.matcher(part)
          .replaceAll(
              mask -> Matcher.quoteReplacement(quotations.get(Integer.parseInt(mask.group(1)))));
    }
  }

  private MySqlSqlText() {}

  public static Masked mask(String sql) {
    List<String> quotations = new ArrayList<>();
    String text =
        QUOTATIONS
            .matcher(sql)
            .replaceAll(
                quotation -> {
                  quotations.add(quotation.group());
                  return "\0" + (quotations.size() - 1) + "\0";
                });
    return new Masked(text, quotations);
  }

  /** Changes a statement, but nothing that it has in quotes. */
  public static String editOutsideQuotes(String sql, UnaryOperator<String> change) {
    Masked masked = mask(sql);
    return masked.unmask(change.apply(masked.text()));
  }

  /**
   * The statement without its comments, but with the text of those that the server executes.
   *
   * @param executed a pattern for what follows the opening of such a comment
   */
  public static String withoutComments(String sql, String executed) {
    return QUOTATIONS_AND_COMMENTS
        .matcher(sql)
        .replaceAll(
            found -> {
              if (found.start(1) >= 0) {
                return "$1";
              }
              return found.start(2) >= 0 && found.group(2).matches(executed) ? " $3 " : " ";
            })
        .strip();
  }

  /** Has the server end a query in time. MySQL and MariaDB each pass over the other's comment. */
  public static String timeLimited(int millis, String query) {
    return "/*M! SET STATEMENT max_statement_time = %s FOR */ ".formatted(millis / 1000.0)
        + query.replaceFirst("SELECT", "SELECT /*+ MAX_EXECUTION_TIME(%s) */".formatted(millis));
  }

  public static String unquote(String identifier) {
    String quote = identifier.substring(0, 1);
    return "`\"'".contains(quote)
        ? identifier.substring(1, identifier.length() - 1).replace(quote + quote, quote)
        : identifier;
  }

  /** The parts of a name like {@code shop.`order lines`}. */
  public static List<String> path(String name) {
    return NAME_PART.matcher(name).results().map(part -> unquote(part.group())).toList();
  }

  /** The value of a quoted string. */
  public static String string(String literal) {
    char quote = literal.charAt(0);
    StringBuilder value = new StringBuilder();
    int next = 1;
    while (next < literal.length() - 1) {
      char c = literal.charAt(next++);
      if (c == '\\') {
        c = literal.charAt(next++);
        int control = "0bnrtZ".indexOf(c);
        value.append(c == '%' || c == '_' ? "\\" : "");
        value.append(control < 0 ? c : "\0\b\n\r\t\032".charAt(control));
      } else {
        value.append(c);
        next += c == quote ? 1 : 0;
      }
    }
    return value.toString();
  }
}
