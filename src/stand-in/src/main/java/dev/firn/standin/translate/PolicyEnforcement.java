package dev.firn.standin.translate;

import dev.firn.standin.catalog.AttachedPolicy;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import java.util.ArrayList;
import java.util.List;

/** Filters and masks rows as their policies say. No role is exempt, not even the owner. */
final class PolicyEnforcement {
  private final Translation translation;
  private final NameScope scope;

  PolicyEnforcement(Translation translation, NameScope scope) {
    this.translation = translation;
    this.scope = scope;
  }

  /** The rows start with the table's columns. Any further fields pass as they are. */
  DuckDbQuery protect(CatalogObject table, DuckDbQuery rows) {
    List<AttachedPolicy> references = AttachedPolicy.on(translation.account(), table);
    if (references.isEmpty()) {
      return rows;
    }
    List<NamedSql> fields = new ArrayList<>(rows.fields());
    String where = "";
    for (AttachedPolicy reference : references) {
      List<Integer> positions =
          reference.arguments().stream().map(table.columns()::indexOf).toList();
      List<TypedSql> arguments = positions.stream().map(rows.terms()::get).toList();
      if (reference.masks()) {
        int position = positions.get(0);
        fields.set(position, new NamedSql(fields.get(position).name(), mask(reference, arguments)));
      } else {
        where = " WHERE " + translation.operators().condition(body(reference.policy(), arguments));
      }
    }
    return DuckDbQuery.from(translation, fields, rows.parenthesized() + where);
  }

  /** The body finds mapping tables from the policy's schema, with the rights of its owner. */
  TypedSql body(CatalogObject policy, List<TypedSql> arguments) {
    String body = policy.query();
    if (body == null) {
      // Release 0.1.0 stored no body.
      return arguments.get(0);
    }
    NameScope inside = scope.insideView(policy);
    for (int i = 0; i < arguments.size(); i++) {
      inside.defineAlias(policy.columns().get(i).name(), arguments.get(i));
    }
    return new ExpressionTranslator(translation, inside)
        .translate(StatementParser.expression(body));
  }

  private TypedSql mask(AttachedPolicy reference, List<TypedSql> arguments) {
    CatalogColumn column = reference.arguments().get(0);
    SqlType type = column.type().is(SqlType.Kind.TEXT) ? SqlType.TEXT : column.type();
    if (reference.status() != AttachedPolicy.Status.ACTIVE) {
      String text = "Column %s cannot be masked: %s".formatted(column.name(), reference.status());
      return TypedSql.cast(DuckDbSql.fail(SqlError.invalid(text)), type);
    }
    return translation.casts().explicit(body(reference.policy(), arguments), type);
  }
}
