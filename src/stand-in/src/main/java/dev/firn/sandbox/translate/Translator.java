package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Translates one statement against one catalog. */
public final class Translator {
  public static final String SERVER_VERSION = "9.0.0";
  public static final Duration AUTO_SUSPEND = Duration.ofSeconds(60);

  private final Translation translation;

  public Translator(Catalog catalog, Context session, Tables tables) {
    this.translation = new Translation(catalog, session, tables);
  }

  public Plan query(Query query) {
    return plan(rows(query, new Scope(translation.session())));
  }

  /** The columns that a view of this full name would have. */
  public List<Column> viewColumns(Entry view, Query query) {
    return plan(rows(query, new Scope(translation.session()).insideView(view))).columns();
  }

  /** Fails if the body of a masking or row access policy does not compile. */
  public void checkPolicy(Entry policy) {
    List<Term> arguments =
        policy.columns().stream()
            .map(column -> new Term(column.storedAs(), column.type()))
            .toList();
    Type returned =
        new PolicyEnforcement(translation, new Scope(translation.session()))
            .body(policy, arguments)
            .type();
    Type declared =
        policy.kind() == ObjectKind.MASKING_POLICY ? arguments.get(0).type() : Type.BOOLEAN;
    if (!Coercion.allowed(returned, declared)) {
      throw SqlError.invalid(
          "Declared return type '%s' is incompatible with actual return type '%s'"
              .formatted(declared, returned));
    }
  }

  public Plan show(Statement.Show show) {
    return plan(new Descriptions(translation).show(show));
  }

  public Plan show(Statement.ShowGrants show) {
    return plan(new AccessDescriptions(translation).grants(show));
  }

  public Plan describe(Statement.Describe describe) {
    return plan(new Descriptions(translation).describe(describe));
  }

  /** The rows that a COPY makes of documents, without MATCH_BY_COLUMN_NAME. */
  public Change copy(Statement.Copy copy, Entry table, String documents) {
    List<Query.Item> items = copy.items();
    if (items.isEmpty()) {
      if (table.columns().size() != 1 || !table.columns().get(0).type().semiStructured()) {
        throw SqlError.compilation(
            2019,
            "0A000",
            "JSON file format can produce one and only one column of type variant, object, or array. Load data into separate columns using the MATCH_BY_COLUMN_NAME copy option or copy with transformation.");
      }
      items = List.of(new Query.Item(new Expr.Column(Name.of("$1")), "$1", false));
    }
    Query select =
        new Query.Select(
            false,
            items,
            new Query.Documents(documents, copy.alias()),
            null,
            false,
            List.of(),
            null,
            null);
    return new Changes(translation)
        .fill(
            table,
            copy.columns().stream().map(Name::of).toList(),
            rows(select, new Scope(translation.session())));
  }

  /** The stored tables and streams that what was translated so far reads. */
  public Set<Entry> read() {
    return translation.read();
  }

  public Change change(Statement.Dml statement) {
    return new Changes(translation).translate(statement);
  }

  /** The first rows of a table that CREATE TABLE AS makes. */
  public Change fill(Entry table, Query query) {
    return new Changes(translation)
        .fill(table, List.of(), rows(query, new Scope(translation.session())));
  }

  /** The value that a column gets where none is given, as a DuckDB expression. */
  public String defaultOf(Column column) {
    return new Changes(translation).defaultOf(column);
  }

  /** Whether what was translated so far reads a table, and so needs a warehouse. */
  public boolean readsTables() {
    return translation.readsTables();
  }

  private Rows rows(Query query, Scope scope) {
    return new Queries(translation).translate(query, scope);
  }

  private static Plan plan(Rows rows) {
    List<Column> columns = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (Field field : rows.fields()) {
      Type type = field.term().is(Type.Kind.NULL) ? Type.TEXT : field.term().type();
      Column column = Column.of(columns.size() + 1, field.name(), type);
      columns.add(column);
      items.add(Duck.cast(field.term().sql(), type) + " AS " + column.storedAs());
    }
    return new Plan(
        "SELECT " + String.join(", ", items) + " FROM " + rows.parenthesized(), columns);
  }
}
