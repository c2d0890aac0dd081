package dev.firn.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import dev.firn.source.SourceTable.RowImage;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the log would name a table's changed rows.
 *
 * @param obstacle why it cannot, with the fix. Publishing such a table would make the application's
 *     updates and deletes fail
 */
public record ReplicaIdentity(RowImage feed, List<String> key, @Nullable String obstacle) {

  /**
   * From here on, a table with a generated column in its identity cannot be updated if published.
   */
  private static final int STRICT_ON_GENERATED = 18;

  private static final int MOST_FIXES = 3;

  static ReplicaIdentity of(TableTreeMember root, List<TableTreeMember> leaves, int serverVersion) {
    Optional<TableTreeMember> keyless =
        leaves.stream()
            .filter(TableTreeMember::inherits)
            .filter(child -> child.key().isEmpty() || !root.key().containsAll(child.key()))
            .findFirst();
    List<String> key = keyless.isPresent() ? List.of() : root.key();
    List<TableTreeMember> all = Stream.concat(Stream.of(root), leaves.stream()).toList();
    for (TableTreeMember part : all) {
      if (!part.spellable() && (part.inherits() || part.equals(root))) {
        return none(key, unspellable(part.name()));
      }
    }
    boolean whole =
        leaves.isEmpty()
            ? root.logsWholeRows()
            : leaves.stream().allMatch(TableTreeMember::logsWholeRows);
    for (TableTreeMember leaf : leaves) {
      if (!leaf.logged()) {
        return none(
            key,
            "%s is unlogged or foreign. To stream an unlogged table: ALTER TABLE %s SET LOGGED;"
                .formatted(leaf.name(), leaf.name()));
      }
    }
    if (keyless.isPresent() && !whole && !root.key().isEmpty()) {
      String child = keyless.get().name();
      return none(
          key,
          "it holds the rows of %s, which lacks its key. To stream it, give every child the key: ALTER TABLE %s ADD PRIMARY KEY (%s);"
              .formatted(
                  child, child, root.key().stream().map(PostgresSql::name).collect(joining(", "))));
    }
    List<TableTreeMember> logged =
        leaves.isEmpty() && !whole && key.isEmpty() ? List.of(root) : leaves;
    List<TableTreeMember> lacking =
        logged.stream()
            .filter(leaf -> !leaf.logsWholeRows())
            .filter(leaf -> key.isEmpty() || !leaf.identity().containsAll(key))
            .toList();
    if (!lacking.isEmpty()) {
      return none(key, lackingIdentity(root, leaves, lacking, key));
    }
    for (TableTreeMember part : all) {
      boolean needsAll =
          key.isEmpty()
              || (serverVersion >= STRICT_ON_GENERATED && part.holdsRows() && part.logsWholeRows());
      if (part.generated().stream().anyMatch(column -> needsAll || key.contains(column))) {
        return none(
            key,
            "its replica identity has a generated column, which the log omits. To stream it, give it a primary key of ordinary columns, and run: ALTER TABLE %s REPLICA IDENTITY DEFAULT;"
                .formatted(part.name()));
      }
    }
    return new ReplicaIdentity(whole ? RowImage.WHOLE_ROWS : RowImage.KEYS, key, null);
  }

  private static String lackingIdentity(
      TableTreeMember root,
      List<TableTreeMember> leaves,
      List<TableTreeMember> lacking,
      List<String> key) {
    List<String> fixes = IdentityIndex.statements(root, leaves, lacking, key);
    String instead = "";
    if (fixes.isEmpty()) {
      instead = key.isEmpty() ? "give it a primary key that is not deferrable, or " : "";
      fixes =
          lacking.stream()
              .map(leaf -> "ALTER TABLE " + leaf.name() + " REPLICA IDENTITY FULL;")
              .toList();
    }
    // Partitions inherit a primary key, but no other identity.
    String caveat =
        root.holdsRows() || !root.primaryKey().isEmpty()
            ? ""
            : " Unless it gets a primary key, each new partition then needs the same as it is made, or its updates fail until Firn has noticed.";
    return "it has no usable replica identity. To stream all of its changes, %srun: %s%s%s"
        .formatted(
            instead,
            fixes.stream().limit(MOST_FIXES).collect(joining(" ")),
            fixes.size() > MOST_FIXES ? " and so on for each partition or child." : "",
            caveat);
  }

  /** Whether the log could have the whole of each row that is inserted into these parts. */
  static boolean canLogInserts(List<TableTreeMember> parts) {
    return parts.stream()
        .allMatch(part -> part.spellable() && part.logged() && part.generated().isEmpty());
  }

  public static String unspellable(Object table) {
    return "the name %s has bytes that are no characters, here shown after %%, so Firn cannot ask for it. Rename it."
        .formatted(table);
  }

  private static ReplicaIdentity none(List<String> key, String obstacle) {
    return new ReplicaIdentity(RowImage.NONE, key, obstacle);
  }
}
