package dev.firn.standin.catalog;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The tags and policies that are set on an object as a whole, by their ids.
 *
 * @param rowAccessColumns the arguments of the row access policy
 * @param maskingPolicies those of a tag, at most one for each data type
 */
public record Governance(
    Map<Long, String> tags,
    @Nullable Long rowAccessPolicy,
    List<Integer> rowAccessColumns,
    List<Long> maskingPolicies) {
  static final Governance NONE = new Governance(Map.of(), null, List.of(), List.of());

  public Governance withTags(Map<Long, String> changed) {
    return new Governance(changed, rowAccessPolicy, rowAccessColumns, maskingPolicies);
  }

  public Governance withRowAccessPolicy(@Nullable Long policy, List<Integer> columns) {
    return new Governance(tags, policy, columns, maskingPolicies);
  }

  public Governance withMaskingPolicies(List<Long> changed) {
    return new Governance(tags, rowAccessPolicy, rowAccessColumns, changed);
  }
}
