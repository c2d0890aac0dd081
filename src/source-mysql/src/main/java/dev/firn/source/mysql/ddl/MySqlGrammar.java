package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import io.debezium.ddl.parser.mysql.generated.MySqlLexer;
import io.debezium.ddl.parser.mysql.generated.MySqlParser;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CharsetNameContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CollationNameContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.jspecify.annotations.Nullable;

/** Parses a statement with Debezium's MySQL grammar, and finds things in the tree. */
final class MySqlGrammar {

  private MySqlGrammar() {}

  /**
   * Empty if the grammar does not know the whole statement, even in other words.
   *
   * @return of a CREATE, ALTER or DROP, the rule that follows that word
   */
  static Optional<ParseTree> parse(String sql) {
    // The first mode is far quicker, and enough for most statements.
    return parse(sql, PredictionMode.SLL)
        .or(() -> parse(sql, PredictionMode.LL))
        .or(() -> parse(GrammarGaps.reword(sql), PredictionMode.LL))
        .map(
            statement ->
                statement.getChild(0).getText().matches("(?i)CREATE|ALTER|DROP")
                    ? statement.getChild(1)
                    : statement);
  }

  private static Optional<ParseTree> parse(String sql, PredictionMode mode) {
    MySqlParser parser =
        new MySqlParser(new CommonTokenStream(new DdlLexer(sql))) {
          // The server took the statement, so double quotes hold whichever of a name and a string
          // fits.
          @Override
          public boolean isTextStringLiteral() {
            return true;
          }
        };
    parser.removeErrorListeners();
    parser.setErrorHandler(new BailErrorStrategy());
    parser.getInterpreter().setPredictionMode(mode);
    try {
      ParseTree statement = parser.simpleStatement().getChild(0);
      int next = parser.getCurrentToken().getType();
      return next == Token.EOF || next == MySqlLexer.SEMICOLON_SYMBOL
          ? Optional.of(statement)
          : Optional.empty();
    } catch (ParseCancellationException | StackOverflowError e) {
      return Optional.empty();
    }
  }

  static String identifier(ParseTree node) {
    return MySqlSqlText.unquote(node.getText());
  }

  /** A node's text, with a space only between two strings, which would otherwise read as one. */
  static String tokens(ParseTree node) {
    StringBuilder text = new StringBuilder();
    for (TerminalNode token : all(node, TerminalNode.class)) {
      boolean joins = token.getText().startsWith("'") && text.toString().endsWith("'");
      text.append(joins ? " " : "").append(token.getText());
    }
    return text.toString();
  }

  static MySqlTableName tableName(ParseTree node, String defaultDatabase) {
    return MySqlTableName.of(MySqlSqlText.path(node.getText()), defaultDatabase);
  }

  /** Every node of a kind at or below this one, except those within another of that kind. */
  static <T> List<T> all(@Nullable ParseTree node, Class<T> kind) {
    if (kind.isInstance(node)) {
      return List.of(kind.cast(node));
    }
    List<T> found = new ArrayList<>();
    for (int i = 0; node != null && i < node.getChildCount(); i++) {
      found.addAll(all(node.getChild(i), kind));
    }
    return found;
  }

  /** The character set that these nodes name, by itself or by one of its collations. */
  static Optional<String> charset(List<? extends @Nullable ParseTree> nodes) {
    return Stream.of(CharsetNameContext.class, CollationNameContext.class)
        .flatMap(kind -> nodes.stream().flatMap(node -> all(node, kind).stream()))
        .map(name -> InformationSchemaReader.charset(identifier(name).split("_", -1)[0]))
        .filter(name -> !name.equals("default"))
        .findFirst();
  }

  /** Frees the words that the grammar reserves, and that MySQL 8.0 or later allows as names. */
  private static final class DdlLexer extends MySqlLexer {

    DdlLexer(String sql) {
      super(CharStreams.fromString(sql));
      removeErrorListeners();
      // Only a routine's body is quoted with dollar signs, which names may have.
      supportMle = false;
    }

    @Override
    public Token emit() {
      switch (getType()) {
        case AUTO_SYMBOL,
            CUBE_SYMBOL,
            JSON_ARRAYAGG_SYMBOL,
            JSON_OBJECTAGG_SYMBOL,
            MANUAL_SYMBOL,
            OFFLINE_SYMBOL,
            ONLINE_SYMBOL,
            PARALLEL_SYMBOL,
            QUALIFY_SYMBOL,
            TABLESAMPLE_SYMBOL,
            URL_SYMBOL ->
            setType(IDENTIFIER);
        // These are keywords of DDL too. Each gets a token that fits wherever it does, and is free.
        case VECTOR_SYMBOL -> setType(BIT_SYMBOL);
        case ENGINE_ATTRIBUTE_SYMBOL -> setType(SECONDARY_ENGINE_ATTRIBUTE_SYMBOL);
        default -> {}
      }
      return super.emit();
    }
  }
}
