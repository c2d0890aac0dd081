package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A policy that protects a table, a view or one of their columns.
 *
 * @param arguments the columns that its body is given; that of a masking policy masks the first
 * @param tag the one that brings it, unless it is set directly
 */
public record AttachedPolicy(
    CatalogObject policy,
    CatalogObject table,
    List<CatalogColumn> arguments,
    @Nullable CatalogObject tag,
    Status status) {

  /** A column whose policy is not active cannot be read. */
  public enum Status {
    ACTIVE,
    MULTIPLE_MASKING_POLICY_ASSIGNED_TO_THE_COLUMN,
    COLUMN_IS_MISSING_FOR_SECONDARY_ARG,
    COLUMN_DATATYPE_MISMATCH_FOR_SECONDARY_ARG
  }

  /** A masking policy that is set on a column hides those of its tags. */
  public static List<AttachedPolicy> on(Catalog catalog, CatalogObject table) {
    List<AttachedPolicy> references = new ArrayList<>();
    Long rowAccess = table.governance().rowAccessPolicy();
    if (rowAccess != null) {
      references.add(direct(catalog, rowAccess, table, table.governance().rowAccessColumns()));
    }
    for (CatalogColumn column : table.columns()) {
      Long masking = column.policy();
      if (masking == null) {
        references.addAll(ofTags(catalog, table, column));
      } else if (catalog.find(masking).isPresent()) {
        List<Integer> arguments = new ArrayList<>(List.of(column.id()));
        arguments.addAll(column.conditionalColumns());
        references.add(direct(catalog, masking, table, arguments));
      }
    }
    return references;
  }

  public boolean masks() {
    return policy.kind() == ObjectKind.MASKING_POLICY;
  }

  private static AttachedPolicy direct(
      Catalog catalog, long policy, CatalogObject table, List<Integer> arguments) {
    return new AttachedPolicy(
        catalog.find(policy).orElseThrow(),
        table,
        arguments.stream().map(table::column).toList(),
        null,
        Status.ACTIVE);
  }

  private static List<AttachedPolicy> ofTags(
      Catalog catalog, CatalogObject table, CatalogColumn column) {
    Map<CatalogObject, CatalogObject> tagsByPolicy = new LinkedHashMap<>();
    for (TagReference reference : TagReference.on(catalog, table, column)) {
      reference.tag().governance().maskingPolicies().stream()
          .map(id -> catalog.find(id).orElseThrow())
          .filter(policy -> policy.columns().get(0).type().is(column.type().kind()))
          .forEach(policy -> tagsByPolicy.put(policy, reference.tag()));
    }
    Status status =
        tagsByPolicy.size() > 1
            ? Status.MULTIPLE_MASKING_POLICY_ASSIGNED_TO_THE_COLUMN
            : Status.ACTIVE;
    return tagsByPolicy.entrySet().stream()
        .map(each -> boundByName(each.getKey(), table, column, each.getValue(), status))
        .toList();
  }

  private static AttachedPolicy boundByName(
      CatalogObject policy,
      CatalogObject table,
      CatalogColumn masked,
      CatalogObject tag,
      Status statusIfBound) {
    List<CatalogColumn> arguments = new ArrayList<>(List.of(masked));
    Status status = statusIfBound;
    for (CatalogColumn parameter : policy.columns().subList(1, policy.columns().size())) {
      CatalogColumn argument = table.findColumn(parameter.name()).orElse(null);
      if (argument == null) {
        status = Status.COLUMN_IS_MISSING_FOR_SECONDARY_ARG;
      } else if (!argument.type().is(parameter.type().kind())) {
        status = Status.COLUMN_DATATYPE_MISMATCH_FOR_SECONDARY_ARG;
      } else {
        arguments.add(argument);
      }
    }
    return new AttachedPolicy(policy, table, arguments, tag, status);
  }
}
