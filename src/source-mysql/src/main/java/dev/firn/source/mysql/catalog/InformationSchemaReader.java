package dev.firn.source.mysql.catalog;

import dev.firn.change.ValueType;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.CatalogDialect.ForeignKeyName;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Reads definitions from {@code information_schema}, as they are now. */
public final class InformationSchemaReader {

  public static final Set<String> SYSTEM_DATABASES =
      Set.of("mysql", "sys", "information_schema", "performance_schema");

  private static final Pattern LABEL = Pattern.compile("x?'(?:[^']++|'')*+'");

  private static final String TABLES =
      """
      SELECT TABLE_NAME, SUBSTRING_INDEX(TABLE_COLLATION, '_', 1), TABLE_COMMENT FROM information_schema.TABLES
      WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') AND TABLE_COLLATION IS NOT NULL AND TABLE_SCHEMA = ?""";
  private static final String COLUMNS =
      """
      SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_MAXIMUM_LENGTH,
        NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, CHARACTER_SET_NAME, IS_NULLABLE, EXTRA, COLUMN_COMMENT
      FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? %s ORDER BY ORDINAL_POSITION""";
  private static final String UNIQUE_KEYS =
      """
      SELECT TABLE_NAME, INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS
      WHERE NON_UNIQUE = 0 AND TABLE_SCHEMA = ? ORDER BY SEQ_IN_INDEX""";

  private static final String REFERENCES =
      """
      SELECT TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA,
        REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
      FROM information_schema.KEY_COLUMN_USAGE
      WHERE TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY ORDINAL_POSITION""";

  /** The databases' default character sets, and their tables. */
  public record Contents(Map<String, String> databases, Map<MySqlTableName, MySqlTable> tables) {}

  private final MySqlSession session;

  /** Of the tables that it has read, by column. A table's own is under the empty name. */
  private final Map<MySqlTableName, Map<String, String>> comments = new HashMap<>();

  public InformationSchemaReader(MySqlSession session) {
    this.session = session;
  }

  public static boolean isSourceDatabase(SourceSettings settings, String database) {
    return settings.database() == null
        ? !SYSTEM_DATABASES.contains(database)
        : database.equalsIgnoreCase(settings.database());
  }

  /** The source's databases, and those from which a change can cascade into them. */
  public Contents read() {
    Map<String, String> charsets = new HashMap<>();
    session.query(
        "SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA",
        row -> charsets.put(row.getString(1), charset(row.getString(2))));
    Deque<String> wanted = new ArrayDeque<>();
    charsets.keySet().stream()
        .filter(name -> isSourceDatabase(session.settings(), name))
        .sorted()
        .forEach(wanted::add);
    Contents contents = new Contents(new HashMap<>(), new LinkedHashMap<>());
    while (!wanted.isEmpty()) {
      String database = wanted.remove();
      String charset = charsets.get(database);
      if (charset != null && contents.databases().put(database, charset) == null) {
        Map<String, Partitioning> partitions = Partitioning.read(session, database, null);
        for (MySqlTable table : tables(database)) {
          contents
              .tables()
              .put(table.name(), table.withPartitioning(partitions.get(table.name().table())));
          table.cascades().forEach(cascade -> wanted.add(cascade.parent().database()));
        }
      }
    }
    return contents;
  }

  /** The selected ones among the tables that it has read, with their comments. */
  public List<SourceTable> selected(Contents contents, Function<MySqlTable, SourceTable> describe) {
    List<SourceTable> selected = new ArrayList<>();
    for (MySqlTable table : contents.tables().values()) {
      if (table.name().isSelectedBy(session.settings())) {
        Map<String, String> own = commentsOf(table.name());
        selected.add(describe.apply(table).withComments(own.get(""), own));
      }
    }
    return selected;
  }

  private Map<String, String> commentsOf(MySqlTableName table) {
    return comments.computeIfAbsent(table, first -> new HashMap<>());
  }

  /** Empty if there is no such table. */
  public List<MySqlColumn> columns(MySqlTableName table) {
    List<MySqlColumn> shown =
        session.query(
            COLUMNS.formatted("AND TABLE_NAME = ?"),
            InformationSchemaReader::column,
            table.database(),
            table.table());
    return session.dialect().catalog().columns(session, table, shown);
  }

  /**
   * DDL is in the binlog a moment before it is in the catalog, and holds its lock until then.
   *
   * @return false if the table is still locked
   */
  public boolean awaitDdl(MySqlTableName name) {
    try {
      return session.tryLocking("SHOW CREATE TABLE " + name.sql());
    } catch (SourceException e) {
      // A table that is gone, or no longer granted, has no DDL to wait for.
      if (e.kind() == SourceException.Kind.OUTAGE) {
        throw e;
      }
      return true;
    }
  }

  /** The server's own default, if the database has gone. */
  public String defaultCharset(String database) {
    return charset(
        session.text(
            "SELECT COALESCE((SELECT DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?), @@character_set_server)",
            database));
  }

  /** One name for each character set. */
  public static String charset(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return lower.equals("utf8") ? "utf8mb3" : lower;
  }

