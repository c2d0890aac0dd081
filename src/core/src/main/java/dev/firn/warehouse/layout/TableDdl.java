package dev.firn.warehouse.layout;

import static java.util.Objects.requireNonNull;

import dev.firn.change.TableSchema;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The DDL that gives a table its layout, renames apart. It is worked out from what the table has,
 * so it can be worked out again after a crash at any statement.
 */
public final class TableDdl {

  private static final String DROPPED =
      "Dropped or replaced at the source; Firn no longer writes it.";

  private final TableLayout layout;
  private final TableOwner owner;
  private final List<String> primaryKey = new ArrayList<>();
  private final Map<String, String> types = new LinkedHashMap<>();

  public TableDdl(TableLayout layout, TableSchema schema, TableOwner owner) {
    this.layout = layout;
    this.owner = owner;
    layout.slots().forEach(slot -> types.put(slot.name(), SnowflakeTypes.of(slot.type())));
    MetadataColumn.of(layout.mode(), schema.keyless())
        .forEach(own -> types.put(own.sql(), own.type()));
    Map<String, String> names = layout.columns();
    schema.primaryKey().forEach(column -> primaryKey.add(requireNonNull(names.get(column))));
    if (layout.shard() != null) {
      types.put(MetadataColumn.ORIGIN.sql(), MetadataColumn.ORIGIN.type());
      if (!primaryKey.isEmpty()) {
        primaryKey.add(0, MetadataColumn.ORIGIN.sql());
      }
    }
    if (layout.mode() == TableMode.HISTORY && !primaryKey.isEmpty()) {
      primaryKey.add(MetadataColumn.SEQ.sql());
    }
  }

  public static String rename(QualifiedName from, QualifiedName to) {
    return DdlStatements.alterTable(from.sql(), "RENAME TO " + to.sql());
  }

  /** The clone has the table's rows, policies, tags and grants, and shares its storage. */
  public static String clone(QualifiedName table, QualifiedName clone, boolean isTransient) {
    return ofKind(
        "CREATE TABLE %s CLONE %s COPY GRANTS".formatted(clone.sql(), table.sql()), isTransient);
  }

  private static String ofKind(String create, boolean isTransient) {
    return isTransient ? create.replaceFirst("^CREATE ", "CREATE TRANSIENT ") : create;
  }

  public static String setOwner(QualifiedName table, TableOwner owner) {
    return DdlStatements.alterTable(
        table.sql(),
        "ALTER COLUMN %s COMMENT %s"
            .formatted(Sql.name(MetadataColumn.SEQ.sql()), Sql.text(owner.comment())));
  }

  public List<String> create(boolean isTransient) {
    String create =
        ofKind(DdlStatements.createTable(layout.target().sql(), definitions()), isTransient);
    List<String> statements = new ArrayList<>(List.of(create + " " + SnowflakeTypes.UNCOLLATED));
    // Declared apart, so that it cannot make its columns NOT NULL: a key may overflow.
    declareKey(Set.of(), statements);
    markDropped(Map.of(), statements);
    return statements;
  }

  /** Makes a shared table, unless another shard has just done so. {@link #alter} does the rest. */
  public String createShared(boolean isTransient) {
    String create = DdlStatements.createTableIfNotExists(layout.target().sql(), definitions());
    return ofKind(create, isTransient) + " " + SnowflakeTypes.UNCOLLATED;
  }

  /** Adds, widens and marks columns, and declares the key. */
  public List<String> alter(List<TableColumn> existing) {
    Map<String, TableColumn> found = byName(existing);
    List<String> statements = new ArrayList<>();
    Map<String, String> absent = definitions();
    absent.keySet().removeAll(found.keySet());
    if (!absent.isEmpty()) {
      statements.add(DdlStatements.addColumns(layout.target().sql(), absent));
    }
    TableColumn seq = found.get(MetadataColumn.SEQ.sql());
    if (seq != null && TableOwner.of(existing).isEmpty()) {
      statements.add(setOwner(layout.target(), owner));
    }
    for (TargetColumn slot : layout.slots()) {
      TableColumn column = found.get(slot.name());
      String type = SnowflakeTypes.of(slot.type());
      boolean leftAsMade = layout.adopted() && slot.overflowKey() == null;
      if (column != null && !leftAsMade && SnowflakeTypes.widens(column.type(), type)) {
        statements.add(alterColumn(slot.name(), "SET DATA TYPE " + type));
      }
    }
    if (!layout.adopted()) {
      List<TableColumn> key = existing.stream().filter(TableColumn::inPrimaryKey).toList();
      declareKey(Set.copyOf(TableColumn.names(key)), statements);
    }
    if (layout.shard() == null) {
      markDropped(found, statements);
    }
    return statements;
  }

