package dev.firn.source.mysql.ddl;

import static java.util.Objects.requireNonNull;

import dev.firn.source.ColumnChanges;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A table under one CREATE or ALTER statement. As in MySQL, clauses find columns by the names from
 * before the statement, and places and new keys use the names from after it. A clause that does not
 * fit the table throws {@link NoSuchElementException}.
 */
final class MySqlTableEditor {

  /** Where a column goes: first, after another, or (with neither) where it was or last. */
  record ColumnPosition(boolean first, @Nullable String after) {
    static final ColumnPosition USUAL = new ColumnPosition(false, null);
  }

  /**
   * A column as a statement declares it.
   *
   * @param defaultText what follows DEFAULT
   * @param nullableByMode whether a setting of the session says if it can be NULL
   */
  record DeclaredColumn(
      MySqlColumn definition,
      boolean primaryKey,
      boolean unique,
      @Nullable String defaultText,
      boolean nullableByMode) {

    boolean isNotNullByMode(StatementSettings settings) {
      return nullableByMode && !settings.explicitTimestamps();
    }
  }

  private static final class EditedColumn {
    final @Nullable String former;
    MySqlColumn column;

    /** If the statement adds or redefines it. */
    @Nullable DeclaredColumn declared;

    EditedColumn(@Nullable String former, MySqlColumn column) {
      this.former = former;
      this.column = column;
    }
  }

  private record ColumnMove(EditedColumn edited, ColumnPosition place) {}

  private final MySqlTable before;
  private final List<EditedColumn> editedColumns = new ArrayList<>();
  private final List<ColumnMove> moves = new ArrayList<>();
  private final Map<String, List<String>> oldKeys = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final List<Map.Entry<String, List<String>>> newKeys = new ArrayList<>();
  private final List<Cascade> oldCascades;
  private final List<Cascade> newCascades = new ArrayList<>();
  private final Set<String> alteredDefaults = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final ColumnChanges changes = new ColumnChanges();
  private String charset;
  private boolean converted;

  MySqlTableEditor(MySqlTable before) {
    this.before = before;
    this.charset = before.charset();
    this.oldCascades = new ArrayList<>(before.cascades());
    before.columns().forEach(column -> editedColumns.add(new EditedColumn(column.name(), column)));
    oldKeys.putAll(before.uniqueKeys());
  }

  MySqlTableName name() {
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
  }

  void rewrite() {
    changes.readTable("a tablespace was imported, or a partition exchanged with it");
  }

  void alterDefault(String name) {
    alteredDefaults.add(name);
  }

  void add(DeclaredColumn column, ColumnPosition place) {
    EditedColumn edited = new EditedColumn(null, column.definition());
    edited.declared = column;
    moves.add(new ColumnMove(edited, place));
    if (before.column(column.definition().name()).isPresent()) {
      // Reads go by name, so one that is under way may have got either column.
      changes.readTable("the new column " + column.definition().name() + " has another's name");
    }
    addKeys(column);
  }

  void change(String former, DeclaredColumn column, ColumnPosition place) {
    EditedColumn edited = editedColumn(former);
    edited.column = column.definition();
    edited.declared = column;
    if (!place.equals(ColumnPosition.USUAL)) {
      moves.add(new ColumnMove(edited, place));
    }
    addKeys(column);
  }

  void rename(String former, String name) {
    EditedColumn edited = editedColumn(former);
    edited.column = edited.column.named(name);
  }

  void drop(String former) {
    editedColumns.remove(editedColumn(former));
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
    boolean found = oldCascades.removeIf(cascade -> cascade.name().equalsIgnoreCase(name));
    if (!found
        && name.matches(".*_ibfk_.*|\\d+")
        && oldCascades.stream().anyMatch(cascade -> cascade.name().isEmpty())) {
      throw new NoSuchElementException("the server may have given that name to a foreign key");
    }
  }

  MySqlTable finish() {
    moves.forEach(this::move);
    Map<String, List<String>> keys = keys();
    List<String> primary = keys.getOrDefault(MySqlTable.PRIMARY, List.of());
    List<MySqlColumn> columns =
        editedColumns.stream()
            .map(edited -> converted ? edited.column.convertedTo(charset) : edited.column)
            .map(column -> primary.contains(column.name()) ? column.notNull() : column)
            .toList();
    if (columns.stream().map(MySqlColumn::name).distinct().count() < columns.size()) {
      throw new NoSuchElementException("a column is there twice");
    }
    List<Cascade> cascades = new ArrayList<>(newCascades);
    oldCascades.forEach(cascade -> cascades.add(cascade.from(presentNames(cascade.columns()))));
    cascades.sort(Comparator.comparing(Cascade::name));
    return new MySqlTable(before.name(), charset, columns, keys, cascades, before.doubtful())
        .withRowEnd(before.rowEnd());
  }

  /** What the statement did to the values of the table that {@link #finish} has made. */
  ColumnChanges changes(MySqlTable after, StatementSettings settings) {
    boolean altersOperands = false;
    for (int i = 0; i < editedColumns.size(); i++) {
      EditedColumn edited = editedColumns.get(i);
      DeclaredColumn declared = edited.declared;
      MySqlColumn column = after.columns().get(i);
      if (edited.former == null) {
        new AddedValue(column, settings)
            .note(requireNonNull(declared), alteredDefaults.contains(column.name()), changes);
      } else if (declared != null
          || (converted && !column.charset().isEmpty())
          || column.nullable() != edited.column.nullable()) {
        ColumnConversion conversion =
            new ColumnConversion(
                before.column(edited.former).orElseThrow(),
                declared != null && declared.isNotNullByMode(settings) ? column.notNull() : column,
                settings);
        conversion.note(changes);
        altersOperands |= conversion.showsInExpressions();
      }
    }
    if (altersOperands || !changes.columnsToRead().isEmpty() || changes.hasConversions()) {
      after.columns().stream()
          .filter(MySqlColumn::generated)
          .forEach(column -> changes.read(column.name(), "is generated, and another was altered"));
    }
    return changes;
  }

  Map<String, String> formerNames() {
    Map<String, String> names = new HashMap<>();
    for (EditedColumn edited : editedColumns) {
      if (edited.former != null) {
        names.put(edited.column.name(), edited.former);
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
                    .or(() -> find(former).filter(edited -> edited.former == null))
                    .stream())
        .map(edited -> edited.column.name())
        .toList();
  }

  private void move(ColumnMove move) {
    editedColumns.remove(move.edited());
    String after = move.place().after();
    int index = move.place().first() ? 0 : editedColumns.size();
    editedColumns.add(
        after == null ? index : editedColumns.indexOf(find(after).orElseThrow()) + 1,
        move.edited());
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
      addKey(MySqlTable.PRIMARY, List.of(name));
    }
    if (column.unique()) {
      addKey("", List.of(name));
    }
  }

  private EditedColumn editedColumn(String former) {
    return findFormer(former).orElseThrow();
  }

  private Optional<EditedColumn> findFormer(String name) {
    return editedColumns.stream()
        .filter(edited -> name.equalsIgnoreCase(edited.former))
        .findFirst();
  }

  private Optional<EditedColumn> find(String name) {
    return editedColumns.stream()
        .filter(edited -> name.equalsIgnoreCase(edited.column.name()))
        .findFirst();
  }
}
