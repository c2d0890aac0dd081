package dev.firn.rawtopic.table;

import dev.firn.config.LetterCase;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.ColumnNames;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The columns of a table, as DESCRIBE shows them. */
public final class RawTableColumns {
  public static final String METADATA = "RECORD_METADATA";
  public static final String CONTENT = "RECORD_CONTENT";
  static final String OVERFLOW = "_FIRN_OVERFLOW";

  record Column(String name, RawColumnType type, boolean nullable, boolean hasDefault) {

    Column(TableColumn column) {
      this(
          column.name(),
          RawColumnType.parse(column.type()),
          column.nullable(),
          column.hasDefault());
    }
  }

  private final List<Column> all;
  private final List<Column> notNull;
  private final Map<String, Column> exactly = new HashMap<>();
  private final Map<String, Column> anyCase = new HashMap<>();

  RawTableColumns(List<TableColumn> described) {
    this.all = described.stream().map(Column::new).toList();
    this.notNull = all.stream().filter(column -> !column.nullable()).toList();
    for (Column column : all) {
      exactly.put(column.name(), column);
      anyCase.putIfAbsent(column.name().toUpperCase(Locale.ROOT), column);
    }
  }

  /** The columns that Firn fills itself, with their types. */
  static Map<String, String> own(boolean typed) {
    Map<String, String> own = new LinkedHashMap<>();
    own.put(METADATA, "VARIANT");
    own.put(typed ? OVERFLOW : CONTENT, "VARIANT");
    return own;
  }

  /** The column for a field: the one that is spelled like it, or else has Firn's name for it. */
  @Nullable Column find(String field) {
    Column column = exactly.get(field);
    return column != null ? column : anyCase.get(ColumnNames.plain(field, LetterCase.UPPER));
  }

  boolean has(String name) {
    return find(name) != null;
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  int size() {
    return all.size();
  }

  List<Column> notNull() {
    return notNull;
  }

  /** Refuses a table from which Snowflake would skip every row. */
  void requireUsable(QualifiedName table, boolean typed) {
    Set<String> own = own(typed).keySet();
    for (Column column : all) {
      boolean isOwn = own.contains(column.name().toUpperCase(Locale.ROOT));
      if (isOwn && !column.type().name().equals("VARIANT")) {
        throw new TopicHeldException(
            "Column %s of %s is %s, and must be VARIANT. Rename it, and Firn adds its own."
                .formatted(column.name(), table, column.type().name()));
      }
      if (!isOwn && !typed && !column.nullable() && !column.hasDefault()) {
        throw new TopicHeldException(
            "Column %s of %s needs a value, and Firn has none for it. Run ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL."
                .formatted(column.name(), table, table, Sql.name(column.name())));
      }
    }
  }
}
