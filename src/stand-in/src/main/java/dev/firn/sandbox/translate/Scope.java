package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.SqlError;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What names mean at one level of a statement. */
final class Scope {
  private static final int MAX_NESTED_VIEWS = 20;

  private final @Nullable Scope outer;
  private final Context context;
  private final int viewDepth;
  private final Source source;
  private final Map<String, Term> aliases = new HashMap<>();
  private final Map<String, Rows> commonTables = new HashMap<>();

  Scope(Context context) {
    this(null, context, 0, Source.NONE);
  }

  private Scope(@Nullable Scope outer, Context context, int viewDepth, Source source) {
    this.outer = outer;
    this.context = context;
    this.viewDepth = viewDepth;
    this.source = source;
  }

  Scope inner(Source from) {
    return new Scope(this, context, viewDepth, from);
  }

  /** A view sees nothing of the statement around it, and finds tables from its own schema. */
  Scope insideView(Entry view) {
    if (viewDepth == MAX_NESTED_VIEWS) {
      throw SqlError.invalid(
          "View '" + view.name() + "' is nested too deeply or refers to itself.");
    }
    return new Scope(
        null,
        context.withPath(view.name().parent()).withRole(view.owner()),
        viewDepth + 1,
        Source.NONE);
  }

  Context context() {
    return context;
  }

  void defineAlias(String name, Term term) {
    aliases.putIfAbsent(name, term);
  }

  /** The SQL of the rows is the name that the table has in DuckDB. */
  void defineTable(String name, Rows rows) {
    commonTables.put(name, rows);
  }

  Optional<Rows> commonTable(Name name) {
    Rows found = name.parts().size() == 1 ? commonTables.get(name.last()) : null;
    return found != null || outer == null ? Optional.ofNullable(found) : outer.commonTable(name);
  }

  /** A column wins over an alias of the select list, and both over an outer query. */
  Term resolve(Name name) {
    List<Field> candidates = source.fieldsOf(name.parent());
    List<Field> found =
        candidates.stream().filter(field -> field.name().equals(name.last())).toList();
    if (found.size() > 1) {
      throw SqlError.compilation(2028, "42601", "ambiguous column name '" + name + "'");
    } else if (found.size() == 1) {
      return found.get(0).term();
    }
    if (name.last().matches("\\$[1-9]\\d{0,3}")) {
      int position = Integer.parseInt(name.last().substring(1));
      if (position <= candidates.size()) {
        return candidates.get(position - 1).term();
      }
    }
    Term alias = name.parts().size() == 1 ? aliases.get(name.last()) : null;
    if (alias != null) {
      return alias;
    } else if (outer == null) {
      throw SqlError.invalidIdentifier(name);
    }
    return outer.resolve(name);
  }

  List<Field> expand(Expr.Star star) {
    List<Field> fields = source.fieldsOf(star.qualifier());
    for (String excluded : star.excluded()) {
      if (fields.stream().noneMatch(field -> field.name().equals(excluded))) {
        throw SqlError.invalidIdentifier(Name.of(excluded));
      }
    }
    List<Field> kept =
        fields.stream().filter(field -> !star.excluded().contains(field.name())).toList();
    if (kept.isEmpty()) {
      throw SqlError.invalidIdentifier(star.qualifier().child("*"));
    }
    return kept;
  }
}
