package dev.firn.standin.sql;

import dev.firn.standin.sql.DdlStatement.AlterColumn;
import dev.firn.standin.sql.DdlStatement.Alteration;
import dev.firn.standin.sql.DdlStatement.Body;
import dev.firn.standin.sql.DdlStatement.ColumnChange;
import dev.firn.standin.sql.DdlStatement.ColumnSpec;
import dev.firn.standin.sql.DdlStatement.IfTaken;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads CREATE, ALTER, DROP and COMMENT. */
final class DdlParser {
  private static final Set<String> NEVER_A_COLUMN_UNQUOTED =
      TokenCursor.words("CASE CAST TRY_CAST TRUE FALSE WHEN");
  private static final Set<String> NEVER_A_TABLE_UNQUOTED =
      TokenCursor.words("CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING");
  private static final Set<String> AFTER_AN_UNTYPED_COLUMN =
      TokenCursor.words(", ) COMMENT WITH MASKING TAG");

  private final TokenCursor tokens;
  private final QueryParser queries;
  private final TypeParser types;
  private final GovernanceParser governance;

  DdlParser(TokenCursor tokens, QueryParser queries) {
    this.tokens = tokens;
    this.queries = queries;
    this.types = new TypeParser(tokens);
    this.governance = new GovernanceParser(tokens);
  }

  DdlStatement definition() {
    if (tokens.accept("CREATE")) {
      return create();
    } else if (tokens.accept("DROP")) {
      ObjectKind kind = kind("DROP");
      boolean ifExists = tokens.accept("IF", "EXISTS");
      ObjectName name = tokens.name();
      tokens.accept("CASCADE");
      return new DdlStatement.Drop(kind, name, ifExists);
    } else if (tokens.accept("ALTER")) {
      ObjectKind kind = kind("ALTER");
      boolean ifExists = tokens.accept("IF", "EXISTS");
      return new DdlStatement.Alter(kind, tokens.name(), ifExists, alterations(kind));
    }
    return comment();
  }

  ObjectKind kind(String verb) {
    for (ObjectKind kind : ObjectKind.values()) {
      if (kind != ObjectKind.ACCOUNT && tokens.accept(kind.name().split("_", -1))) {
        return kind;
      }
    }
    throw tokens.unsupportedAfter(verb);
  }

  private DdlStatement comment() {
    tokens.expect("COMMENT");
    boolean ifExists = tokens.accept("IF", "EXISTS");
    tokens.expect("ON");
    boolean ofColumn = tokens.accept("COLUMN");
    ObjectKind kind = ofColumn ? ObjectKind.TABLE : kind("COMMENT ON");
    ObjectName name = tokens.name();
    tokens.expect("IS");
    String comment = tokens.string();
    Alteration alteration =
        ofColumn
            ? new AlterColumn(name.last(), new DdlStatement.SetColumnComment(comment))
            : new DdlStatement.SetComment(comment);
    return new DdlStatement.Alter(
        kind, ofColumn ? name.parent() : name, ifExists, List.of(alteration));
  }

  private DdlStatement create() {
    IfTaken ifTaken = tokens.accept("OR", "REPLACE") ? IfTaken.REPLACE : IfTaken.FAIL;
    boolean isTransient = tokens.accept(DdlStatement.TRANSIENT);
    ObjectKind kind = kind("CREATE");
    if (tokens.accept("IF", "NOT", "EXISTS")) {
      if (ifTaken == IfTaken.REPLACE) {
        throw SqlError.invalid("options IF NOT EXISTS and OR REPLACE are incompatible.");
      }
      ifTaken = IfTaken.KEEP;
    }
    tokens.require(kind.depth() < 3 || !tokens.atAny(NEVER_A_TABLE_UNQUOTED));
    return new DdlStatement.Create(kind, tokens.name(), ifTaken, body(kind, isTransient));
  }

