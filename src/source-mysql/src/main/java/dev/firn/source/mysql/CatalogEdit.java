package dev.firn.source.mysql;

import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One statement's changes to the catalog, which come out as their net effect on each name. */
final class CatalogEdit {

  private static final class Touched {
    final @Nullable TableDefinition before;
    @Nullable Map<String, String> formerNames;
    boolean rewritten;
    boolean doubted;

    Touched(@Nullable TableDefinition before) {
      this.before = before;
    }
  }

  private final Catalog catalog;
  private final Map<TableName, Touched> touched = new LinkedHashMap<>();

  CatalogEdit(Catalog catalog) {
    this.catalog = catalog;
  }

  static Map<String, String> sameNames(TableDefinition before, TableDefinition after) {
    Map<String, String> names = new HashMap<>();
    for (ColumnDefinition column : after.columns()) {
      before.column(column.name()).ifPresent(former -> names.put(column.name(), former.name()));
    }
    return names;
  }

  /** The table keeps its rows, and its columns their names. */
  void update(TableDefinition table) {
    touch(table.name());
    catalog.put(table);
  }

  void alter(TableDefinition table, Map<String, String> formerNames, boolean rewritten) {
    Touched state = touch(table.name());
    state.formerNames = formerNames;
    state.rewritten |= rewritten;
    catalog.put(table);
  }

  /** The name now stands for other rows. */
  void replace(TableDefinition table) {
    if (catalog.follows(table.name().database())) {
      touch(table.name()).rewritten = true;
      catalog.put(table);
    }
  }

  void remove(TableName name) {
    touch(name);
    catalog.remove(name);
  }

  /** Something that cannot be followed has happened to this name. */
  void doubt(TableName name) {
    Touched state = touch(name);
    state.doubted = true;
    state.rewritten = true;
    TableDefinition table = catalog.find(name);
    if (table != null) {
      catalog.put(table.inDoubt());
    }
  }

  /** The folded names that were doubted. */
  List<TableName> doubted() {
    return touched.entrySet().stream()
        .filter(entry -> entry.getValue().doubted)
        .map(Map.Entry::getKey)
        .toList();
  }

  Set<TableName> names() {
    return touched.keySet();
  }

  private Touched touch(TableName name) {
    return touched.computeIfAbsent(catalog.fold(name), first -> new Touched(catalog.find(name)));
  }

  List<SourceEvent> events() {
    List<SourceEvent> events = new ArrayList<>();
    touched.forEach(
        (name, state) -> {
          if (catalog.selects(name)) {
            report(state, catalog.find(name), events);
          }
        });
    return events;
  }

  private void report(Touched state, @Nullable TableDefinition after, List<SourceEvent> events) {
    TableDefinition before = state.before;
    if (after == null) {
      if (before != null) {
        events.add(new SourceEvent.Gone(catalog.id(before.name())));
      }
      return;
    }
    SourceTable definition = catalog.describe(after);
    if (before == null) {
      events.add(new SourceEvent.Defined(definition, Map.of(), true));
      return;
    }
    Map<String, String> same = sameNames(before, after);
    Map<String, String> former = Objects.requireNonNullElse(state.formerNames, same);
    if (state.rewritten || !former.equals(same) || !definition.equals(catalog.describe(before))) {
      events.add(new SourceEvent.Defined(definition, former, state.rewritten));
    }
  }
}
