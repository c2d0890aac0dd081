package dev.firn.source.mysql;

import io.debezium.antlr.CaseChangingCharStream;
import io.debezium.ddl.parser.mysql.generated.MySqlLexer;
import io.debezium.ddl.parser.mysql.generated.MySqlParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;

/** Reads SQL with Debezium's grammar. */
final class SqlText {

  private static final int MOST_QUOTED_WORDS = 8;

  /** A statement, or the token at which the grammar failed. */
  private record Attempt(@Nullable ParseTree statement, Token stop) {}

  private SqlText() {}

  /** The statement without its comments, but with the text of those that MySQL executes. */
  static String withoutComments(String sql) {
    StringBuilder plain = new StringBuilder();
    for (Token token : lexer(sql).getAllTokens()) {
      String text = token.getText();
      if (token.getType() == MySqlLexer.SPEC_MYSQL_COMMENT) {
        plain
            .append(' ')
            .append(text.substring(3, text.length() - 2).replaceFirst("^\\d{5,6}", ""))
            .append(' ');
      } else {
        plain.append(token.getChannel() == Token.HIDDEN_CHANNEL ? " " : text);
      }
    }
    return plain.toString().strip();
  }

  /** Empty if the grammar does not know the whole statement, even in other words. */
  static Optional<ParseTree> parse(String sql) {
    // The first mode is far quicker, and enough for most statements.
    Attempt attempt = parse(sql, PredictionMode.SLL);
    if (attempt.statement() == null) {
      attempt = parse(sql, PredictionMode.LL);
    }
    String reworded = attempt.statement() == null ? GrammarGaps.reword(sql) : null;
    for (int i = 0; i < MOST_QUOTED_WORDS && reworded != null; i++) {
      attempt = parse(reworded, PredictionMode.LL);
      reworded = attempt.statement() == null ? quote(attempt.stop(), reworded) : null;
    }
    return Optional.ofNullable(attempt.statement());
  }

  /**
   * The grammar reserves words that MySQL allows as names. Null if it stopped at something else.
   */
  private static @Nullable String quote(Token word, String sql) {
    if (word.getType() == MySqlLexer.ID || !word.getText().matches("[A-Za-z_]\\w*")) {
      return null;
    }
    int start = sql.offsetByCodePoints(0, word.getStartIndex());
    return sql.substring(0, start)
        + TableName.quote(word.getText())
        + sql.substring(start + word.getText().length());
  }

  private static Attempt parse(String sql, PredictionMode mode) {
    MySqlParser parser = new MySqlParser(new CommonTokenStream(lexer(sql)));
    parser.removeErrorListeners();
    parser.setErrorHandler(new BailErrorStrategy());
    parser.getInterpreter().setPredictionMode(mode);
    try {
      ParseTree statement = parser.ddlStatement().getChild(0);
      Token next = parser.getCurrentToken();
      return new Attempt(
          next.getType() == Token.EOF || next.getType() == MySqlLexer.SEMI ? statement : null,
          next);
    } catch (ParseCancellationException | StackOverflowError e) {
      return new Attempt(
          null,
          e.getCause() instanceof RecognitionException cause
              ? cause.getOffendingToken()
              : parser.getCurrentToken());
    }
  }

  private static MySqlLexer lexer(String sql) {
    MySqlLexer lexer =
        new MySqlLexer(new CaseChangingCharStream(CharStreams.fromString(sql), true));
    lexer.removeErrorListeners();
    return lexer;
  }

  static String identifier(ParseTree node) {
    return identifier(node.getText());
  }

  private static String identifier(String text) {
    String quote = text.substring(0, 1);
    return "`\"'".contains(quote)
        ? text.substring(1, text.length() - 1).replace(quote + quote, quote)
        : text;
  }

  /** The parts of a name like {@code shop.`order lines`}. */
  static List<String> path(ParseTree node) {
    return path(node.getText());
  }

  static List<String> path(String name) {
    return Pattern.compile("`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\"|[^.]+")
        .matcher(name)
        .results()
        .map(part -> identifier(part.group()))
        .toList();
  }

  /** The value of a quoted string. */
  static String string(String literal) {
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

  /** Every node of a kind at or below this one, except those within another of that kind. */
  static <T> List<T> all(ParseTree node, Class<T> kind) {
    if (kind.isInstance(node)) {
      return List.of(kind.cast(node));
    }
    List<T> found = new ArrayList<>();
    for (int i = 0; i < node.getChildCount(); i++) {
      found.addAll(all(node.getChild(i), kind));
    }
    return found;
  }

  /** The character set that these nodes name, by itself or by one of its collations. */
  static Optional<String> charset(List<? extends ParseTree> nodes) {
    return Stream.of(MySqlParser.CharsetNameContext.class, MySqlParser.CollationNameContext.class)
        .flatMap(kind -> nodes.stream().flatMap(node -> all(node, kind).stream()))
        .map(name -> LiveCatalog.charset(identifier(name).split("_", -1)[0]))
        .filter(name -> !name.equals("default"))
        .findFirst();
  }
}