  private Body body(ObjectKind kind, boolean isTransient) {
    if (ObjectParser.reads(kind)) {
      return new ObjectParser(tokens, queries, kind).body();
    }
    boolean relation = kind.namespace() == ObjectKind.TABLE;
    List<ColumnSpec> columns = new ArrayList<>();
    List<String> key = new ArrayList<>();
    boolean clones = kind == ObjectKind.TABLE && tokens.accept(DdlStatement.CLONE);
    ObjectName like =
        clones || (kind == ObjectKind.TABLE && tokens.accept("LIKE")) ? tokens.name() : null;
    String text = null;
    if (kind.protectsData()) {
      columns.addAll(policySignature(kind));
      text = policyBody();
    } else if (relation && like == null && tokens.accept("(")) {
      do {
        element(kind, columns, key);
      } while (tokens.accept(","));
      tokens.expect(")");
    }
    String comment = null;
    boolean copyGrants = false;
    Map<String, String> properties = new HashMap<>();
    if (clones) {
      properties.put(DdlStatement.CLONE, "");
    }
    if (isTransient) {
      properties.put(DdlStatement.TRANSIENT, "TRUE");
    }
    while (true) {
      if (tokens.accept("COMMENT")) {
        tokens.expect("=");
        comment = tokens.string();
      } else if (relation && tokens.accept("COPY", "GRANTS")) {
        copyGrants = true;
      } else if ((kind == ObjectKind.TABLE || kind == ObjectKind.SCHEMA)
          && tokens.accept(DdlStatement.COLLATION, "=")) {
        properties.put(DdlStatement.COLLATION, tokens.string());
      } else if (kind == ObjectKind.TABLE && tokens.accept("CLUSTER", "BY")) {
        properties.putAll(clusteringKey());
      } else if (kind != ObjectKind.VIEW && tokens.accept(DdlStatement.RETENTION, "=")) {
        properties.put(DdlStatement.RETENTION, String.valueOf(tokens.integer()));
      } else if (!skipOption(kind) && !governance.acceptObjectClause(kind)) {
        break;
      }
    }
    ParsedQuery query = null;
    if (relation && like == null && (kind != ObjectKind.TABLE || tokens.at("AS"))) {
      tokens.expect("AS");
      SqlToken first = tokens.peek();
      query = queries.query();
      text = tokens.textFrom(first);
    }
    return new Body(
        columns, key, comment, query, text, like, copyGrants, properties, governance.declared());
  }

  /** Options that change nothing which a client of the stand-in can see. */
  private boolean skipOption(ObjectKind kind) {

    return kind == ObjectKind.TABLE && tokens.accept("CHANGE_TRACKING", "=", "TRUE");
  }

  private Map<String, String> clusteringKey() {
    SqlToken first = tokens.peek();
    String columns =
        queries.expressions().expressions().stream()
            .flatMap(DdlParser::columnsIn)
            .collect(Collectors.joining("\n"));
    return Map.of(
        DdlStatement.CLUSTER_BY,
        tokens.textFrom(first),
        DdlStatement.CLUSTER_COLUMNS,
        columns,
        DdlStatement.RECLUSTERS,
        "TRUE");
  }

  private static Stream<String> columnsIn(SqlExpression expression) {
    if (expression instanceof SqlExpression.Column column) {
      return Stream.of(column.name().last());
    } else if (expression instanceof SqlExpression.Cast cast) {
      return columnsIn(cast.operand());
    } else if (expression instanceof SqlExpression.Call call) {
      return call.arguments().stream().flatMap(DdlParser::columnsIn);
    } else if (expression instanceof SqlExpression.Operator operator) {
      return operator.operands().stream().flatMap(DdlParser::columnsIn);
    }
    return Stream.of();
  }

  private List<ColumnSpec> policySignature(ObjectKind kind) {
    tokens.expect("AS");
    List<ColumnSpec> arguments = tokens.parenthesized(() -> tokens.list(this::column));
    tokens.expect("RETURNS");
    SqlType returned = types.columnType();
    if (kind == ObjectKind.MASKING_POLICY && !returned.is(arguments.get(0).type().kind())) {
      throw SqlError.invalid("Masking policy function argument and return type mismatch.");
    } else if (kind == ObjectKind.ROW_ACCESS_POLICY && !returned.is(SqlType.Kind.BOOLEAN)) {
      throw SqlError.compilation(
          3551, "42601", "Row access policy return type '" + returned + "' is not BOOLEAN.");
    }
    return arguments;
  }

  private String policyBody() {
    tokens.expect("->");
    return tokens.textOf(queries.expressions()::expression);
  }