  /** Without their partitions. */
  public List<MySqlTable> tables(String database) {
    Map<String, List<MySqlColumn>> columns = new HashMap<>();
    session.query(
        COLUMNS.formatted(""),
        row -> {
          commentsOf(new MySqlTableName(database, row.getString(1)))
              .put(row.getString(2), row.getString("COLUMN_COMMENT"));
          return columns
              .computeIfAbsent(row.getString(1), first -> new ArrayList<>())
              .add(column(row));
        },
        database);
    Map<String, Map<String, List<String>>> keys = new HashMap<>();
    session.query(
        UNIQUE_KEYS,
        row -> {
          String part = Objects.toString(row.getString(3), "");
          return keys.computeIfAbsent(row.getString(1), first -> new TreeMap<>())
              .computeIfAbsent(row.getString(2), first -> new ArrayList<>())
              .add(part);
        },
        database);
    Map<String, Map<String, Cascade>> foreignKeys = foreignKeys(database);
    Map<String, String> charsets = new TreeMap<>();
    session.query(
        TABLES,
        row -> {
          commentsOf(new MySqlTableName(database, row.getString(1))).put("", row.getString(3));
          return charsets.put(row.getString(1), charset(row.getString(2)));
        },
        database);
    List<MySqlTable> tables = new ArrayList<>();
    // A table may have been made between the two queries.
    charsets.keySet().retainAll(columns.keySet());
    charsets.forEach(
        (name, charset) -> {
          List<MySqlColumn> own = columns.getOrDefault(name, List.of());
          List<String> names = own.stream().map(MySqlColumn::name).toList();
          Map<String, List<String>> unique = keys.getOrDefault(name, new TreeMap<>());
          unique.values().removeIf(parts -> !names.containsAll(parts));
          List<Cascade> cascades =
              foreignKeys.getOrDefault(name, Map.of()).values().stream()
                  .filter(Cascade::hasAction)
                  .toList();
          tables.add(
              new MySqlTable(
                  new MySqlTableName(database, name), charset, own, unique, cascades, false));
        });
    return session.dialect().catalog().tables(session, database, tables);
  }

  /** By table, and then by name. */
  private Map<String, Map<String, Cascade>> foreignKeys(String database) {
    Map<ForeignKeyName, List<String>> rules =
        session.dialect().catalog().foreignKeyRules(session, database);
    Map<String, Map<String, Cascade>> keys = new HashMap<>();
    if (!rules.isEmpty()) {
      session.query(
          REFERENCES,
          row -> {
            MySqlTableName parent = new MySqlTableName(row.getString(4), row.getString(5));
            List<String> rule =
                rules.getOrDefault(
                    new ForeignKeyName(row.getString(1), row.getString(2)), List.of("", ""));
            Cascade key =
                keys.computeIfAbsent(row.getString(1), table -> new TreeMap<>())
                    .computeIfAbsent(
                        row.getString(2),
                        name ->
                            new Cascade(
                                name,
                                new ArrayList<>(),
                                parent,
                                new ArrayList<>(),
                                rule.get(0),
                                rule.get(1)));
            key.columns().add(row.getString(3));
            return key.parentColumns().add(row.getString(6));
          },
          database);
    }
    return keys;
  }

  /** The server writes a binary member in hex where it is not UTF-8. */
  private static String label(String literal) {
    return literal.startsWith("x")
        ? new String(
            HexFormat.of().parseHex(literal, 2, literal.length() - 1), StandardCharsets.UTF_8)
        : MySqlSqlText.string(literal);
  }

  private static MySqlColumn column(ResultSet row) throws SQLException {
    MySqlDataType type = MySqlDataType.named(row.getString("DATA_TYPE"));
    String words = row.getString("COLUMN_TYPE");
    boolean listed = type == MySqlDataType.ENUM || type == MySqlDataType.SET;
    int length = 0;
    int scale = row.getInt("DATETIME_PRECISION");
    if (type == MySqlDataType.BIT
        || type == MySqlDataType.DECIMAL
        || (type.family.kind == ValueType.Kind.FLOAT && words.contains("("))) {
      length = row.getInt("NUMERIC_PRECISION");
      scale = row.getInt("NUMERIC_SCALE");
    } else if (type.hasLength()) {
      length = row.getInt("CHARACTER_MAXIMUM_LENGTH");
    } else if (words.equals("year(2)")) {
      length = 2;
    }
    String charset =
        type.family.hasCharset()
            ? charset(Objects.toString(row.getString("CHARACTER_SET_NAME"), "binary"))
            : "";
    String extra = row.getString("EXTRA");
    return new MySqlColumn(
        row.getString("COLUMN_NAME"),
        type,
        length,
        scale,
        !listed && words.contains(" unsigned"),
        charset,
        listed
            ? LABEL.matcher(words).results().map(label -> label(label.group())).toList()
            : List.of(),
        listed && words.contains("?") && charset.matches("utf8mb4|utf16.*|utf32|gb18030|binary"),
        row.getString("IS_NULLABLE").equals("YES"),
        extra.contains(" GENERATED"),
        extra.contains("auto_increment"),
        words.equals("tinyint(1)"));
  }
}
