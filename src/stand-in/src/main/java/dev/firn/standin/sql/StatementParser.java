package dev.firn.standin.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.sql.SqlStatement.Assignment;
import dev.firn.standin.sql.SqlStatement.Control;
import dev.firn.standin.sql.SqlStatement.When;
import dev.firn.standin.sql.SqlToken.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads statements. Whatever its grammar lacks is refused by name. */
public final class StatementParser {
  private static final Set<String> USABLE = TokenCursor.words("DATABASE SCHEMA WAREHOUSE ROLE");
  private static final Set<String> SHOWN =
      TokenCursor.words(
          "DATABASES SCHEMAS TABLES VIEWS CHANNELS COLUMNS WAREHOUSES PARAMETERS STAGES PIPES STREAMS TASKS ROLES USERS");
  private static final Set<String> ABOUT_FILES =
      TokenCursor.words("COPY PUT GET LIST LS REMOVE RM");
  private static final List<String> SCOPES = List.of("ACCOUNT", "DATABASE", "SCHEMA", "TABLE");
  private static final Set<String> DEFINITIONS = TokenCursor.words("CREATE ALTER DROP COMMENT");

  /** The most that Snowflake advises. It does not say what becomes of more. */
  private static final int MOST_SCRIPT_BYTES = 100_000;

  private final TokenCursor tokens;
  private final QueryParser queries;
  private final ExpressionParser expressions;

  private StatementParser(String text, IntFunction<SqlExpression> binds) {
    this.tokens = new TokenCursor(text);
    this.queries = new QueryParser(tokens, binds);
    this.expressions = queries.expressions();
  }

  /** The statements of a request, without their semicolons. */
  public static List<String> split(String text) {
    List<String> statements = new ArrayList<>();
    TokenCursor tokens = new TokenCursor(text);
    for (int start = 0; !tokens.at(Kind.END); ) {
      if (tokens.at(";")) {
        start = tokens.next().end();
      } else {
        ScriptParser.statementText(tokens);
        statements.add(text.substring(start, tokens.peek().start()).strip());
      }
    }
    return statements;
  }

  /**
   * Reads one statement.
   *
   * @param binds the value of each bind variable, counted from 1
   */
  public static SqlStatement statement(String text, IntFunction<SqlExpression> binds) {
    StatementParser parser = new StatementParser(text, binds);
    SqlStatement statement = parser.anyStatement();
    parser.tokens.expectEnd();
    return statement;
  }

  /** Reads the one statement of a pipe, a task or an EXECUTE IMMEDIATE. */
  public static SqlStatement statement(String text) {
    List<String> statements = split(text);
    if (statements.size() != 1) {
      throw SqlError.invalid(
          "Expected one statement or block, but found " + statements.size() + ".");
    }
    return statement(statements.get(0), StatementParser::unbound);
  }

  /**
   * Reads a statement of a block.
   *
   * @param bare whether variables need no colon outside subqueries, as in the block's expressions
   */
  public static SqlStatement statement(
      String text, Function<String, Optional<SqlExpression>> variables, boolean bare) {
    StatementParser parser = new StatementParser(text, StatementParser::unbound);
    parser.expressions.withVariables(variables, bare);
    SqlStatement statement = parser.anyStatement();
    parser.tokens.expectEnd();
    return statement;
  }

  /** Reads the stored query of a view. */
  public static ParsedQuery query(String text) {
    return new StatementParser(text, StatementParser::unbound).queries.query();
  }

  /** Reads the stored default of a column. */
  public static SqlExpression expression(String text) {
    return new StatementParser(text, StatementParser::unbound).expressions.expression();
  }

  private static SqlExpression unbound(int position) {
    throw SqlError.unbound(position);
  }

