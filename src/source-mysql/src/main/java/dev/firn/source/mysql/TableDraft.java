package dev.firn.source.mysql;

import dev.firn.source.mysql.TableDefinition.Cascade;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A table under one CREATE or ALTER statement. As in MySQL, clauses find columns by the names from
 * before the statement, and places and new keys use the names from after it. A clause that does not
 * fit the table throws {@link NoSuchElementException}.
 */
final class TableDraft {

  /** Where a column goes: first, after another, or (with neither) where it was or last. */
  record Place(boolean first, @Nullable String after) {
    static final Place USUAL = new Place(false, null);
  }

  /**
   * A column as a statement declares it.
   *
   * @param hasDefault one other than NULL
   */
  record DeclaredColumn(
      ColumnDefinition definition, boolean primaryKey, boolean unique, boolean hasDefault) {
    /** Whether the rows that are there get anything but NULL when this column is added. */
    boolean fillsRows() {
      return hasDefault || primaryKey || definition.generated() || !definition.nullable();
    }
  }

  private static final class Slot {
    final @Nullable String former;
    ColumnDefinition column;

    Slot(@Nullable String former, ColumnDefinition column) {
      this.former = former;
      this.column = column;
    }
  }

  private record Move(Slot slot, Place place) {}

  private final TableDefinition before;
  private final List<Slot> slots = new ArrayList<>();
  private final List<Move> moves = new ArrayList<>();
  private final Map<String, List<String>> oldKeys = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final List<Map.Entry<String, List<String>>> newKeys = new ArrayList<>();
  private final List<Cascade> oldCascades;
  private final List<Cascade> newCascades = new ArrayList<>();
  private String charset;
  private boolean converted;
  private boolean rewritten;

  TableDraft(TableDefinition before) {
    this.before = before;
    this.charset = before.charset();
    this.oldCascades = new ArrayList<>(before.cascades());
    before.columns().forEach(column -> slots.add(new Slot(column.name(), column)));
    oldKeys.putAll(before.uniqueKeys());
  }

  TableName name() {
    return before.name();
  }

  /** The default for the statement's columns. */
  String charset() {
    return charset;
  }

  void setCharset(String name) {
    charset = name;
  }

  void convertTo(String name) {
    charset = name;
    converted = true;
    rewritten = true;
  }

  void rewrite() {
    rewritten = true;
  }

  void add(DeclaredColumn column, Place place) {
    moves.add(new Move(new Slot(null, column.definition()), place));
    rewritten |= column.fillsRows() || before.column(column.definition().name()).isPresent();
    addKeys(column);
  }

  void change(String former, DeclaredColumn column, Place place) {
    Slot slot = slot(former);
    ColumnDefinition next = column.definition();
    rewritten |=
        !slot.column.survives(next.nullable() && isInPrimaryKey(former) ? next.required() : next);
    slot.column = next;
    if (!place.equals(Place.USUAL)) {
      moves.add(new Move(slot, place));
    }
    addKeys(column);
  }

  void rename(String former, String name) {
    Slot slot = slot(former);
    slot.column = slot.column.named(name);
  }

  void drop(String former) {
    slots.remove(slot(former));
  }

  /** An empty name lets MySQL choose one. */
  void addKey(String name, List<String> columns) {
    newKeys.add(Map.entry(name, columns));
  }

  void dropKey(String name) {
    oldKeys.remove(name);
  }

  void renameKey(String former, String name) {
    List<String> columns = oldKeys.remove(former);
    if (columns != null) {
      oldKeys.put(name, columns);
    }
  }

  void addCascade(Cascade cascade) {
    if (cascade.hasAction()) {
      newCascades.add(cascade);
    }
  }

  void dropCascade(String name) {
    oldCascades.removeIf(cascade -> cascade.name().equalsIgnoreCase(name));
  }

  TableDefinition finish() {
    moves.forEach(this::move);
    Map<String, List<String>> keys = keys();
    List<String> primary = keys.getOrDefault(TableDefinition.PRIMARY, List.of());
    List<ColumnDefinition> columns =
        slots.stream()
            .map(slot -> converted ? slot.column.convertedTo(charset) : slot.column)
            .map(column -> primary.contains(column.name()) ? column.required() : column)
            .toList();
    if (columns.stream().map(ColumnDefinition::name).distinct().count() < columns.size()) {
      throw new NoSuchElementException("a column is there twice");
    }
    List<Cascade> cascades = new ArrayList<>(newCascades);
    oldCascades.forEach(cascade -> cascades.add(cascade.from(presentNames(cascade.columns()))));
    cascades.sort(Comparator.comparing(Cascade::name));
    return new TableDefinition(before.name(), charset, columns, keys, cascades, before.doubtful());
  }

  boolean isRewritten() {
    return rewritten;
  }

  Map<String, String> formerNames() {
    Map<String, String> names = new HashMap<>();
    for (Slot slot : slots) {
      if (slot.former != null) {
        names.put(slot.column.name(), slot.former);
      }
    }
    return names;
  }

  /** What these columns are called now, without those that are gone. */
  List<String> presentNames(List<String> formerNames) {
    return formerNames.stream()
        .flatMap(
            former ->
                findFormer(former)
                    .or(() -> find(former).filter(slot -> slot.former == null))
                    .stream())
        .map(slot -> slot.column.name())
        .toList();
  }

  private void move(Move move) {
    slots.remove(move.slot());
    String after = move.place().after();
    int index = move.place().first() ? 0 : slots.size();
    slots.add(after == null ? index : slots.indexOf(find(after).orElseThrow()) + 1, move.slot());
  }

  private Map<String, List<String>> keys() {
    Map<String, List<String>> keys = new TreeMap<>();
    oldKeys.forEach((name, columns) -> keys.put(name, presentNames(columns)));
    keys.values().removeIf(List::isEmpty);
    for (Map.Entry<String, List<String>> key : newKeys) {
      List<String> columns =
          key.getValue().stream().map(part -> find(part).orElseThrow().column.name()).toList();
      String name = key.getKey().isEmpty() ? columns.get(0) : key.getKey();
      for (int suffix = 2; key.getKey().isEmpty() && keys.containsKey(name); suffix++) {
        name = columns.get(0) + "_" + suffix;
      }
      keys.put(name, columns);
    }
    return keys;
  }

  private void addKeys(DeclaredColumn column) {
    String name = column.definition().name();
    if (column.primaryKey()) {
      addKey(TableDefinition.PRIMARY, List.of(name));
    }
    if (column.unique()) {
      addKey("", List.of(name));
    }
  }

  private boolean isInPrimaryKey(String former) {
    return oldKeys.getOrDefault(TableDefinition.PRIMARY, List.of()).stream()
        .anyMatch(former::equalsIgnoreCase);
  }

  private Slot slot(String former) {
    return findFormer(former).orElseThrow();
  }

  private Optional<Slot> findFormer(String name) {
    return slots.stream().filter(slot -> name.equalsIgnoreCase(slot.former)).findFirst();
  }

  private Optional<Slot> find(String name) {
    return slots.stream().filter(slot -> name.equalsIgnoreCase(slot.column.name())).findFirst();
  }
}
