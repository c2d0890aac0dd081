package dev.firn.source.postgres.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.source.SourceTable;
import java.util.Collection;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Spells a {@link SourceTable#part}: the oids of some leaves. That text is a stored format. */
public final class LeafSelector {
  private LeafSelector() {}

  /** Null for no leaves. */
  static @Nullable String of(Collection<Long> leaves) {
    return leaves.isEmpty()
        ? null
        : leaves.stream().sorted().map(String::valueOf).collect(joining(" "));
  }

  /** Those that the table still has; all for a null selector. */
  public static NavigableSet<Long> leaves(PostgresTable table, @Nullable String selector) {
    NavigableSet<Long> leaves = new TreeSet<>(table.storage().leaves().keySet());
    if (selector != null) {
      leaves.retainAll(Stream.of(selector.split(" ")).map(Long::valueOf).collect(toSet()));
    }
    return leaves;
  }
}
