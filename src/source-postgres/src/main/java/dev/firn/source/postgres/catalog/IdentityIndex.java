package dev.firn.source.postgres.catalog;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An index that could be the replica identity of a table that has none.
 *
 * @param name as SQL spells it
 */
public record IdentityIndex(String name, List<String> columns) {

  /** Whether the pg_class {@code c} lacks an identity of its own. It takes no lock. */
  public static final String NEEDED =
      """
      (relreplident = 'n' OR relreplident <> 'f' AND NOT EXISTS (
        SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate
          AND CASE relreplident WHEN 'd' THEN indisprimary ELSE indisreplident END))""";

  private static final String BEST =
      """
      SELECT quote_ident(x.relname) AS index_name, array_agg(attname ORDER BY attname) AS index_columns
      FROM pg_index JOIN pg_class x ON x.oid = indexrelid
        JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
      WHERE indrelid = c.oid AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
      GROUP BY x.relname, indisprimary HAVING bool_and(attnotnull AND attgenerated = '')
      ORDER BY indisprimary DESC, count(*), 2, 1 LIMIT 1""";

  /**
   * Selects the index_name and index_columns of the best one for the pg_class {@code c}. A table
   * and its partitions choose alike.
   */
  public static String query() {
    return BEST;
  }

  /**
   * The statements that would let the table be streamed by its indexes; none unless all that lack
   * an identity have one on the same columns.
   *
   * @param key the table's, if it has one
   */
  static List<String> statements(
      TableTreeMember root,
      List<TableTreeMember> leaves,
      List<TableTreeMember> lacking,
      List<String> key) {
    List<TableTreeMember> parts =
        key.isEmpty()
            ? Stream.concat(Stream.of(root), leaves.stream()).distinct().toList()
            : lacking;
    Optional<Set<String>> wanted = key.isEmpty() ? columnsOf(root) : Optional.of(Set.copyOf(key));
    if (!parts.stream().allMatch(part -> wanted.isPresent() && columnsOf(part).equals(wanted))) {
      return List.of();
    }
    return parts.stream()
        .flatMap(
            part ->
                Stream.ofNullable(part.identityIndex())
                    .map(
                        index ->
                            "ALTER TABLE %s REPLICA IDENTITY USING INDEX %s;"
                                .formatted(part.name(), index.name())))
        .toList();
  }

  private static Optional<Set<String>> columnsOf(TableTreeMember table) {
    return Optional.ofNullable(table.identityIndex()).map(index -> Set.copyOf(index.columns()));
  }
}
