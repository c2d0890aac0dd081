package dev.firn.standin.translate;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What names mean at one level of a statement. */
public final class NameScope {
  private static final int MAX_NESTED_VIEWS = 20;

  private final @Nullable NameScope outer;
  private final SessionContext context;
  private final int viewDepth;
  private final FromClause source;
  private final Map<String, TypedSql> aliases = new HashMap<>();
  private final Map<String, DuckDbQuery> commonTables = new HashMap<>();

  NameScope(SessionContext context) {
    this(null, context, 0, FromClause.NONE);
  }

  private NameScope(
      @Nullable NameScope outer, SessionContext context, int viewDepth, FromClause source) {
    this.outer = outer;
    this.context = context;
    this.viewDepth = viewDepth;
    this.source = source;
  }

  NameScope inner(FromClause from) {
    return new NameScope(this, context, viewDepth, from);
  }

  /** A view sees nothing of the statement around it, and finds tables from its own schema. */
  NameScope insideView(CatalogObject view) {
    if (viewDepth == MAX_NESTED_VIEWS) {
      throw SqlError.invalid(
          "View '" + view.name() + "' is nested too deeply or refers to itself.");
    }
    return new NameScope(
        null,
        context.withPath(view.name().parent()).withRole(view.owner()),
        viewDepth + 1,
        FromClause.NONE);
  }

  public SessionContext context() {
    return context;
  }

  void defineAlias(String name, TypedSql term) {
    aliases.putIfAbsent(name, term);
  }

  /** The SQL of the rows is the name that the table has in DuckDB. */
  void defineTable(String name, DuckDbQuery rows) {
    commonTables.put(name, rows);
  }

  Optional<DuckDbQuery> commonTable(ObjectName name) {
    DuckDbQuery found = name.parts().size() == 1 ? commonTables.get(name.last()) : null;
    return found != null || outer == null ? Optional.ofNullable(found) : outer.commonTable(name);
  }

  /** A column wins over an alias of the select list, and both over an outer query. */
  TypedSql resolve(ObjectName name) {
    List<NamedSql> candidates = source.fieldsOf(name.parent());
    List<NamedSql> found =
        candidates.stream().filter(field -> field.name().equals(name.last())).toList();
    if (found.size() > 1) {
      throw SqlError.compilation(2028, "42601", "ambiguous column name '" + name + "'");
    } else if (found.size() == 1) {
      return found.get(0).term();
    }
    if (name.last().matches("\\$[1-9]\\d{0,3}")) {
      int position = Integer.parseInt(name.last().substring(1));
      if (candidates.stream().anyMatch(field -> field.name().equals("METADATA$FILENAME"))) {
        // A field that the records of a staged file lack.
        return TypedSql.cast("NULL", candidates.get(0).term().type());
      } else if (position <= candidates.size()) {
        return candidates.get(position - 1).term();
      }
    }
    TypedSql alias = name.parts().size() == 1 ? aliases.get(name.last()) : null;
    if (alias != null) {
      return alias;
    } else if (outer == null) {
      throw SqlError.invalidIdentifier(name);
    }
    return outer.resolve(name);
  }

  List<NamedSql> expand(SqlExpression.Star star) {
    List<NamedSql> fields = source.fieldsOf(star.qualifier());
    for (String excluded : star.excluded()) {
      if (fields.stream().noneMatch(field -> field.name().equals(excluded))) {
        throw SqlError.invalidIdentifier(ObjectName.of(excluded));
      }
    }
    List<NamedSql> kept =
        fields.stream().filter(field -> !star.excluded().contains(field.name())).toList();
    if (kept.isEmpty()) {
      throw SqlError.invalidIdentifier(star.qualifier().child("*"));
    }
    return kept;
  }
}
