package dev.firn.source.postgres.catalog;

import static java.util.stream.Collectors.groupingBy;

import dev.firn.config.SourceSettings;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Which of the tables below a selected one give it their rows. */
final class TableInheritance {

  private static final String HAS_HYPERTABLES =
      """
      SELECT EXISTS (SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = 'timescaledb_information' AND relname = 'hypertables')""";

  private static final String COMPRESSED =
      """
      SELECT c.oid FROM timescaledb_information.hypertables JOIN pg_namespace n ON nspname = hypertable_schema
        JOIN pg_class c ON relnamespace = n.oid AND relname = hypertable_name WHERE compression_enabled""";

  private TableInheritance() {}

  /**
   * The table, its partitions, and its children, each once and by oid. A child that is selected is
   * a table of its own, and has those below it.
   *
   * @param tree all that descends from the table, once for each parent
   */
  static List<TableTreeMember> partsOf(List<TableTreeMember> tree, SourceSettings settings) {
    Map<Long, List<TableTreeMember>> byParent =
        tree.stream().collect(groupingBy(TableTreeMember::parent));
    Map<Long, TableTreeMember> parts = new TreeMap<>();
    Deque<TableTreeMember> next = new ArrayDeque<>(byParent.getOrDefault(0L, List.of()));
    while (!next.isEmpty()) {
      TableTreeMember part = next.remove();
      boolean ownTable =
          part.inherits()
              && !part.foreign()
              && settings.includes(part.id().schema(), part.id().table());
      if (!ownTable && parts.putIfAbsent(part.oid(), part) == null) {
        next.addAll(byParent.getOrDefault(part.oid(), List.of()));
      }
    }
    return List.copyOf(parts.values());
  }

  /** TimescaleDB's tables that move their rows into a form which the log does not show as rows. */
  static Set<Long> compressedHypertables(PostgresSession session) {
    return session.isTrue(HAS_HYPERTABLES)
        ? Set.copyOf(session.query(COMPRESSED, row -> row.getLong(1)))
        : Set.of();
  }
}
