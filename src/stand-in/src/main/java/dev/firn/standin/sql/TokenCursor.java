package dev.firn.standin.sql;

import dev.firn.standin.sql.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The cursor that the parsers of one statement share. */
final class TokenCursor {
  private static final Set<String> RESERVED =
      words(
          """
          ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP
          ELSE EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO
          IS LIKE MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT
          SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE
          WINDOW WITH""");

  private final String text;
  private final List<SqlToken> tokens;
  private int index;

  TokenCursor(String text) {
    this.text = text;
    this.tokens = SqlLexer.tokenize(text);
  }

  static Set<String> words(String list) {
    return Set.of(list.split("\\s+", -1));
  }

  SqlToken peek() {
    return peek(0);
  }

  SqlToken peek(int ahead) {
    return tokens.get(Math.min(index + ahead, tokens.size() - 1));
  }

  SqlToken next() {
    require(!at(Kind.END));
    return tokens.get(index++);
  }

  boolean at(Kind kind) {
    return peek().kind() == kind;
  }

  /** Whether these keywords or symbols come next. */
  boolean at(String... sequence) {
    for (int i = 0; i < sequence.length; i++) {
      if (!peek(i).is(sequence[i])) {
        return false;
      }
    }
    return true;
  }

  boolean endsWith(String keyword) {
    return tokens.size() > 1 && tokens.get(tokens.size() - 2).is(keyword);
  }

  boolean atAny(Set<String> choices) {
    return (at(Kind.WORD) || at(Kind.SYMBOL)) && choices.contains(peek().value());
  }

  boolean atIdentifier() {
    return at(Kind.QUOTED) || (at(Kind.WORD) && !atAny(RESERVED));
  }

  boolean accept(String... sequence) {
    boolean found = at(sequence);
    if (found) {
      index += sequence.length;
    }
    return found;
  }

  /** Refuses the next token unless this holds. */
  void require(boolean expected) {
    if (!expected) {
      throw unexpected();
    }
  }

  void expect(String... sequence) {
    for (String each : sequence) {
      require(accept(each));
    }
  }

  String expect(Kind kind) {
    require(at(kind));
    return next().value();
  }

  void expectEnd() {
    require(at(Kind.END));
  }

  String identifier() {
    require(atIdentifier());
    return next().value();
  }

  List<String> identifiers() {
    return parenthesized(() -> list(this::identifier));
  }

  ObjectName name() {
    return new ObjectName(List.copyOf(list(".", this::identifier)));
  }

  String string() {
    return expect(Kind.STRING);
  }

  int integer() {
    require(peek().value().matches("\\d{1,9}"));
    return Integer.parseInt(expect(Kind.NUMBER));
  }

  <T> List<T> list(Supplier<T> item) {
    return list(",", item);
  }

  <T> List<T> list(String separator, Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(separator));
    return items;
  }

  <T> T parenthesized(Supplier<T> content) {
    expect("(");
    T result = content.get();
    expect(")");
    return result;
  }

  /** The text as it was written, from a token to the last one taken. */
  String textFrom(SqlToken first) {
    return text.substring(first.start(), tokens.get(index - 1).end());
  }

  /** The text that a parser takes, as it was written. */
  String textOf(Runnable parser) {
    SqlToken first = peek();
    parser.run();
    return textFrom(first);
  }

  SqlError unexpected() {
    SqlToken found = peek();
    String written = at(Kind.END) ? found.value() : text.substring(found.start(), found.end());
    return SqlLexer.syntaxError(text, found.start(), written);
  }

  /** Refuses the statement by the words so far and the one that follows them. */
  SqlError unsupportedAfter(String words) {
    return at(Kind.WORD)
        ? SqlError.unsupported((words + " " + peek().value()).strip())
        : unexpected();
  }
}
