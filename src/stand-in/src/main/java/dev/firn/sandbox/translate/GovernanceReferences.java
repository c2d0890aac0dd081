package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.PolicyReference;
import dev.firn.sandbox.catalog.TagReference;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.value.Json;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table functions of INFORMATION_SCHEMA that tell where tags and policies are set. */
final class GovernanceReferences {
  private record Tagged(TagReference reference, @Nullable String column) {}

  private final Translation translation;
  private final Catalog account;
  private final Access access;

  GovernanceReferences(Translation translation) {
    this.translation = translation;
    this.account = translation.account();
    this.access = translation.access(translation.session());
  }

  Rows tagsOfTable(Name name) {
    Entry table = translation.catalog().get(ObjectKind.TABLE, name);
    return tags(
        name,
        TagReference.on(account, table, null).stream().map(tag -> new Tagged(tag, null)).toList());
  }

  Rows tagsOfColumns(Name name, Predicate<Column> wanted) {
    Entry table = translation.catalog().get(ObjectKind.TABLE, name);
    return tags(
        name,
        table.columns().stream()
            .filter(wanted)
            .flatMap(
                column ->
                    TagReference.on(account, table, column).stream()
                        .map(tag -> new Tagged(tag, column.name())))
            .toList());
  }

  /**
   * It fails if the role may apply none of the policies. Otherwise it is silent about those that it
   * does not show, which are all of them unless the role owns the table.
   */
  Rows policiesOn(Name name) {
    boolean governs =
        access.appliesEverywhere(ObjectKind.MASKING_POLICY)
            || access.appliesEverywhere(ObjectKind.ROW_ACCESS_POLICY);
    Entry table = (governs ? account : translation.catalog()).get(ObjectKind.TABLE, name);
    List<PolicyReference> all = PolicyReference.on(account, table);
    if (!all.isEmpty() && all.stream().noneMatch(reference -> mayApply(reference.policy()))) {
      throw new SqlError(
          3001,
          "42501",
          "SQL access control error:\nInsufficient privileges to view the policies of '"
              + name
              + "'");
    }
    return policies(all);
  }

  Rows usesOf(Name name) {
    Entry policy =
        account
            .find(ObjectKind.MASKING_POLICY, name)
            .or(() -> account.find(ObjectKind.ROW_ACCESS_POLICY, name))
            .filter(this::mayApply)
            .orElseThrow(() -> SqlError.missing("Policy", name));
    return policies(
        account.all().stream()
            .filter(entry -> entry.kind().namespace() == ObjectKind.TABLE)
            .filter(entry -> entry.kind() != ObjectKind.STREAM)
            .flatMap(table -> PolicyReference.on(account, table).stream())
            .filter(reference -> reference.policy().equals(policy))
            .toList());
  }

  private boolean mayApply(Entry policy) {
    return access.appliesEverywhere(policy.kind()) || access.has(policy, "APPLY");
  }

  private boolean shown(PolicyReference reference) {
    return access.appliesEverywhere(reference.policy().kind())
        || (access.has(reference.policy(), "APPLY") && access.holds(reference.table().owner()));
  }

  private Rows tags(Name table, List<Tagged> rows) {
    return new Listing<Tagged>(translation)
        .text("TAG_DATABASE", row -> part(row.reference().tag(), 0))
        .text("TAG_SCHEMA", row -> part(row.reference().tag(), 1))
        .text("TAG_NAME", row -> part(row.reference().tag(), 2))
        .text("TAG_VALUE", row -> row.reference().value())
        .text("LEVEL", row -> row.reference().level())
        .text("OBJECT_DATABASE", row -> table.parts().get(0))
        .text("OBJECT_SCHEMA", row -> table.parts().get(1))
        .text("OBJECT_NAME", row -> table.last())
        .text("DOMAIN", row -> row.column() == null ? "TABLE" : "COLUMN")
        .text("COLUMN_NAME", Tagged::column)
        .of(
            rows.stream()
                .filter(row -> translation.catalog().find(row.reference().tag().id()).isPresent())
                .toList());
  }

  private Rows policies(List<PolicyReference> rows) {
    return new Listing<PolicyReference>(translation)
        .text("POLICY_DB", row -> part(row.policy(), 0))
        .text("POLICY_SCHEMA", row -> part(row.policy(), 1))
        .text("POLICY_NAME", row -> part(row.policy(), 2))
        .text("POLICY_KIND", row -> row.policy().kind())
        .text("REF_DATABASE_NAME", row -> part(row.table(), 0))
        .text("REF_SCHEMA_NAME", row -> part(row.table(), 1))
        .text("REF_ENTITY_NAME", row -> part(row.table(), 2))
        .text("REF_ENTITY_DOMAIN", row -> row.table().kind())
        .text("REF_COLUMN_NAME", row -> row.masks() ? row.arguments().get(0).name() : null)
        .text("REF_ARG_COLUMN_NAMES", GovernanceReferences::argumentNames)
        .text("TAG_DATABASE", row -> part(row.tag(), 0))
        .text("TAG_SCHEMA", row -> part(row.tag(), 1))
        .text("TAG_NAME", row -> part(row.tag(), 2))
        .text("POLICY_STATUS", PolicyReference::status)
        .of(rows.stream().filter(this::shown).toList());
  }

  private static @Nullable String argumentNames(PolicyReference reference) {
    List<String> names =
        reference.arguments().stream()
            .skip(reference.masks() ? 1 : 0)
            .map(column -> Json.quote(column.name()))
            .toList();
    return names.isEmpty() ? null : "[ " + String.join(", ", names) + " ]";
  }

  private static @Nullable String part(@Nullable Entry entry, int index) {
    return entry == null ? null : entry.name().parts().get(index);
  }
}
