package dev.firn.source.mysql.catalog;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.ColumnChanges;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One statement's changes to the catalog, which come out as their net effect on each name. */
public final class MySqlCatalogEdit {

  private static final class TableEdit {
    final @Nullable MySqlTable before;
    @Nullable Map<String, String> formerNames;
    boolean rewritten;
    ColumnChanges changes = new ColumnChanges();

    TableEdit(@Nullable MySqlTable before) {
      this.before = before;
    }
  }

  private final MySqlCatalog catalog;
  private final StatementRenames renames;
  private final Map<MySqlTableName, TableEdit> touched = new LinkedHashMap<>();
  private final List<Function<ChangeOrigin, SourceEvent>> rowChanges = new ArrayList<>();
  private final Set<MySqlTableName> doubted = new LinkedHashSet<>();

  public MySqlCatalogEdit(MySqlCatalog catalog) {
    this.catalog = catalog;
    this.renames = new StatementRenames(catalog);
  }

  public static Map<String, String> sameNames(MySqlTable before, MySqlTable after) {
    Map<String, String> names = new HashMap<>();
    for (MySqlColumn column : after.columns()) {
      before.column(column.name()).ifPresent(former -> names.put(column.name(), former.name()));
    }
    return names;
  }

  /** The table keeps its rows, and its columns their names. */
  public void update(MySqlTable table) {
    touch(table.name());
    catalog.put(table);
  }

  public void alter(MySqlTable table, Map<String, String> formerNames, ColumnChanges changes) {
    TableEdit state = touch(table.name());
    state.formerNames = formerNames;
    state.changes = changes;
    catalog.put(table);
  }

  /** The name now stands for other rows. */
  public void replace(MySqlTable table) {
    if (catalog.tracksDatabase(table.name().database())) {
      touch(table.name()).rewritten = true;
      catalog.put(table);
    }
  }

  /** Notes where the table is about to be put. */
  public void noteRename(MySqlTable table, MySqlTableName to) {
    TableEdit state = touch(table.name());
    MySqlTable before = Objects.requireNonNullElse(state.before, table);
    Map<String, String> same = sameNames(table, table);
    Map<String, String> former = Objects.requireNonNullElse(state.formerNames, same);
    boolean altered =
        state.rewritten
            || state.changes.changesRows()
            || !former.equals(same)
            || !before.columns().equals(table.columns());
    renames.add(catalog.fold(table.name()), to, former, altered);
  }

  public void remove(MySqlTableName name) {
    touch(name);
    catalog.remove(name);
  }

  /** Something that cannot be followed has happened to this name. */
  public void markUnverified(MySqlTableName name) {
    touch(name).rewritten = true;
    doubted.add(catalog.fold(name));
    MySqlTable table = catalog.find(name);
    if (table != null) {
      catalog.put(table.inDoubt());
    }
  }

  /** Rows have come or gone, and the definition does not show it. */
  public void changeRows(Function<ChangeOrigin, SourceEvent> event) {
    rowChanges.add(event);
  }

  /** These follow {@link #events}. */
  public List<SourceEvent> rowEvents(ChangeOrigin origin) {
    List<SourceEvent> events = new ArrayList<>();
    touched.forEach(
        (name, state) -> {
          MySqlTable table = catalog.find(name);
          if (table != null && !state.rewritten && catalog.selects(name)) {
            events.addAll(state.changes.rowEvents(catalog.describe(table), origin));
          }
        });
    rowChanges.forEach(event -> events.add(event.apply(origin)));
    return events;
  }

  /** The folded names that were doubted. */
  public List<MySqlTableName> doubted() {
    return List.copyOf(doubted);
  }

  public Set<MySqlTableName> names() {
    return touched.keySet();
  }

  private TableEdit touch(MySqlTableName name) {
    return touched.computeIfAbsent(catalog.fold(name), first -> new TableEdit(catalog.find(name)));
  }

  public List<SourceEvent> events() {
    renames.keepFollowed(doubted);
    List<SourceEvent> events = new ArrayList<>(renames.events());
    touched.forEach(
        (name, state) -> {
          if (catalog.selects(name) && !renames.covers(name)) {
            report(state, catalog.find(name), events);
          }
        });
    return events;
  }

  private void report(TableEdit state, @Nullable MySqlTable after, List<SourceEvent> events) {
    MySqlTable before = state.before;
    if (after == null) {
      if (before != null) {
        events.add(new SourceEvent.TableRemoved(catalog.id(before.name())));
      }
      return;
    }
    SourceTable definition = catalog.describe(after);
    if (before == null) {
      events.add(
          new SourceEvent.TableDefined(definition, Map.of(), SourceEvent.TableDefined.REWRITTEN));
      return;
    }
    Map<String, String> same = sameNames(before, after);
    Map<String, String> former = Objects.requireNonNullElse(state.formerNames, same);
    SourceEvent.TableDefined defined =
        state.rewritten
            ? new SourceEvent.TableDefined(definition, former, SourceEvent.TableDefined.REWRITTEN)
            : state.changes.definition(definition, former);
    if (defined.rewritten()
        || !former.equals(same)
        || !definition.equals(catalog.describe(before))) {
      events.add(defined);
    }
  }
}
