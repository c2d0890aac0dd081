package dev.firn.standin.engine.ddl;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Governance;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Sets and unsets policies and tags, allowing only what Snowflake allows. */
final class PolicyRules {
  private final Catalog catalog;
  private final SessionContext context;
  private final Privileges access;

  PolicyRules(Catalog catalog, SessionContext context) {
    this.catalog = catalog;
    this.context = context;
    this.access = context.access(catalog);
  }

  /** Whether the statement is one that a governing role may run on objects that it does not own. */
  static boolean needsNoOwnership(Privileges access, DdlStatement definition) {
    return definition instanceof DdlStatement.Alter alter
        && alter.alterations().stream()
            .allMatch(
                each ->
                    each instanceof DdlStatement.GovernanceChange change
                        && access.appliesEverywhere(change.applies()));
  }

  /** A policy, or a tag that brings one, goes only together with all that it protects. */
  static void dropping(Catalog catalog, List<CatalogObject> dropped) {
    for (CatalogObject entry : dropped) {
      boolean masksByTag = !entry.governance().maskingPolicies().isEmpty();
      if ((masksByTag && dropped.size() == 1)
          || ((masksByTag || entry.kind().protectsData())
              && catalog.all().stream()
                  .anyMatch(other -> refersTo(other, entry.id()) && !dropped.contains(other)))) {
        throw SqlError.compilation(
            3531,
            "23001",
            "%s %s cannot be dropped/replaced as it is associated with one or more entities."
                .formatted(masksByTag ? "Tag" : "Policy", entry.name()));
      }
    }
  }

  static void droppingColumn(CatalogObject table, CatalogColumn column) {
    if (table.governance().rowAccessColumns().contains(column.id())
        || isConditional(table, column)) {
      throw SqlError.invalid(
          "Column '" + column.name() + "' cannot be dropped: it is an argument of a policy.");
    }
  }

  CatalogObject changed(CatalogObject entry, DdlStatement.GovernanceChange change) {
    if (change instanceof DdlStatement.SetMaskingPolicy masking) {
      return entry.withColumn(masked(entry, entry.column(masking.column()), masking));
    } else if (change instanceof DdlStatement.SetMaskingPolicyOnTag masking) {
      return entry.withGovernance(maskingByTag(entry.governance(), masking));
    } else if (change instanceof DdlStatement.AddRowAccessPolicy add) {
      return entry.withGovernance(filtered(entry, add));
    } else if (change instanceof DdlStatement.DropRowAccessPolicy drop) {
      return entry.withGovernance(unfiltered(entry, drop));
    }
    DdlStatement.SetTags tags = (DdlStatement.SetTags) change;
    String name = tags.column();
    if (name == null) {
      Governance governance = entry.governance();
      return entry.withGovernance(governance.withTags(tagged(entry, governance.tags(), tags)));
    }
    CatalogColumn column = entry.column(name);
    return entry.withColumn(column.withTags(tagged(entry, column.tags(), tags)));
  }

  private CatalogColumn masked(
      CatalogObject table, CatalogColumn column, DdlStatement.SetMaskingPolicy change) {
    Long before = column.policy();
    if (before != null && !change.force()) {
      throw new SqlError(
          3549, "23505", "Specified column already attached to another masking policy.");
    } else if (before != null) {
      catalog.find(before).ifPresent(this::requireApply);
    }
    ObjectName name = change.policy();
    if (name == null) {
      return column.withPolicy(null, List.of());
    }
    CatalogObject policy = applicable(ObjectKind.MASKING_POLICY, name);
    List<Integer> arguments = arguments(policy, table, change.using());
    List<Integer> conditions = arguments.subList(1, arguments.size());
    if (arguments.get(0) != column.id()) {
      throw SqlError.invalid("The first column of USING must be the one that is masked.");
    } else if (arguments.stream().anyMatch(table.governance().rowAccessColumns()::contains)
        || isConditional(table, column)
        || conditions.stream().anyMatch(id -> table.column(id).policy() != null)) {
      throw argumentOfAnotherPolicy();
    }
    return column.withPolicy(policy.id(), List.copyOf(conditions));
  }

  private Governance maskingByTag(Governance tag, DdlStatement.SetMaskingPolicyOnTag change) {
    access.require(access.account(), "APPLY MASKING POLICY");
    CatalogObject policy = applicable(ObjectKind.MASKING_POLICY, change.policy());
    List<Long> policies = new ArrayList<>(tag.maskingPolicies());
    if (!change.sets()) {
      policies.removeIf(id -> id == policy.id());
      return tag.withMaskingPolicies(policies);
    }
    boolean replaced = policies.removeIf(id -> masksTheSameType(id, policy));
    if (replaced && !change.force()) {
      throw SqlError.invalid("The tag already has a masking policy for that data type.");
    }
    policies.add(policy.id());
    return tag.withMaskingPolicies(policies);
  }

