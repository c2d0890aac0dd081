package dev.firn.change;

import java.util.Set;
import java.util.stream.Collectors;

/**
 * The earlier columns of a table whose values must leave the warehouse, because a rule or a step
 * now hides them. Part of a stored format.
 *
 * @param ids of this lineage
 * @param names the hidden columns' names, for what is left from an earlier lineage or type
 * @param needsConsent whether an upgrade of Firn found them, so that nobody may have asked for it
 */
public record ColumnErasure(Set<Integer> ids, Set<String> names, boolean needsConsent) {
  public static final ColumnErasure NONE = new ColumnErasure(Set.of(), Set.of(), false);

  public ColumnErasure without(Set<Integer> spared) {
    return new ColumnErasure(
        ids.stream().filter(id -> !spared.contains(id)).collect(Collectors.toSet()),
        names,
        needsConsent);
  }
}
