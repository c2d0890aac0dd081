package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.MissingValue;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.config.TableRule;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TargetMismatchException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a VARCHAR column for decimals or vectors that capture has typed otherwise by default.
 * Capture does so when it cannot know of the column: after it has lost its state, for a new shard
 * of a shared table, or for a table that someone else made.
 */
public final class VarcharDecimals {

  /** Of such a column. Its cells in the change log are those of a number. */
  static final ValueType TYPE = new ValueType(ValueType.Kind.TEXT, 0, 0, true);

  private VarcharDecimals() {}

  /**
   * The schemas as a table is to follow them.
   *
   * @param lineage all schemas of the table's lineage, oldest first
   * @param stored null before the table's first load
   */
  public static List<TableSchema> keepInTable(
      List<TableSchema> lineage,
      @Nullable TableLayout stored,
      List<TableColumn> existing,
      TableRule rule) {
    TableSchema newest = lineage.get(lineage.size() - 1);
    Set<String> texts = textColumns(existing);
    List<TargetColumn> slots =
        stored == null
            ? List.of()
            : stored.slots().stream().filter(slot -> texts.contains(slot.name())).toList();
    slots.forEach(slot -> texts.remove(slot.name()));
    Set<Integer> kept = new HashSet<>();
    if (stored != null && stored.lineage() == newest.lineage()) {
      for (TargetColumn slot : slots) {
        if (slot.type().equals(TYPE)) {
          requireUnasked(newest, slot, stored.target());
          kept.add(slot.id());
        }
      }
    } else {
      for (Column column : newest.columns()) {
        if (column.type().defaulted()
            && slots.stream()
                .anyMatch(slot -> slot.live() && slot.sourceName().equals(column.name()))) {
          kept.add(column.id());
        }
      }
    }
    kept.addAll(defaultedAmong(texts, newest, rule));
    return asText(lineage, kept);
  }

  public static boolean isOne(TargetColumn column) {
    return column.type().equals(TYPE);
  }

  /** Whether {@link #keepInView} depends on the view's columns. */
  public static boolean mayBeInView(List<TableSchema> lineage) {
    return lineage.get(0).columns().stream().anyMatch(column -> column.type().defaulted());
  }

  /**
   * The same for a view or a dynamic table, of which no layout is stored. A column that came later
   * in the lineage is one that capture knew to be new.
   */
  public static List<TableSchema> keepInView(
      List<TableSchema> lineage, List<TableColumn> existing, TableRule rule) {
    Set<String> texts = textColumns(existing);
    Set<Integer> kept = new HashSet<>();
    lineage.forEach(schema -> kept.addAll(defaultedAmong(texts, schema, rule)));
    kept.retainAll(lineage.get(0).columns().stream().map(Column::id).toList());
    return asText(lineage, kept);
  }

  /** A number's cell as text would have it: only a value that is missing overflows. */
  static String exactCell(String cell) {
    return "IFF(IS_ARRAY(%1$s) AND NOT STARTSWITH(CAST(GET(%1$s, 0) AS VARCHAR), %2$s), GET(%1$s, 0), %1$s)"
        .formatted(cell, Sql.text(new MissingValue("").text()));
  }

  /** Capture takes the very type that it had by default for no change, and reads nothing again. */
  private static void requireUnasked(TableSchema schema, TargetColumn slot, QualifiedName target) {
    for (Column column : schema.columns()) {
      if (column.id() == slot.id()
          && (column.type().kind() == ValueType.Kind.DECIMAL
              || column.type().kind() == ValueType.Kind.JSON)
          && !column.type().defaulted()) {
        throw new TargetMismatchException(
            "%s of %s is VARCHAR, and is now to be %s. Rename that column in Snowflake, and run `firn snapshot %s`."
                .formatted(
                    slot.name(),
                    target,
                    SnowflakeTypes.of(column.type()),
                    ShellQuoting.quote(schema.table())));
      }
    }
  }

  private static Set<String> textColumns(List<TableColumn> existing) {
    return existing.stream()
        .filter(column -> SnowflakeTypes.takes(column.type(), SnowflakeTypes.TEXT))
        .map(TableColumn::name)
        .collect(Collectors.toCollection(HashSet::new));
  }

  private static List<Integer> defaultedAmong(
      Set<String> names, TableSchema schema, TableRule rule) {
    return schema.columns().stream()
        .filter(column -> column.type().defaulted())
        .filter(column -> names.contains(ColumnNames.plain(column.name(), rule.letterCase())))
        .map(Column::id)
        .toList();
  }

  private static List<TableSchema> asText(List<TableSchema> lineage, Set<Integer> ids) {
    UnaryOperator<Column> retype =
        column ->
            ids.contains(column.id())
                ? new Column(column.id(), column.name(), TYPE, column.sourceType())
                : column;
    return lineage.stream()
        .map(schema -> schema.with(schema.columns().stream().map(retype).toList()))
        .toList();
  }
}