  private boolean masksTheSameType(long other, CatalogObject policy) {
    CatalogColumn parameter = catalog.find(other).orElseThrow().columns().get(0);
    return policy.columns().get(0).type().is(parameter.type().kind());
  }

  private Governance filtered(CatalogObject table, DdlStatement.AddRowAccessPolicy change) {
    CatalogObject policy = applicable(ObjectKind.ROW_ACCESS_POLICY, change.policy());
    List<Integer> arguments = arguments(policy, table, change.columns());
    if (table.governance().rowAccessPolicy() != null) {
      throw new SqlError(
          3549, "23505", "Object " + table.name().last() + " already has a ROW_ACCESS_POLICY.");
    } else if (arguments.stream()
        .map(table::column)
        .anyMatch(column -> column.policy() != null || isConditional(table, column))) {
      throw argumentOfAnotherPolicy();
    }
    return table.governance().withRowAccessPolicy(policy.id(), arguments);
  }

  private Governance unfiltered(CatalogObject table, DdlStatement.DropRowAccessPolicy change) {
    Long attached = table.governance().rowAccessPolicy();
    ObjectName name = change.policy();
    if (name != null
        && !Objects.equals(attached, applicable(ObjectKind.ROW_ACCESS_POLICY, name).id())) {
      throw SqlError.invalid("Policy " + name + " is not attached to " + table.name() + ".");
    } else if (attached != null) {
      catalog.find(attached).ifPresent(this::requireApply);
    }
    return table.governance().withRowAccessPolicy(null, List.of());
  }

  private Map<Long, String> tagged(
      CatalogObject holder, Map<Long, String> tags, DdlStatement.SetTags change) {
    Map<Long, String> values = new HashMap<>(tags);
    change.unset().forEach(tag -> values.remove(tagFor(holder, tag)));
    change.set().forEach((tag, value) -> values.put(tagFor(holder, tag), value));
    return values;
  }

  private long tagFor(CatalogObject holder, ObjectName name) {
    CatalogObject tag = applicable(ObjectKind.TAG, name);
    if (holder.kind().depth() < 3 && !tag.governance().maskingPolicies().isEmpty()) {
      access.require(access.account(), "APPLY MASKING POLICY");
    }
    return tag.id();
  }

  private static List<Integer> arguments(
      CatalogObject policy, CatalogObject table, List<String> names) {
    if (names.size() != policy.columns().size()) {
      throw SqlError.invalid(
          "Policy %s takes %s column(s).".formatted(policy.name(), policy.columns().size()));
    }
    List<Integer> ids = new ArrayList<>();
    for (CatalogColumn parameter : policy.columns()) {
      CatalogColumn argument = table.column(names.get(ids.size()));
      if (!argument.type().is(parameter.type().kind())) {
        throw SqlError.compilation(
            3554, "42601", "COLUMN data type does not match with the policy's data type.");
      }
      ids.add(argument.id());
    }
    return ids;
  }

  private CatalogObject applicable(ObjectKind kind, ObjectName name) {
    Catalog known = access.appliesEverywhere(kind) ? catalog : access.visible();
    CatalogObject entry = known.get(kind, context.qualify(name, kind.depth()));
    requireApply(entry);
    return entry;
  }

  private void requireApply(CatalogObject policyOrTag) {
    if (!access.appliesEverywhere(policyOrTag.kind())) {
      access.require(policyOrTag, "APPLY");
    }
  }

  private static boolean isConditional(CatalogObject table, CatalogColumn column) {
    return table.columns().stream()
        .anyMatch(other -> other.conditionalColumns().contains(column.id()));
  }

  private static boolean refersTo(CatalogObject entry, long id) {
    Governance governance = entry.governance();
    return Objects.equals(governance.rowAccessPolicy(), id)
        || governance.maskingPolicies().contains(id)
        || governance.tags().containsKey(id)
        || entry.columns().stream()
            .anyMatch(
                column -> Objects.equals(column.policy(), id) || column.tags().containsKey(id));
  }

  private static SqlError argumentOfAnotherPolicy() {
    return SqlError.invalid("A column cannot be an argument of this policy and of another.");
  }
}
