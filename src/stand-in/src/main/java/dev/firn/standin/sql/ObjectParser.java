package dev.firn.standin.sql;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the definitions of objects that are made of options, not of columns. */
final class ObjectParser {
  private static final String FLAG = FileParser.FLAG;
  private static final String TEXT = ".*";
  private static final String NUMBER = "\\d{1,9}";
  private static final String SIZE = "X?-?SMALL|MEDIUM|(X{0,3}|X-|[2-6]X-|X[4-6])LARGE";
  private static final String PERIOD = " *\\d{1,6} *(S|SECONDS?|M|MINUTES?|H|HOURS?|DAYS?) *";

  /** The session parameters that a user or a task may have. */
  private static final Map<String, String> PARAMETERS =
      Map.ofEntries(
          entry("AUTOCOMMIT", FLAG),
          entry("DATE_INPUT_FORMAT", TEXT),
          entry("DATE_OUTPUT_FORMAT", TEXT),
          entry("ERROR_ON_NONDETERMINISTIC_MERGE", FLAG),
          entry("LOCK_TIMEOUT", NUMBER),
          entry("QUERY_TAG", TEXT),
          entry("QUOTED_IDENTIFIERS_IGNORE_CASE", FLAG),
          entry("ROWS_PER_RESULTSET", NUMBER),
          entry("STATEMENT_TIMEOUT_IN_SECONDS", NUMBER),
          entry("TIME_INPUT_FORMAT", TEXT),
          entry("TIMESTAMP_INPUT_FORMAT", TEXT),
          entry("TIMEZONE", TEXT));

  private final TokenCursor tokens;
  private final QueryParser queries;
  private final ObjectKind kind;

  ObjectParser(TokenCursor tokens, QueryParser queries, ObjectKind kind) {
    this.tokens = tokens;
    this.queries = queries;
    this.kind = kind;
  }

  static boolean reads(ObjectKind kind) {
    return kind.outsideDatabases() || kind.compareTo(ObjectKind.STAGE) >= 0;
  }

  /** What is no option is kept under its keyword: ON, AFTER, WHEN and AS. */
  DdlStatement.Body body() {
    Map<String, String> properties = new HashMap<>();
    boolean copyGrants = kind.stored() && tokens.accept("COPY", "GRANTS");
    if (kind == ObjectKind.STREAM) {
      if (!tokens.accept("ON", "TABLE")) {
        tokens.expect("ON");
        throw tokens.unsupportedAfter("CREATE STREAM ... ON");
      }
      properties.put("ON", tokens.name().toString());
    } else if (kind == ObjectKind.WAREHOUSE) {
      tokens.accept("WITH");
    }
    properties.putAll(options());
    ParsedQuery query = null;
    String queryText = null;
    GovernanceParser governance = new GovernanceParser(tokens);
    if (kind == ObjectKind.PIPE) {
      tokens.expect("AS");
      properties.put("AS", ScriptParser.statementText(tokens));
    } else if (kind == ObjectKind.TASK) {
      if (tokens.accept("AFTER")) {
        properties.put("AFTER", names());
        properties.putAll(options());
      }
      if (tokens.accept("WHEN")) {
        properties.put("WHEN", condition());
      }
      tokens.expect("AS");
      properties.put("AS", ScriptParser.statementText(tokens));
    } else if (kind == ObjectKind.DYNAMIC_TABLE) {
      do {
        copyGrants |= tokens.accept("COPY", "GRANTS");
      } while (governance.acceptObjectClause(kind));
      tokens.expect("AS");
      SqlToken first = tokens.peek();
      query = queries.query();
      queryText = tokens.textFrom(first);
    }
    String comment = properties.remove("COMMENT");
    return new DdlStatement.Body(
        List.of(),
        List.of(),
        comment,
        query,
        queryText,
        null,
        copyGrants,
        properties,
        governance.declared());
  }

  DdlStatement.Alteration alteration() {
    boolean scheduled = kind == ObjectKind.TASK || kind == ObjectKind.DYNAMIC_TABLE;
    if (tokens.accept("SET")) {
      return new DdlStatement.SetProperties(options(), List.of());
    } else if (tokens.accept("UNSET")) {
      List<String> names = tokens.list(tokens::identifier);
      if (!forms().keySet().containsAll(names)) {
        throw SqlError.unsupported("UNSET " + String.join(", ", names));
      }
      return new DdlStatement.SetProperties(Map.of(), names);
    } else if (kind == ObjectKind.USER
        && tokens.accept("REMOVE", "PROGRAMMATIC", "ACCESS", "TOKEN")) {
      return new DdlStatement.SetProperties(
          Map.of(), List.of(SqlStatement.AddToken.PROPERTY + tokens.identifier()));
    } else if (scheduled && (tokens.at("RESUME") || tokens.at("SUSPEND"))) {
      return set("STATE", tokens.next().is("RESUME") ? "started" : "suspended");
    } else if (kind == ObjectKind.TASK && tokens.accept("MODIFY", "AS")) {
      return set("AS", ScriptParser.statementText(tokens));
    } else if (kind == ObjectKind.TASK && tokens.accept("MODIFY", "WHEN")) {
      return set("WHEN", condition());
    } else if (kind == ObjectKind.TASK && tokens.accept("REMOVE", "WHEN")) {
      return new DdlStatement.SetProperties(Map.of(), List.of("WHEN"));
    } else if (kind == ObjectKind.TASK
        && (tokens.at("ADD", "AFTER") || tokens.at("REMOVE", "AFTER"))) {
      boolean adds = tokens.next().is("ADD");
      tokens.next();
      return new DdlStatement.SetPredecessors(tokens.list(tokens::name), adds);
    } else if ((kind == ObjectKind.DYNAMIC_TABLE || kind == ObjectKind.STAGE)
        && tokens.accept("RENAME", "TO")) {
      return new DdlStatement.Rename(tokens.name());
    }
    throw tokens.unsupportedAfter("ALTER " + kind.keywords() + " ...");
  }

