package dev.firn.standin.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads a Snowflake Scripting block. */
final class ScriptParser {
  private static final Set<String> ENDS = TokenCursor.words("END EXCEPTION ELSE ELSEIF WHEN UNTIL");
  private static final Set<String> STARTS =
      TokenCursor.words(
          "SELECT WITH INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP COMMENT COPY BEGIN START COMMIT ROLLBACK USE"
              + " SHOW DESCRIBE DESC EXECUTE GRANT REVOKE LET IF RETURN RAISE NULL DECLARE CALL FOR WHILE LOOP REPEAT REMOVE AWAIT");
  private static final int UNNUMBERED = -20000;

  private final TokenCursor tokens;
  private final QueryParser queries;

  ScriptParser(TokenCursor tokens, QueryParser queries) {
    this.tokens = tokens;
    this.queries = queries;
  }

  /** Whether a block starts here, rather than a transaction or a column of that name. */
  static boolean atBlock(TokenCursor tokens) {
    SqlToken next = tokens.peek(1);
    return tokens.at("BEGIN")
        && next.kind() == SqlToken.Kind.WORD
        && (STARTS.contains(next.value()) || tokens.peek(2).is(":="));
  }

  /** Takes one statement up to its semicolon, past those inside a block. */
  static String statementText(TokenCursor tokens) {
    SqlToken first = tokens.peek();
    boolean declares = false;
    int depth = 0;
    for (SqlToken before = first;
        !tokens.at(SqlToken.Kind.END) && (depth > 0 || declares || !tokens.at(";"));
        before = tokens.next()) {
      if (before.is(":") || before.is(".")) {
        continue;
      }
      if (atBlock(tokens) || (depth > 0 && tokens.at("CASE"))) {
        declares = false;
        depth++;
      } else if (depth > 0
          && tokens.at("END")
          && !tokens.at("END", "IF")
          && !tokens.at("END", "REPEAT")
          && !before.is("AS")) {
        depth--;
      } else if (tokens.at("DECLARE")
          && (before.equals(first) || before.is("AS"))
          && !before.is("SELECT")) {
        declares = true;
      }
    }
    tokens.require(!tokens.peek().equals(first));
    return tokens.textFrom(first);
  }

  ScriptStatement.Block block() {
    List<ScriptStatement> steps = new ArrayList<>();
    for (boolean declares = tokens.accept("DECLARE");
        declares && !tokens.at("BEGIN");
        tokens.expect(";")) {
      steps.add(declaration());
    }
    tokens.expect("BEGIN");
    steps.addAll(steps());
    List<ScriptStatement.Handler> handlers = new ArrayList<>();
    for (boolean handles = tokens.accept("EXCEPTION"); handles && tokens.accept("WHEN"); ) {
      List<String> names = tokens.list("OR", tokens::identifier);
      tokens.expect("THEN");
      handlers.add(new ScriptStatement.Handler(names, steps()));
    }
    tokens.expect("END");
    return new ScriptStatement.Block(steps, handlers);
  }

  private List<ScriptStatement> steps() {
    List<ScriptStatement> steps = new ArrayList<>();
    do {
      steps.add(step());
      tokens.expect(";");
    } while (!tokens.atAny(ENDS));
    return steps;
  }

  private ScriptStatement step() {
    if (tokens.at("DECLARE") || atBlock(tokens)) {
      return block();
    } else if (tokens.accept("LET")) {
      return declaration();
    } else if (tokens.peek(1).is(":=")) {
      String name = tokens.identifier();
      tokens.next();
      return tokens.accept("ASYNC")
          ? new ScriptStatement.Async(name, tokens.parenthesized(this::childJob))
          : new ScriptStatement.Let(name, false, null, expression());
    } else if (tokens.accept("AWAIT")) {
      return new ScriptStatement.Await(tokens.identifier());
    } else if (tokens.accept("IF")) {
      ScriptStatement choice = choice();
      tokens.expect("END", "IF");
      return choice;
    } else if (tokens.accept("REPEAT")) {
      List<ScriptStatement> body = steps();
      tokens.expect("UNTIL");
      String until = tokens.parenthesized(this::expression);
      tokens.expect("END", "REPEAT");
      return new ScriptStatement.Repeat(body, until);
    } else if (tokens.accept("RETURN")) {
      return new ScriptStatement.Return(expression());
    } else if (tokens.accept("RAISE")) {
      return new ScriptStatement.Raise(tokens.at(";") ? null : tokens.identifier());
    } else if (tokens.accept("NULL")) {
      return new ScriptStatement.Block(List.of(), List.of());
    }
    return new ScriptStatement.Sql(checked(statementText(tokens)));
  }

  private String childJob() {
    SqlToken first = tokens.peek();
    for (int depth = 0; depth > 0 || !tokens.at(")"); tokens.next()) {
      if (tokens.at("(")) {
        depth++;
      } else if (tokens.at(")")) {
        depth--;
      }
    }
    tokens.require(!tokens.peek().equals(first));
    return checked(tokens.textFrom(first));
  }

  private static String checked(String statement) {
    StatementParser.statement(statement, name -> Optional.of(SqlExpression.NULL), false);
    return statement;
  }

  private ScriptStatement choice() {
    String condition = tokens.parenthesized(this::expression);
    tokens.expect("THEN");
    List<ScriptStatement> then = steps();
    if (tokens.accept("ELSEIF")) {
      return new ScriptStatement.If(condition, then, List.of(choice()));
    }
    return new ScriptStatement.If(condition, then, tokens.accept("ELSE") ? steps() : List.of());
  }

  private ScriptStatement declaration() {
    String name = tokens.identifier();
    if (tokens.accept("RESULTSET")) {
      return new ScriptStatement.ResultSet(name);
    } else if (tokens.accept("EXCEPTION")) {
      if (!tokens.accept("(", "-")) {
        return new ScriptStatement.NamedException(name, UNNUMBERED, "");
      }
      int code = -tokens.integer();
      tokens.expect(",");
      String message = tokens.string();
      tokens.expect(")");
      if (code >= UNNUMBERED || code < UNNUMBERED - 999) {
        throw SqlError.invalid("An exception's number must be between -20999 and -20001.");
      }
      return new ScriptStatement.NamedException(name, code, message);
    }
    SqlType type =
        tokens.at(":=") || tokens.at("DEFAULT") ? null : new TypeParser(tokens).columnType();
    return new ScriptStatement.Let(
        name, true, type, tokens.accept(":=") || tokens.accept("DEFAULT") ? expression() : "NULL");
  }

  /** Its variables get their values when it is read again. */
  private String expression() {
    ExpressionParser parser =
        queries.expressions().withVariables(name -> Optional.of(SqlExpression.NULL), false);
    return tokens.textOf(parser::expression);
  }
}