  private void element(ObjectKind kind, List<ColumnSpec> columns, List<String> key) {
    List<String> declared;
    if (kind == ObjectKind.TABLE && atPrimaryKey()) {
      declared = primaryKey();
    } else {
      ColumnSpec column = column();
      columns.add(column);
      declared = column.primaryKey() ? List.of(column.name()) : List.of();
    }
    if (!declared.isEmpty() && !key.isEmpty()) {
      throw SqlError.invalid("Primary key already exists for the table.");
    }
    key.addAll(declared);
  }

  private boolean atPrimaryKey() {
    return tokens.at("CONSTRAINT") || tokens.at("PRIMARY", "KEY");
  }

  private List<String> primaryKey() {
    if (tokens.accept("CONSTRAINT")) {
      tokens.identifier();
    }
    tokens.expect("PRIMARY", "KEY");
    List<String> columns = tokens.identifiers();
    tokens.accept("RELY");
    return columns;
  }

  private ColumnSpec column() {
    String name = newColumnName();
    SqlType type = tokens.atAny(AFTER_AN_UNTYPED_COLUMN) ? SqlType.NULL : types.columnType();
    boolean nullable = true;
    boolean key = false;
    String defaultValue = null;
    String comment = null;
    while (true) {
      if (tokens.accept("NOT", "NULL")) {
        nullable = false;
      } else if (tokens.accept("PRIMARY", "KEY")) {
        key = true;
      } else if (type.is(SqlType.Kind.NUMBER)
          && (tokens.accept("AUTOINCREMENT") || tokens.accept("IDENTITY"))) {
        defaultValue = identity();
      } else if (tokens.accept("DEFAULT")) {
        defaultValue = tokens.textOf(queries.expressions()::addition);
      } else if (tokens.accept("COMMENT")) {
        comment = tokens.string();
      } else if (!tokens.accept("NULL")
          && !tokens.accept("UNIQUE")
          && !governance.acceptColumnClause(name)) {
        return new ColumnSpec(name, type, nullable, key, defaultValue, comment);
      }
    }
  }

  /** As DESCRIBE TABLE shows it in place of a default. */
  private String identity() {
    List<Integer> numbers = List.of(1, 1);
    if (tokens.at("(")) {
      numbers = tokens.parenthesized(() -> tokens.list(tokens::integer));
    } else if (tokens.accept("START")) {
      int start = tokens.integer();
      tokens.expect("INCREMENT");
      numbers = List.of(start, tokens.integer());
    }
    if (numbers.size() != 2 || numbers.get(1) == 0) {
      throw SqlError.invalid("An identity needs a start and a step.");
    }
    String order = tokens.at("ORDER") || tokens.at("NOORDER") ? tokens.next().value() : "NOORDER";
    return "IDENTITY START %s INCREMENT %s %s".formatted(numbers.get(0), numbers.get(1), order);
  }

  private String newColumnName() {
    tokens.require(!tokens.atAny(NEVER_A_COLUMN_UNQUOTED));
    String name = tokens.identifier();
    if (name.equals("CONSTRAINT") || ExpressionParser.WITHOUT_PARENTHESES.contains(name)) {
      throw SqlError.invalid("invalid column definition name '" + name + "' (ANSI reserved)");
    }
    return name;
  }

  private List<Alteration> alterations(ObjectKind kind) {
    List<Alteration> governing = governance.alterations(kind);
    if (!governing.isEmpty()) {
      return governing;
    } else if (kind.protectsData() && tokens.accept("SET", "BODY")) {
      return List.of(new DdlStatement.SetBody(policyBody()));
    } else if ((kind == ObjectKind.DYNAMIC_TABLE || kind == ObjectKind.VIEW)
        && tokens.accept("ALTER")) {
      return tokens.list(this::commentColumn);
    } else if (ObjectParser.reads(kind)) {
      return List.of(new ObjectParser(tokens, queries, kind).alteration());
    } else if (tokens.accept("RENAME", "TO")) {
      return List.of(new DdlStatement.Rename(tokens.name()));
    } else if (tokens.accept("SET", "COMMENT", "=")) {
      return List.of(new DdlStatement.SetComment(tokens.string()));
    } else if (tokens.accept("UNSET", "COMMENT")) {
      return List.of(new DdlStatement.SetComment(null));
    } else if (kind == ObjectKind.TABLE) {
      return tableAlterations();
    }
    throw tokens.unsupportedAfter("ALTER " + kind + " ...");
  }