  private static DdlStatement.Alteration set(String name, String value) {
    return new DdlStatement.SetProperties(Map.of(name, value), List.of());
  }

  private String names() {
    return tokens.list(tokens::name).stream().map(ObjectName::toString).collect(joining("\n"));
  }

  private String condition() {
    return tokens.textOf(queries.expressions()::expression);
  }

  private Map<String, String> options() {
    return OptionParser.read(tokens, kind.keywords(), forms());
  }

  private Map<String, String> forms() {
    Map<String, String> forms =
        new HashMap<>(
            switch (kind) {
              case STAGE -> FileParser.FORMAT;
              case PIPE -> Map.of("AUTO_INGEST", "FALSE", "PIPE_EXECUTION_PAUSED", FLAG);
              case STREAM -> Map.of("APPEND_ONLY", FLAG, "SHOW_INITIAL_ROWS", FLAG);
              case DYNAMIC_TABLE ->
                  Map.ofEntries(
                      entry("TARGET_LAG", PERIOD),
                      entry("WAREHOUSE", TEXT),
                      entry("REFRESH_MODE", "AUTO|FULL|INCREMENTAL|ADAPTIVE"),
                      entry("INITIALIZE", "ON_CREATE"));
              case TASK ->
                  Map.ofEntries(
                      entry("WAREHOUSE", TEXT),
                      entry("SCHEDULE", PERIOD),
                      entry("USER_TASK_TIMEOUT_MS", NUMBER),
                      entry("USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", NUMBER),
                      entry("SUSPEND_TASK_AFTER_NUM_FAILURES", NUMBER),
                      entry("ALLOW_OVERLAPPING_EXECUTION", "FALSE"));
              case USER ->
                  Map.ofEntries(
                      entry("TYPE", "SERVICE|PERSON"),
                      entry("LOGIN_NAME", TEXT),
                      entry("DEFAULT_ROLE", TEXT),
                      entry("DEFAULT_WAREHOUSE", TEXT),
                      entry("RSA_PUBLIC_KEY", TEXT),
                      entry("RSA_PUBLIC_KEY_2", TEXT),
                      entry("NETWORK_POLICY", TEXT),
                      entry("DISABLED", FLAG));
              case WAREHOUSE ->
                  Map.ofEntries(
                      entry("WAREHOUSE_SIZE", SIZE),
                      entry("AUTO_SUSPEND", NUMBER + "|NULL"),
                      entry("AUTO_RESUME", FLAG),
                      entry("INITIALLY_SUSPENDED", FLAG),
                      entry("GENERATION", "[12]"),
                      entry("ENABLE_QUERY_ACCELERATION", FLAG),
                      entry("STATEMENT_TIMEOUT_IN_SECONDS", NUMBER));
              case SECURITY_INTEGRATION ->
                  Map.ofEntries(
                      entry("TYPE", "EXTERNAL_OAUTH"),
                      entry("ENABLED", FLAG),
                      entry("EXTERNAL_OAUTH_TYPE", "CUSTOM"),
                      entry("EXTERNAL_OAUTH_ISSUER", TEXT),
                      entry("EXTERNAL_OAUTH_AUDIENCE_LIST", TEXT),
                      entry("EXTERNAL_OAUTH_RSA_PUBLIC_KEY", TEXT),
                      entry("EXTERNAL_OAUTH_TOKEN_USER_MAPPING_CLAIM", TEXT),
                      entry("EXTERNAL_OAUTH_SNOWFLAKE_USER_MAPPING_ATTRIBUTE", "LOGIN_NAME"));
              case NETWORK_POLICY -> Map.of("ALLOWED_IP_LIST", TEXT, "BLOCKED_IP_LIST", TEXT);
              default -> Map.<String, String>of();
            });
    if (kind == ObjectKind.TASK || kind == ObjectKind.USER) {
      forms.putAll(PARAMETERS);
    }
    forms.put("COMMENT", TEXT);
    return forms;
  }
}