  private SqlStatement anyStatement() {
    if (tokens.at("SELECT") || tokens.at("WITH") || tokens.at("(")) {
      return new SqlStatement.Select(queries.query());
    } else if (tokens.accept("INSERT")) {
      return insert();
    } else if (tokens.accept("UPDATE")) {
      return new SqlStatement.Update(
          queries.table(),
          assignments(),
          tokens.accept("FROM") ? queries.from() : null,
          queries.clause("WHERE"));
    } else if (tokens.accept("DELETE")) {
      tokens.expect("FROM");
      return new SqlStatement.Delete(
          queries.table(), tokens.accept("USING") ? queries.from() : null, queries.clause("WHERE"));
    } else if (tokens.accept("MERGE")) {
      return merge();
    } else if (tokens.accept("TRUNCATE")) {
      tokens.accept("TABLE");
      boolean ifExists = tokens.accept("IF", "EXISTS");
      return new SqlStatement.Truncate(tokens.name(), ifExists);
    } else if (tokens.at("DECLARE") || ScriptParser.atBlock(tokens)) {
      return script();
    } else if (tokens.accept("EXECUTE", "IMMEDIATE")) {
      return new SqlStatement.Immediate(tokens.string());
    } else if (tokens.accept("EXECUTE", "TASK")) {
      return new SqlStatement.ExecuteTask(tokens.name());
    } else if (tokens.at("ALTER", "DYNAMIC", "TABLE") && tokens.endsWith("REFRESH")) {
      tokens.expect("ALTER", "DYNAMIC", "TABLE");
      ObjectName table = tokens.name();
      tokens.expect("REFRESH");
      return new SqlStatement.Refresh(table);
    } else if (tokens.at("ALTER", "USER") && tokens.peek(3).is("ADD")) {
      tokens.expect("ALTER", "USER");
      ObjectName user = tokens.name();
      tokens.expect("ADD", "PROGRAMMATIC", "ACCESS", "TOKEN");
      return new SqlStatement.AddToken(
          user,
          tokens.identifier(),
          OptionParser.read(
              tokens,
              "a token",
              Map.of(
                  "ROLE_RESTRICTION",
                  ".*",
                  "DAYS_TO_EXPIRY",
                  "[1-9]\\d?|[12]\\d\\d|3[0-5]\\d|36[0-5]")));
    } else if (tokens.at("ALTER", "WAREHOUSE") && tokens.peek(3).is("SUSPEND")) {
      tokens.expect("ALTER", "WAREHOUSE");
      ObjectName warehouse = tokens.name();
      tokens.expect("SUSPEND");
      return new SqlStatement.SuspendWarehouse(warehouse);
    } else if (tokens.accept("BEGIN", "TRANSACTION") || tokens.accept("START", "TRANSACTION")) {
      return Control.BEGIN;
    } else if (tokens.at("BEGIN") || tokens.at("COMMIT") || tokens.at("ROLLBACK")) {
      Control control = Control.valueOf(tokens.next().value());
      tokens.accept("WORK");
      return control;
    } else if (tokens.accept("USE")) {
      return use();
    } else if (tokens.accept("ALTER", "SESSION")) {
      return alterSession();
    } else if (tokens.at("GRANT") || tokens.at("REVOKE")) {
      return new GrantParser(tokens, queries).grant();
    } else if (tokens.accept("SHOW", "GRANTS")) {
      return new GrantParser(tokens, queries).show();
    } else if (tokens.accept("SHOW")) {
      return show();
    } else if (tokens.accept("DESCRIBE") || tokens.accept("DESC")) {
      return new SqlStatement.Describe(
          new DdlParser(tokens, queries).kind("DESCRIBE"), tokens.name());
    } else if (tokens.atAny(ABOUT_FILES)) {
      return new FileParser(tokens, queries).statement();
    } else if (tokens.atAny(DEFINITIONS)) {
      return new DdlParser(tokens, queries).definition();
    }
    throw tokens.unsupportedAfter("");
  }

  private SqlStatement script() {
    SqlToken first = tokens.peek();
    ScriptStatement.Block block = new ScriptParser(tokens, queries).block();
    if (tokens.textFrom(first).getBytes(UTF_8).length > MOST_SCRIPT_BYTES) {
      throw SqlError.unsupported("a Scripting block of over 100 KB");
    }
    return new SqlStatement.Script(block);
  }

  private SqlStatement insert() {
    boolean overwrite = tokens.accept("OVERWRITE");
    tokens.expect("INTO");
    ObjectName table = tokens.name();
    List<String> columns =
        tokens.at("(") && !queries.atSubquery() ? tokens.identifiers() : List.of();
    ParsedQuery rows = tokens.at("VALUES") ? queries.values() : queries.query();
    return new SqlStatement.Insert(table, columns, rows, overwrite);
  }

  private List<Assignment> assignments() {
    tokens.expect("SET");
    return tokens.list(
        () -> {
          ObjectName column = tokens.name();
          tokens.expect("=");
          return new Assignment(column, expressions.expression());
        });
  }

