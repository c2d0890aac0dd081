package dev.firn.warehouse.merge;

import static dev.firn.warehouse.layout.MetadataColumn.CURRENT;
import static dev.firn.warehouse.layout.MetadataColumn.DELETED;
import static dev.firn.warehouse.layout.MetadataColumn.VALID_FROM;
import static dev.firn.warehouse.layout.MetadataColumn.VALID_TO;
import static java.util.stream.Collectors.joining;

import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The statements that convert a table to another mode in place.
 *
 * <p>A table's columns say which mode it is in, and it stays right in that mode until one DDL
 * statement switches it. What is left to do shows in its columns too. So after a crash at any
 * statement the work can be taken up again, towards any mode.
 *
 * @param columns the names of those that the table has now
 * @param layouts of the source tables whose rows it holds, as far as they are known
 */
public record ModeConversion(
    QualifiedName target, List<String> columns, TableMode to, List<TableLayout> layouts) {

  /** Statements in the order in which they run. The DML is one transaction. */
  public record Step(List<String> prepare, List<String> dml, List<String> finish) {}

  /** A column that would switch the mode is filled under another name. */
  private static final String UNFILLED = "_FIRN_NEW_";

  private static final List<String> OF_ANY_MODE =
      List.of(
          DELETED.sql(),
          VALID_FROM.sql(),
          VALID_TO.sql(),
          CURRENT.sql(),
          unfilled(DELETED),
          unfilled(CURRENT));

  public ModeConversion {
    layouts =
        layouts.stream()
            .filter(layout -> !layout.key().ids().isEmpty())
            .filter(layout -> layout.key().wholeRow() || layout.hasKeyColumns())
            .toList();
  }

  public TableMode from() {
    return MetadataColumn.modeOf(columns).orElse(to);
  }

  /** Also true of a table that is yet to be made, or to be taken over. */
  public boolean isDone() {
    return MetadataColumn.modeOf(columns).isEmpty() || (from() == to && leftovers().isEmpty());
  }

  /** Whether the next step could discard rows. */
  public boolean discards() {
    return !discarded().isEmpty() && from() != to && !hasUnmarkedDeletes();
  }

  /** Says which, and the setting that asks for it. */
  public String describeLoss(String setting) {
    String versions = to == TableMode.REPLICA ? "closed versions" : "earlier versions";
    return "%s is in %s mode, and %s now asks for %s, which discards its %s"
        .formatted(
            target,
            from().setting(),
            setting,
            to.setting(),
            from() == TableMode.SOFT_DELETE ? "deleted rows" : versions);
  }

  /** A query for how many it would. */
  public String countDiscarded() {
    return "SELECT " + discarded().stream().map(rows -> rows.count(target)).collect(joining(" + "));
  }

  /** The statements that discard those rows, and do nothing else. */
  public List<String> discard() {
    return discarded().stream().map(rows -> rows.delete(target)).toList();
  }

  /** The table must be described again for the step after it. */
  public Step next() {
    if (hasUnmarkedDeletes()) {
      String update =
          update(
              "_FIRN_OP = 'd', _FIRN_CHANGED_AT = _FIRN_VALID_TO",
              " WHERE _FIRN_DELETED AND _FIRN_OP NOT IN ('d', 't')");
      return new Step(List.of(), List.of(update), drop(List.of(VALID_FROM.sql(), VALID_TO.sql())));
    } else if (from() == to) {
      return new Step(List.of(), List.of(), drop(leftovers()));
    }
    List<String> dml = new ArrayList<>(discard());
    if (to == TableMode.REPLICA) {
      return new Step(List.of(), dml, drop(leftovers()));
    }

    MetadataColumn flag = to == TableMode.HISTORY ? CURRENT : DELETED;
    String filled = columns.contains(flag.sql()) ? flag.sql() : unfilled(flag);
    dml.add(update(values(filled), ""));
    List<String> finish = new ArrayList<>();
    if (!filled.equals(flag.sql())) {
      finish.add(alter("RENAME COLUMN %s TO %s".formatted(filled, flag.sql())));
    }
    if (from() == TableMode.HISTORY) {
      finish.addAll(drop(List.of(CURRENT.sql())));
    }
    return new Step(addColumns(flag, filled), dml, finish);
  }

  /** A closed version says that it was deleted only once the table can no longer stay a history. */
  private boolean hasUnmarkedDeletes() {
    return from() == TableMode.SOFT_DELETE
        && columns.contains(VALID_TO.sql())
        && !columns.contains(unfilled(CURRENT));
  }

  private List<String> addColumns(MetadataColumn flag, String filled) {
    Map<String, String> absent = new LinkedHashMap<>();
    for (MetadataColumn column : MetadataColumn.onlyOf(to)) {
      absent.put(column == flag ? filled : column.sql(), column.type());
    }
    columns.forEach(absent::remove);
    return absent.isEmpty() ? List.of() : List.of(DdlStatements.addColumns(target.sql(), absent));
  }

  /** When a deleted row began is not known, so its version is empty. */
  private String values(String flag) {
    if (to == TableMode.SOFT_DELETE) {
      return "%s = %s".formatted(flag, isPast());
    }
    return "%1$s = NOT %2$s, _FIRN_VALID_FROM = %3$s, _FIRN_VALID_TO = IFF(%2$s, %3$s, NULL)"
        .formatted(flag, isPast(), "COALESCE(_FIRN_CHANGED_AT, " + MergeStatement.NOW + ")");
  }

  /** Holds for a closed version or a deleted row, and is never NULL. */
  private String isPast() {
    return switch (from()) {
      case HISTORY -> "(NOT COALESCE(_FIRN_CURRENT, FALSE))";
      case SOFT_DELETE -> "COALESCE(_FIRN_DELETED, FALSE)";
      case REPLICA, LOG -> "FALSE";
    };
  }

  /**
   * Some of the table's rows.
   *
   * @param joined a query {@code s} that the condition refers to beside {@code t}, or nothing
   */
  private record Rows(String joined, String condition) {

    String count(QualifiedName table) {
      return joined.isEmpty()
          ? "(SELECT COUNT(*) FROM %s WHERE %s)".formatted(table.sql(), condition)
          : "(SELECT COUNT(*) FROM %s t JOIN (%s) s ON %s)"
              .formatted(table.sql(), joined, condition);
    }

    String delete(QualifiedName table) {
      return joined.isEmpty()
          ? "DELETE FROM %s WHERE %s".formatted(table.sql(), condition)
          : "MERGE INTO %s t USING (%s) s ON %s WHEN MATCHED THEN DELETE"
              .formatted(table.sql(), joined, condition);
    }
  }

  /** No row is in two of them. */
  private List<Rows> discarded() {
    if (from() == TableMode.REPLICA || to == TableMode.HISTORY) {
      return List.of();
    } else if (to == TableMode.REPLICA || layouts.isEmpty()) {
      return List.of(new Rows("", isPast()));
    }
    List<Rows> rows = new ArrayList<>();
    // One statement for all shards that have the same key, since there can be hundreds.
    layouts.stream()
        .collect(
            Collectors.groupingBy(ModeConversion::key, LinkedHashMap::new, Collectors.toList()))
        .forEach((key, alike) -> rows.add(superseded(key, ownedBy(alike))));
    // Where no key is known, a row's last version cannot be told from its others.
    rows.add(
        new Rows(
            "", "_FIRN_CURRENT IS NULL OR (%s AND NOT %s)".formatted(isPast(), ownedBy(layouts))));
    return rows;
  }

  private static String ownedBy(List<TableLayout> layouts) {
    List<String> origins =
        layouts.stream()
            .flatMap(layout -> Stream.ofNullable(layout.shard()))
            .map(shard -> Sql.text(shard.origin()))
            .toList();
    return origins.isEmpty() ? "TRUE" : "_FIRN_ORIGIN IN (" + String.join(", ", origins) + ")";
  }

  /** One part of a key, as a MERGE of changes matches it. */
  private record KeyPart(String stored, boolean nullable) {

    String equalTo(String other) {
      return (nullable ? "(%s IS NOT DISTINCT FROM %s)" : "%s = %s").formatted(stored, other);
    }
  }

  private static List<KeyPart> key(TableLayout layout) {
    List<KeyPart> key = new ArrayList<>();
    if (layout.shard() != null) {
      key.add(new KeyPart("t._FIRN_ORIGIN", false));
    }
    if (layout.key().wholeRow()) {
      key.addAll(List.of(new KeyPart("t._FIRN_KEY", false), new KeyPart("t._FIRN_COPY", false)));
      return key;
    }
    for (int id : layout.key().ids()) {
      TargetColumn slot = layout.slot(id).orElseThrow();
      boolean overflows = SnowflakeTypes.overflowsAsKey(slot.type());
      key.add(new KeyPart(slot.storedKey(), overflows || layout.key().nullable()));
      if (overflows) {
        key.add(new KeyPart(slot.storedOverflow(), true));
      }
    }
    return key;
  }

  /** The closed versions that are not the last of their key. */
  private Rows superseded(List<KeyPart> key, String owned) {
    List<Integer> parts = IntStream.range(0, key.size()).boxed().toList();
    return new Rows(
        """
        SELECT %s, MAX(IFF(t._FIRN_CURRENT, 1, 0)) AS LIVE, MAX(t._FIRN_SEQ) AS LAST_SEQ
        FROM %s t WHERE %s GROUP BY %s HAVING COUNT(*) > 1"""
            .formatted(
                Sql.list(parts, part -> key.get(part).stored + " AS K" + part),
                target.sql(),
                owned,
                Sql.list(key, KeyPart::stored)),
        parts.stream().map(part -> key.get(part).equalTo("s.K" + part)).collect(joining(" AND "))
            + " AND NOT t._FIRN_CURRENT AND (s.LIVE = 1 OR t._FIRN_SEQ < s.LAST_SEQ)");
  }

  private List<String> leftovers() {
    List<String> wanted = MetadataColumn.onlyOf(to).stream().map(MetadataColumn::sql).toList();
    return OF_ANY_MODE.stream()
        .filter(column -> columns.contains(column) && !wanted.contains(column))
        .toList();
  }

  private String update(String values, String where) {
    return "UPDATE %s SET %s, _FIRN_APPLIED_AT = %s%s"
        .formatted(target.sql(), values, MergeStatement.NOW, where);
  }

  private List<String> drop(List<String> dropped) {
    return List.of(alter("DROP COLUMN IF EXISTS " + String.join(", ", dropped)));
  }

  private String alter(String action) {
    return DdlStatements.alterTable(target.sql(), action);
  }

  private static String unfilled(MetadataColumn flag) {
    return UNFILLED + flag.name();
  }
}