  /** Drops the columns that a table rule does not want kept. */
  public static List<String> drop(TableLayout finished) {
    List<TargetColumn> toBeDropped =
        finished.slots().stream().filter(slot -> slot.overflowKey() == null).toList();
    return toBeDropped.isEmpty()
        ? List.of()
        : List.of(
            "ALTER TABLE %s DROP COLUMN IF EXISTS %s"
                .formatted(finished.target().sql(), Sql.list(toBeDropped, TargetColumn::sql)));
  }

  /** The layout once {@link #drop} has run. */
  public static TableLayout afterDrop(TableLayout finished) {
    return finished.with(
        finished.slots().stream().filter(slot -> slot.overflowKey() != null).toList());
  }

  public String setMaskingPolicy(String column, QualifiedName policy) {
    return alterColumn(column, "SET MASKING POLICY " + policy.sql());
  }

  public String setTag(String column, QualifiedName tag, String value) {
    return alterColumn(column, "SET TAG " + tag.sql() + " = " + Sql.text(value));
  }

  /**
   * What keeps Firn from writing to columns that someone else made.
   *
   * @param known the layout that Firn has had for the table so far
   */
  public List<String> differences(TableLayout known, List<TableColumn> existing) {
    Map<String, TableColumn> userColumns = byName(existing);
    if (layout.shard() == null) {
      known.slots().forEach(slot -> userColumns.remove(slot.name()));
    }
    List<String> differences = new ArrayList<>();
    for (TableColumn column : userColumns.values()) {
      String wanted = types.get(column.name());
      if (wanted != null && !SnowflakeTypes.takes(column.type(), wanted)) {
        differences.add("%s is %s, but must be %s".formatted(column.name(), column.type(), wanted));
      } else if (wanted == null && !column.nullable() && !column.hasDefault()) {
        differences.add(
            column.name() + " is NOT NULL without a default, and the source has no such column");
      }
    }
    if (known.adopted() && known.slots().isEmpty()) {
      for (TargetColumn slot : layout.slots()) {
        if (!userColumns.containsKey(slot.name())) {
          differences.add("it lacks %s %s".formatted(slot.name(), SnowflakeTypes.of(slot.type())));
        }
      }
    }
    return differences;
  }

  private void declareKey(Set<String> declared, List<String> statements) {
    if (declared.equals(Set.copyOf(primaryKey))) {
      return;
    }
    if (!declared.isEmpty()) {
      statements.add(alterTable("DROP PRIMARY KEY"));
    }
    if (!primaryKey.isEmpty()) {
      statements.add(alterTable("ADD PRIMARY KEY (" + Sql.list(primaryKey, Sql::name) + ")"));
    }
  }

  private void markDropped(Map<String, TableColumn> found, List<String> statements) {
    for (TargetColumn slot : layout.slots().stream().filter(slot -> !slot.live()).toList()) {
      TableColumn column = found.get(slot.name());
      String comment = column == null ? "" : Objects.requireNonNullElse(column.comment(), "");
      if (!comment.contains(DROPPED)) {
        statements.add(
            alterColumn(slot.name(), "COMMENT " + Sql.text((DROPPED + " " + comment).strip())));
      }
      if (column != null && !column.nullable()) {
        statements.add(alterColumn(slot.name(), "DROP NOT NULL"));
      }
    }
  }

  private static Map<String, TableColumn> byName(List<TableColumn> columns) {
    Map<String, TableColumn> found = new LinkedHashMap<>();
    columns.forEach(column -> found.put(column.name(), column));
    return found;
  }

  private Map<String, String> definitions() {
    Map<String, String> definitions = new LinkedHashMap<>(types);
    definitions.merge(
        MetadataColumn.SEQ.sql(), " COMMENT " + Sql.text(owner.comment()), String::concat);
    if (layout.shard() != null) {
      definitions.merge(
          MetadataColumn.ORIGIN.sql(),
          " COMMENT " + Sql.text(layout.shard().mark()),
          String::concat);
    }
    return definitions;
  }

  private String alterColumn(String column, String action) {
    return alterTable("ALTER COLUMN " + Sql.name(column) + " " + action);
  }

  private String alterTable(String action) {
    return DdlStatements.alterTable(layout.target().sql(), action);
  }
}