  private SqlStatement merge() {
    tokens.expect("INTO");
    ParsedQuery.Table target = queries.table();
    tokens.expect("USING");
    ParsedQuery.From source = queries.source();
    tokens.expect("ON");
    SqlExpression on = expressions.expression();
    List<When> clauses = new ArrayList<>();
    Set<Boolean> caughtAll = new HashSet<>();
    do {
      tokens.expect("WHEN");
      boolean matched = !tokens.accept("NOT");
      tokens.expect("MATCHED");
      if (caughtAll.contains(matched)) {
        throw SqlError.invalid(
            "Unreachable merge case: a WHEN clause without AND must be the last of its kind.");
      }
      When clause = when(matched);
      if (clause.condition() == null) {
        caughtAll.add(matched);
      }
      clauses.add(clause);
    } while (tokens.at("WHEN"));
    return new SqlStatement.Merge(target, source, on, clauses);
  }

  private When when(boolean matched) {
    SqlExpression condition = queries.clause("AND");
    tokens.expect("THEN");
    if (!matched) {
      tokens.expect("INSERT");
      List<ObjectName> columns =
          tokens.at("(") ? tokens.parenthesized(() -> tokens.list(tokens::name)) : List.of();
      tokens.expect("VALUES");
      return new When(Action.INSERT, condition, columns, expressions.expressions());
    } else if (tokens.accept("DELETE")) {
      return new When(Action.DELETE, condition, List.of(), List.of());
    }
    tokens.expect("UPDATE");
    List<Assignment> set = assignments();
    return new When(
        Action.UPDATE,
        condition,
        set.stream().map(Assignment::column).toList(),
        set.stream().map(Assignment::value).toList());
  }

  private SqlStatement use() {
    if (tokens.atAny(USABLE)) {
      return new SqlStatement.Use(tokens.next().value(), tokens.name());
    }
    ObjectName name = tokens.name();
    return new SqlStatement.Use(name.parts().size() == 1 ? "DATABASE" : "SCHEMA", name);
  }

  private SqlStatement alterSession() {
    if (tokens.accept("UNSET")) {
      return new SqlStatement.AlterSession(Map.of(), tokens.list(tokens::identifier));
    }
    tokens.expect("SET");
    Map<String, String> values = new LinkedHashMap<>();
    do {
      String parameter = tokens.identifier();
      tokens.expect("=");
      values.put(parameter, tokens.next().value());
    } while (tokens.accept(",") || tokens.atIdentifier());
    return new SqlStatement.AlterSession(values, List.of());
  }

  private SqlStatement show() {
    String what;
    if (tokens.accept("PRIMARY", "KEYS")) {
      what = "PRIMARY KEYS";
    } else if (tokens.accept("DYNAMIC", "TABLES")) {
      what = "DYNAMIC_TABLES";
    } else if (tokens.atAny(SHOWN)) {
      what = tokens.next().value();
    } else {
      throw tokens.unsupportedAfter("SHOW");
    }
    String like = tokens.accept("LIKE") ? tokens.string() : null;
    if (what.equals("PARAMETERS")
        && (tokens.accept("IN", "WAREHOUSE") || tokens.accept("FOR", "WAREHOUSE"))) {
      return new SqlStatement.Show(what, like, null, tokens.name(), null);
    } else if (!tokens.accept("IN") || (what.equals("PARAMETERS") && tokens.accept("SESSION"))) {
      return new SqlStatement.Show(what, like, null, null, page(what));
    }
    Integer depth = null;
    if (tokens.accept("VIEW")) {
      depth = ObjectKind.VIEW.depth();
    } else if (tokens.atAny(Set.copyOf(SCOPES))) {
      depth = SCOPES.indexOf(tokens.next().value());
    }
    ObjectName scope = depth != null && tokens.at(Kind.END) ? null : tokens.name();
    return new SqlStatement.Show(what, like, depth, scope, page(what));
  }

  private SqlStatement.@Nullable Page page(String what) {
    return what.matches("(DYNAMIC_)?TABLES|VIEWS|TASKS|STREAMS") && tokens.accept("LIMIT")
        ? new SqlStatement.Page(tokens.integer(), tokens.accept("FROM") ? tokens.string() : "")
        : null;
  }
}