  private List<Alteration> tableAlterations() {
    if (tokens.accept("SWAP", "WITH")) {
      return List.of(new DdlStatement.Swap(tokens.name()));
    } else if (tokens.accept("CLUSTER", "BY")) {
      return set(clusteringKey());
    } else if (tokens.accept("DROP", "CLUSTERING", "KEY")) {
      return unset(DdlStatement.CLUSTER_BY, DdlStatement.CLUSTER_COLUMNS, DdlStatement.RECLUSTERS);
    } else if (tokens.accept("RESUME", "RECLUSTER")) {
      return set(Map.of(DdlStatement.RECLUSTERS, "TRUE"));
    } else if (tokens.accept("SET", DdlStatement.RETENTION, "=")) {
      return set(Map.of(DdlStatement.RETENTION, String.valueOf(tokens.integer())));
    } else if (tokens.accept("UNSET", DdlStatement.RETENTION)) {
      return unset(DdlStatement.RETENTION);
    } else if (tokens.accept("RENAME", "COLUMN")) {
      String column = tokens.identifier();
      tokens.expect("TO");
      return List.of(new AlterColumn(column, new DdlStatement.SetName(newColumnName())));
    } else if (tokens.accept("ADD")) {
      if (atPrimaryKey()) {
        return List.of(new DdlStatement.SetPrimaryKey(primaryKey()));
      }
      tokens.accept("COLUMN");
      List<Alteration> added = tokens.list(this::addColumn);
      added.addAll(governance.declared());
      return added;
    } else if (tokens.accept("DROP", "PRIMARY", "KEY")) {
      return List.of(new DdlStatement.SetPrimaryKey(List.of()));
    } else if (tokens.accept("DROP")) {
      tokens.accept("COLUMN");
      boolean ifExists = tokens.accept("IF", "EXISTS");
      return tokens.list(() -> new DdlStatement.DropColumn(tokens.identifier(), ifExists));
    } else if (tokens.accept("ALTER") || tokens.accept("MODIFY")) {
      return tokens.at("(")
          ? tokens.parenthesized(() -> tokens.list(this::alterColumn))
          : tokens.list(this::alterColumn);
    }
    throw tokens.unsupportedAfter("ALTER TABLE ...");
  }

  private static List<Alteration> set(Map<String, String> properties) {
    return List.of(new DdlStatement.SetProperties(properties, List.of()));
  }

  private static List<Alteration> unset(String... properties) {
    return List.of(new DdlStatement.SetProperties(Map.of(), List.of(properties)));
  }

  private Alteration addColumn() {
    boolean ifNotExists = tokens.accept("IF", "NOT", "EXISTS");
    ColumnSpec column = column();
    if (ifNotExists && (column.defaultValue() != null || column.primaryKey())) {
      throw SqlError.invalid("IF NOT EXISTS cannot be used with a default or a key.");
    }
    return new DdlStatement.AddColumn(column, ifNotExists);
  }

  private Alteration commentColumn() {
    tokens.accept("COLUMN");
    String column = tokens.identifier();
    tokens.require(tokens.at("COMMENT") || tokens.at("UNSET", "COMMENT"));
    return new AlterColumn(column, columnChange());
  }

  private Alteration alterColumn() {
    tokens.accept("COLUMN");
    return new AlterColumn(tokens.identifier(), columnChange());
  }

  private ColumnChange columnChange() {
    if (tokens.accept("DROP", "NOT", "NULL")) {
      return new DdlStatement.SetNullable(true);
    } else if (tokens.accept("SET", "NOT", "NULL") || tokens.accept("NOT", "NULL")) {
      return new DdlStatement.SetNullable(false);
    } else if (tokens.accept("DROP", "DEFAULT")) {
      return new DdlStatement.DropDefault();
    } else if (tokens.accept("COMMENT")) {
      return new DdlStatement.SetColumnComment(tokens.string());
    } else if (tokens.accept("UNSET", "COMMENT")) {
      return new DdlStatement.SetColumnComment(null);
    } else if (tokens.accept("SET")) {
      tokens.expect("DATA", "TYPE");
    } else {
      tokens.accept("TYPE");
    }
    return new DdlStatement.SetType(types.columnType());
  }
}
