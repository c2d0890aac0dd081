package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.AttachedPolicy;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.TagReference;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.value.CanonicalJson;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table functions of INFORMATION_SCHEMA that tell where tags and policies are set. */
public final class GovernanceReferences {
  private record Tagged(TagReference reference, @Nullable String column) {}

  private final Translation translation;
  private final Catalog account;
  private final Privileges access;

  public GovernanceReferences(Translation translation) {
    this.translation = translation;
    this.account = translation.account();
    this.access = translation.access();
  }

  public DuckDbQuery tagsOfTable(ObjectName name) {
    CatalogObject table = translation.catalog().get(ObjectKind.TABLE, name);
    return tags(
        name,
        TagReference.on(account, table, null).stream().map(tag -> new Tagged(tag, null)).toList());
  }

  public DuckDbQuery tagsOfColumns(ObjectName name, Predicate<CatalogColumn> wanted) {
    CatalogObject table = translation.catalog().get(ObjectKind.TABLE, name);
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
  public DuckDbQuery policiesOn(ObjectName name) {
    boolean governs =
        access.appliesEverywhere(ObjectKind.MASKING_POLICY)
            || access.appliesEverywhere(ObjectKind.ROW_ACCESS_POLICY);
    CatalogObject table = (governs ? account : translation.catalog()).get(ObjectKind.TABLE, name);
    List<AttachedPolicy> all = AttachedPolicy.on(account, table);
    if (!all.isEmpty() && all.stream().noneMatch(reference -> mayApply(reference.policy()))) {
      throw SqlError.denied(3001, "Insufficient privileges to view the policies of '" + name + "'");
    }
    return policies(all);
  }

  public DuckDbQuery usesOf(ObjectName name) {
    CatalogObject policy =
        account
            .find(ObjectKind.MASKING_POLICY, name)
            .or(() -> account.find(ObjectKind.ROW_ACCESS_POLICY, name))
            .filter(this::mayApply)
            .orElseThrow(() -> SqlError.missing("Policy", name));
    return policies(
        account.all().stream()
            .filter(entry -> entry.kind().namespace() == ObjectKind.TABLE)
            .filter(entry -> entry.kind() != ObjectKind.STREAM)
            .flatMap(table -> AttachedPolicy.on(account, table).stream())
            .filter(reference -> reference.policy().equals(policy))
            .toList());
  }

  private boolean mayApply(CatalogObject policy) {
    return access.appliesEverywhere(policy.kind()) || access.has(policy, "APPLY");
  }

  private boolean shown(AttachedPolicy reference) {
    return access.appliesEverywhere(reference.policy().kind())
        || (access.has(reference.policy(), "APPLY") && access.holds(reference.table().owner()));
  }

  private DuckDbQuery tags(ObjectName table, List<Tagged> rows) {
    return new MetadataRows<Tagged>(translation)
        .parts(row -> row.reference().tag().name(), "TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME")
        .text("TAG_VALUE", row -> row.reference().value())
        .text("LEVEL", row -> row.reference().level())
        .parts(row -> table, "OBJECT_DATABASE", "OBJECT_SCHEMA", "OBJECT_NAME")
        .text("DOMAIN", row -> row.column() == null ? "TABLE" : "COLUMN")
        .text("COLUMN_NAME", Tagged::column)
        .of(
            rows.stream()
                .filter(row -> translation.catalog().find(row.reference().tag().id()).isPresent())
                .toList());
  }

  private DuckDbQuery policies(List<AttachedPolicy> rows) {
    return new MetadataRows<AttachedPolicy>(translation)
        .parts(row -> row.policy().name(), "POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME")
        .text("POLICY_KIND", row -> row.policy().kind())
        .parts(row -> row.table().name(), "REF_DATABASE_NAME", "REF_SCHEMA_NAME", "REF_ENTITY_NAME")
        .text("REF_ENTITY_DOMAIN", row -> row.table().kind())
        .text("REF_COLUMN_NAME", row -> row.masks() ? row.arguments().get(0).name() : null)
        .text("REF_ARG_COLUMN_NAMES", GovernanceReferences::argumentNames)
        .parts(GovernanceReferences::tagName, "TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME")
        .text("POLICY_STATUS", AttachedPolicy::status)
        .of(rows.stream().filter(this::shown).toList());
  }

  private static @Nullable String argumentNames(AttachedPolicy reference) {
    List<String> names =
        reference.arguments().stream()
            .skip(reference.masks() ? 1 : 0)
            .map(column -> CanonicalJson.quote(column.name()))
            .toList();
    return names.isEmpty() ? null : "[ " + String.join(", ", names) + " ]";
  }

  private static @Nullable ObjectName tagName(AttachedPolicy reference) {
    return reference.tag() == null ? null : reference.tag().name();
  }
}
