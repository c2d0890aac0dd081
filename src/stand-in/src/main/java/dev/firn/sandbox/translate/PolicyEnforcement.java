package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.PolicyReference;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayList;
import java.util.List;

/** Filters and masks rows as their policies say. No role is exempt, not even the owner. */
final class PolicyEnforcement {
  private final Translation translation;
  private final Scope scope;

  PolicyEnforcement(Translation translation, Scope scope) {
    this.translation = translation;
    this.scope = scope;
  }

  /** The rows start with the table's columns. Any further fields pass as they are. */
  Rows protect(Entry table, Rows rows) {
    List<PolicyReference> references = PolicyReference.on(translation.account(), table);
    if (references.isEmpty()) {
      return rows;
    }
    List<Field> fields = new ArrayList<>(rows.fields());
    String where = "";
    for (PolicyReference reference : references) {
      List<Integer> positions =
          reference.arguments().stream().map(table.columns()::indexOf).toList();
      List<Term> arguments = positions.stream().map(rows.terms()::get).toList();
      if (reference.masks()) {
        int position = positions.get(0);
        fields.set(position, new Field(fields.get(position).name(), mask(reference, arguments)));
      } else {
        where = " WHERE " + translation.operators().condition(body(reference.policy(), arguments));
      }
    }
    return Rows.from(translation, fields, rows.parenthesized() + where);
  }

  /** The body finds mapping tables from the policy's schema, with the rights of its owner. */
  Term body(Entry policy, List<Term> arguments) {
    String body = policy.query();
    if (body == null) {
      // Release 0.1.0 stored no body.
      return arguments.get(0);
    }
    Scope inside = scope.insideView(policy);
    for (int i = 0; i < arguments.size(); i++) {
      inside.defineAlias(policy.columns().get(i).name(), arguments.get(i));
    }
    return new Expressions(translation, inside).translate(Parser.expression(body));
  }

  private Term mask(PolicyReference reference, List<Term> arguments) {
    Column column = reference.arguments().get(0);
    Type type = column.type().is(Type.Kind.TEXT) ? Type.TEXT : column.type();
    if (reference.status() != PolicyReference.Status.ACTIVE) {
      String text = "Column %s cannot be masked: %s".formatted(column.name(), reference.status());
      return new Term(Duck.cast(Duck.fail(SqlError.invalid(text)), type), type);
    }
    return translation.casts().explicit(body(reference.policy(), arguments), type);
  }
}
