package dev.firn.source.mysql.catalog;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.MySqlDialect;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlTableName;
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
public final class MySqlCatalog {

  private static final String TABLE_STATE_PREFIX = "mysql/table/";
  private static final String DATABASE_STATE_PREFIX = "mysql/database/";

  private final SourceSettings settings;
  private final UnaryOperator<String> serversDefaultCharset;
  private final BinlogFilter filter;
  private final boolean foldsCase;
  private final Map<String, String> databases = new HashMap<>();
  private final Map<MySqlTableName, MySqlTable> tables = new LinkedHashMap<>();
  private final Map<String, @Nullable String> unsaved = new HashMap<>();
  private @Nullable Map<MySqlTableName, List<MySqlTable>> children;
  private long version;

  public MySqlCatalog(
      SourceSettings settings,
      BinlogFilter filter,
      boolean foldsCase,
      UnaryOperator<String> serversDefaultCharset,
      Map<String, String> sourceState) {
    this.settings = settings;
    this.filter = filter;
    this.foldsCase = foldsCase;
    this.serversDefaultCharset = serversDefaultCharset;
    new TreeMap<>(sourceState)
        .forEach(
            (name, entry) -> {
              if (name.startsWith(TABLE_STATE_PREFIX)) {
                MySqlTable table = SourceStateJson.read(entry, MySqlTable.class);
                tables.put(fold(table.name()), table);
              } else if (name.startsWith(DATABASE_STATE_PREFIX)) {
                databases.put(name.substring(DATABASE_STATE_PREFIX.length()), entry);
              }
            });
  }

  public MySqlDialect dialect() {
    return MySqlDialect.of(settings);
  }

  /** The form under which the server tells names apart. */
  public MySqlTableName fold(MySqlTableName name) {
    return foldsCase ? new MySqlTableName(fold(name.database()), fold(name.table())) : name;
  }

  public String fold(String name) {
    return foldsCase ? name.toLowerCase(Locale.ROOT) : name;
  }

  public boolean tracksDatabase(String database) {
    return InformationSchemaReader.isSourceDatabase(settings, database)
        || databases.containsKey(fold(database));
  }

  public boolean selects(MySqlTableName name) {
    return name.isSelectedBy(settings);
  }

  public TableId id(MySqlTableName name) {
    return new TableId(settings.name(), name.database(), name.table());
  }

  public SourceTable describe(MySqlTable table) {
    return table.describe(settings.name(), filter);
  }

  public @Nullable MySqlTable find(MySqlTableName name) {
    return tables.get(fold(name));
  }

  public List<MySqlTable> tables() {
    return List.copyOf(tables.values());
  }

  public List<MySqlTableName> tablesOf(String database) {
    return tables.values().stream()
        .map(MySqlTable::name)
        .filter(name -> fold(name.database()).equals(fold(database)))
        .toList();
  }

  /** The tables with a foreign key that cascades from this one. */
  public List<MySqlTable> childrenOf(MySqlTableName parent) {
    if (children == null) {
      children = new HashMap<>();
      for (MySqlTable table : tables.values()) {
        for (Cascade cascade : table.cascades()) {
          children.computeIfAbsent(fold(cascade.parent()), first -> new ArrayList<>()).add(table);
        }
      }
    }
    return children.getOrDefault(fold(parent), List.of()).stream().distinct().toList();
  }

  /** A database may have been made with {@code sql_log_bin = 0}, so that the binlog never said. */
  public String charsetOf(String database) {
    String known = databases.get(fold(database));
    return known != null ? known : serversDefaultCharset.apply(database);
  }

  /** Null removes the database. */
  public void putDatabase(String database, @Nullable String charset) {
    String name = fold(database);
    String before = charset == null ? databases.remove(name) : databases.put(name, charset);
    if (!Objects.equals(before, charset)) {
      unsaved.put(DATABASE_STATE_PREFIX + name, charset);
    }
  }

  public void put(MySqlTable table) {
    if (!table.equals(tables.put(fold(table.name()), table))) {
      unsaved.put(TABLE_STATE_PREFIX + fold(table.name()).sql(), SourceStateJson.write(table));
      children = null;
      version++;
    }
  }

  void remove(MySqlTableName name) {
    if (tables.remove(fold(name)) != null) {
      unsaved.put(TABLE_STATE_PREFIX + fold(name).sql(), null);
      children = null;
      version++;
    }
  }

  /** Rises with every change to a table. */
  long version() {
    return version;
  }

  /** The entries of the source state that have changed since the last call. */
  public Map<String, @Nullable String> takeChangedState() {
    Map<String, @Nullable String> sourceState = new HashMap<>(unsaved);
    unsaved.clear();
    return sourceState;
  }
}
