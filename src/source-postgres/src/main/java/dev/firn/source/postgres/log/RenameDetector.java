package dev.firn.source.postgres.log;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.log.CatalogPoller.CatalogSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the tables that have a new name, by their oids. The log shows one with the table's next
 * change, and the catalog with its next poll, so either can be first.
 */
final class RenameDetector {
  /** One of several that took effect together. */
  record Move(PostgresTable table, TableId to) {}

  private final Map<TableId, PostgresTable> byName;
  private final Map<Long, PostgresTable> byOid;

  /** By oid, the transaction in which the log has shown a new name. */
  private final Map<Long, ChangeOrigin> loggedIn = new HashMap<>();

  /** The server does not describe a table again when only its schema is renamed. */
  private final Set<Long> undescribed = new HashSet<>();

  /** Takes views of the streamed tables. */
  RenameDetector(Map<TableId, PostgresTable> byName, Map<Long, PostgresTable> byOid) {
    this.byName = byName;
    this.byOid = byOid;
  }

  void described(long oid) {
    undescribed.remove(oid);
  }

  boolean hasNewName(RelationMessage relation, PostgresTable known) {
    return !relation.isNamed(known.id()) && !undescribed.contains(known.oid());
  }

  /**
   * The table's move, and that of the one whose name it takes.
   *
   * @param present may be ahead of the stream
   */
  List<Move> inLog(
      PostgresTable known, TableId to, ChangeOrigin transaction, List<PostgresTable> present) {
    List<Move> moves = new ArrayList<>(List.of(new Move(known, to)));
    PostgresTable displaced = byName.get(to);
    if (displaced != null) {
      present.stream()
          .filter(table -> table.oid() == displaced.oid())
          .map(PostgresTable::id)
          .filter(id -> id.equals(known.id()) || !byName.containsKey(id))
          .forEach(id -> moves.add(0, new Move(displaced, id)));
    }
    moves.forEach(move -> loggedIn.put(move.table.oid(), transaction));
    return moves;
  }

  /** A snapshot's tables. One that is older than a name in the log must not take that back. */
  List<PostgresTable> tablesOf(CatalogSnapshot snapshot) {
    loggedIn.values().removeIf(snapshot.shown()::sees);
    if (loggedIn.isEmpty()) {
      return snapshot.tables();
    }
    List<PostgresTable> newer =
        loggedIn.keySet().stream().map(byOid::get).filter(Objects::nonNull).toList();
    return Stream.concat(
            newer.stream(),
            snapshot.tables().stream()
                .filter(table -> !loggedIn.containsKey(table.oid()))
                .filter(table -> newer.stream().noneMatch(other -> other.id().equals(table.id()))))
        .toList();
  }

  List<Move> inCatalog(List<PostgresTable> tables) {
    List<Move> moves = new ArrayList<>();
    for (PostgresTable table : tables) {
      PostgresTable known = byOid.get(table.oid());
      if (known != null && !known.id().equals(table.id())) {
        moves.add(new Move(known, table.id()));
        undescribed.add(table.oid());
      }
    }
    return moves;
  }
}
