package dev.firn.source.mysql;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.TableDefinition.Cascade;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The definitions as they stood at the stream's position in the binlog. Tables that are not
 * selected are among them, since one can be renamed into the selection or cascade into it.
 */
final class Catalog {

  private static final String TABLE_NOTE = "mysql/table/";
  private static final String DATABASE_NOTE = "mysql/database/";

  private final SourceSettings settings;
  private final UnaryOperator<String> serversDefaultCharset;
  private final BinlogFilter filter;
  private final boolean foldsCase;
  private final Map<String, String> databases = new HashMap<>();
  private final Map<TableName, TableDefinition> tables = new LinkedHashMap<>();
  private final Map<String, @Nullable String> unsaved = new HashMap<>();
  private @Nullable Map<TableName, List<TableDefinition>> children;
  private long version;

  Catalog(
      SourceSettings settings,
      BinlogFilter filter,
      boolean foldsCase,
      UnaryOperator<String> serversDefaultCharset,
      Map<String, String> notes) {
    this.settings = settings;
    this.filter = filter;
    this.foldsCase = foldsCase;
    this.serversDefaultCharset = serversDefaultCharset;
    new TreeMap<>(notes)
        .forEach(
            (name, note) -> {
              if (name.startsWith(TABLE_NOTE)) {
                TableDefinition table = SourceStateJson.read(note, TableDefinition.class);
                tables.put(fold(table.name()), table);
              } else if (name.startsWith(DATABASE_NOTE)) {
                databases.put(name.substring(DATABASE_NOTE.length()), note);
              }
            });
  }

  /** The form under which the server tells names apart. */
  TableName fold(TableName name) {
    return foldsCase ? new TableName(fold(name.database()), fold(name.table())) : name;
  }

  String fold(String name) {
    return foldsCase ? name.toLowerCase(Locale.ROOT) : name;
  }

  boolean follows(String database) {
    return LiveCatalog.takes(settings, database) || databases.containsKey(fold(database));
  }

  boolean selects(TableName name) {
    return name.isSelectedBy(settings);
  }

  TableId id(TableName name) {
    return new TableId(settings.name(), name.database(), name.table());
  }

  SourceTable describe(TableDefinition table) {
    return table.describe(settings.name(), filter);
  }

  @Nullable TableDefinition find(TableName name) {
    return tables.get(fold(name));
  }

  List<TableDefinition> tables() {
    return List.copyOf(tables.values());
  }

  List<TableName> tablesOf(String database) {
    return tables.values().stream()
        .map(TableDefinition::name)
        .filter(name -> fold(name.database()).equals(fold(database)))
        .toList();
  }

  /** The tables with a foreign key that cascades from this one. */
  List<TableDefinition> childrenOf(TableName parent) {
    Map<TableName, List<TableDefinition>> known = children;
    if (known == null) {
      known = new HashMap<>();
      for (TableDefinition table : tables.values()) {
        for (Cascade cascade : table.cascades()) {
          known.computeIfAbsent(fold(cascade.parent()), first -> new ArrayList<>()).add(table);
        }
      }
      children = known;
    }
    return known.getOrDefault(fold(parent), List.of()).stream().distinct().toList();
  }

  /** A database may have been made with {@code sql_log_bin = 0}, so that the binlog never said. */
  String charsetOf(String database) {
    String known = databases.get(fold(database));
    return known != null ? known : serversDefaultCharset.apply(database);
  }

  /** Null removes the database. */
  void putDatabase(String database, @Nullable String charset) {
    String name = fold(database);
    String before = charset == null ? databases.remove(name) : databases.put(name, charset);
    if (!Objects.equals(before, charset)) {
      unsaved.put(DATABASE_NOTE + name, charset);
    }
  }

  void put(TableDefinition table) {
    if (!table.equals(tables.put(fold(table.name()), table))) {
      unsaved.put(TABLE_NOTE + fold(table.name()).sql(), SourceStateJson.write(table));
      children = null;
      version++;
    }
  }

  void remove(TableName name) {
    if (tables.remove(fold(name)) != null) {
      unsaved.put(TABLE_NOTE + fold(name).sql(), null);
      children = null;
      version++;
    }
  }

  /** Rises with every change to a table. */
  long version() {
    return version;
  }

  /** The entries of the source state that have changed since the last call. */
  Map<String, @Nullable String> takeNotes() {
    Map<String, @Nullable String> notes = new HashMap<>(unsaved);
    unsaved.clear();
    return notes;
  }
}
