package dev.firn.source.mysql.catalog;

import static java.util.Objects.requireNonNull;

import dev.firn.source.SourceEvent;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One statement's renames, which come out as where each table has ended up. Names are folded. */
final class StatementRenames {
  /**
   * @param from its name before the statement
   * @param altered whether the statement has done more to it
   */
  private record Move(MySqlTableName from, Map<String, String> formerNames, boolean altered) {}

  private final MySqlCatalog catalog;
  private final Map<MySqlTableName, Move> byNewName = new LinkedHashMap<>();

  StatementRenames(MySqlCatalog catalog) {
    this.catalog = catalog;
  }

  void add(
      MySqlTableName from, MySqlTableName to, Map<String, String> formerNames, boolean altered) {
    Move earlier = byNewName.remove(from);
    byNewName.put(to, earlier != null ? earlier : new Move(from, formerNames, altered));
  }

  /** Keeps those from one selected name to another, of tables whose definitions are sure. */
  void keepFollowed(Set<MySqlTableName> doubted) {
    byNewName
        .entrySet()
        .removeIf(
            move ->
                move.getKey().equals(move.getValue().from)
                    || doubted.contains(move.getKey())
                    || catalog.find(move.getKey()) == null
                    || !catalog.selects(move.getKey())
                    || !catalog.selects(move.getValue().from));
  }

  /** Whether {@link #events} say all that has happened to the name. */
  boolean covers(MySqlTableName name) {
    return byNewName.containsKey(name)
        || (catalog.find(name) == null
            && byNewName.values().stream().anyMatch(move -> move.from.equals(name)));
  }

  List<SourceEvent> events() {
    List<SourceEvent> events = new ArrayList<>();
    byNewName.forEach(
        (to, move) ->
            events.add(new SourceEvent.TableRemoved(catalog.id(move.from), catalog.id(to))));
    byNewName.forEach(
        (to, move) ->
            events.add(
                new SourceEvent.TableDefined(
                    catalog.describe(requireNonNull(catalog.find(to))),
                    move.formerNames,
                    move.altered ? "it was altered and renamed in one statement" : null)));
    return events;
  }
}
