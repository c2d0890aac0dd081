package dev.firn.standin.translate;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.metadata.AccessDescriptions;
import dev.firn.standin.translate.metadata.ShowAndDescribe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Translates one statement against one catalog. */
public final class StatementTranslator {
  public static final String SERVER_VERSION = "9.0.0";
  public static final Duration AUTO_SUSPEND = Duration.ofSeconds(60);

  private final Translation translation;
  private final NameScope root;

  public StatementTranslator(Catalog catalog, SessionContext session, VisibleTables tables) {
    this.translation = new Translation(catalog, session, tables);
    this.root = new NameScope(session);
  }

  public QueryPlan query(ParsedQuery query) {
    return plan(translation.query(query, root));
  }

  /** The columns that a view of this full name would have. */
  public List<CatalogColumn> viewColumns(CatalogObject view, ParsedQuery query) {
    return plan(translation.query(query, root.insideView(view))).columns();
  }

  /** Fails if the body of a masking or row access policy does not compile. */
  public void checkPolicy(CatalogObject policy) {
    List<TypedSql> arguments =
        policy.columns().stream()
            .map(column -> new TypedSql(column.storedAs(), column.type()))
            .toList();
    SqlType returned = new PolicyEnforcement(translation, root).body(policy, arguments).type();
    SqlType declared =
        policy.kind() == ObjectKind.MASKING_POLICY ? arguments.get(0).type() : SqlType.BOOLEAN;
    if (!Coercion.allowed(returned, declared)) {
      throw SqlError.invalid(
          "Declared return type '%s' is incompatible with actual return type '%s'"
              .formatted(declared, returned));
    }
  }

  /** Empty unless the statement is a query, SHOW or DESCRIBE. */
  public Optional<QueryPlan> plan(SqlStatement statement) {
    if (statement instanceof SqlStatement.Select select) {
      return Optional.of(query(select.query()));
    } else if (statement instanceof SqlStatement.Show show) {
      return Optional.of(plan(new ShowAndDescribe(translation).show(show)));
    } else if (statement instanceof SqlStatement.ShowGrants show) {
      return Optional.of(plan(new AccessDescriptions(translation).grants(show)));
    } else if (statement instanceof SqlStatement.Describe describe) {
      return Optional.of(plan(new ShowAndDescribe(translation).describe(describe)));
    }
    return Optional.empty();
  }

  /** The rows that a COPY makes of a file's records, without MATCH_BY_COLUMN_NAME. */
  public DmlPlan copy(
      SqlStatement.Copy copy, CatalogObject table, ParsedQuery.StagedRecords records) {
    List<ParsedQuery.Item> items = copy.items();
    if (items.isEmpty()) {
      if (records.type().semiStructured()
          && (table.columns().size() != 1 || !table.columns().get(0).type().semiStructured())) {
        throw SqlError.compilation(
            2019,
            "0A000",
            "JSON file format can produce one and only one column of type variant, object, or array. Load data into separate columns using the MATCH_BY_COLUMN_NAME copy option or copy with transformation.");
      }
      items =
          IntStream.rangeClosed(1, records.fields())
              .mapToObj(i -> new SqlExpression.Column(ObjectName.of("$" + i)))
              .map(field -> new ParsedQuery.Item(field, "", false))
              .toList();
    }
    ParsedQuery select = ParsedQuery.Select.of(items, records);
    return new DmlTranslator(translation)
        .fill(
            table,
            copy.columns().stream().map(ObjectName::of).toList(),
            translation.query(select, root));
  }

  /** The stored tables and streams that what was translated so far reads. */
  public Set<CatalogObject> read() {
    return translation.read();
  }

  public DmlPlan change(SqlStatement.Dml statement) {
    return new DmlTranslator(translation).translate(statement);
  }

  /** The first rows of a table that CREATE TABLE AS makes. */
  public DmlPlan fill(CatalogObject table, ParsedQuery query) {
    return new DmlTranslator(translation).fill(table, List.of(), translation.query(query, root));
  }

  /** The value that a column gets where none is given, as a DuckDB expression. */
  public String defaultOf(CatalogColumn column) {
    return new DmlTranslator(translation).defaultOf(column);
  }

  /** Whether what was translated so far reads a table, and so needs a warehouse. */
  public boolean readsTables() {
    return translation.readsTables();
  }

  private static QueryPlan plan(DuckDbQuery rows) {
    List<CatalogColumn> columns = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (NamedSql field : rows.fields()) {
      SqlType type = field.term().is(SqlType.Kind.NULL) ? SqlType.TEXT : field.term().type();
      CatalogColumn column = CatalogColumn.of(columns.size() + 1, field.name(), type);
      columns.add(column);
      items.add(DuckDbSql.cast(field.term().sql(), type) + " AS " + column.storedAs());
    }
    return new QueryPlan(
        "SELECT " + String.join(", ", items) + " FROM " + rows.parenthesized(), columns);
  }
}
