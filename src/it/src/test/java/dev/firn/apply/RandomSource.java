package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static java.util.Objects.requireNonNull;

import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.Column;
import dev.firn.change.RowFilter;
import dev.firn.change.ValueType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A source table under random transactions, snapshots and schema changes, and the model of what the
 * warehouse must then hold. Its first columns are {@code id} and {@code n}. Where the table starts
 * with a key, {@code n} numbers the writes, and so names a version through any schema change.
 */
final class RandomSource {

  private static final int ID = 0;
  private static final int N = 1;
  private static final int FIXED_COLUMNS = 2;

  final FakeTable table;
  final List<List<@Nullable Object>> rows = new ArrayList<>();

  /** The {@code n} of every committed version. */
  final List<Object> versions = new ArrayList<>();

  /** The last {@code n} of every id. */
  final Map<Object, Object> lastWrites = new HashMap<>();

  /**
   * False once the table has been without its first key, after which only its rows are modelled.
   */
  boolean keptItsKey;

  /** False until a first load with rows has been applied. */
  boolean isApplied = true;

  /** The ids of the columns that a read has yet to fill, while the others keep up. */
  final Set<Integer> unfilled = new HashSet<>();

  boolean takesBulkChanges;

  /** The columns that the warehouse has, and so can test even if they are then dropped. */
  private final Set<Integer> appliedIds = new HashSet<>();

  private final Random random;
  private final Deque<List<@Nullable Object>> unread = new ArrayDeque<>();
  private boolean reading;
  private boolean loading;
  private boolean readsColumns;
  private long writes;
  private int names;

  RandomSource(FakeTable table, boolean keyed, Random random) {
    this.table = table;
    this.random = random;
    this.keptItsKey = keyed;
    table.add("id", INTEGER).add("n", INTEGER).add("day", DATE).add("note", TEXT);
    (keyed ? table.key("id") : table).define().snapshot();
  }

  /** Of rows that were there before capture began. */
  void beginFirstLoad() {
    for (long id = 0; id < 5; id++) {
      rows.add(newRow(keyless() ? id % 2 : id));
    }
    beginSnapshot(true);
    isApplied = false;
  }

  void noteApplied() {
    isApplied = true;
    extras().forEach(column -> appliedIds.add(column.id()));
  }

  boolean isLoading() {
    return loading;
  }

  /** Followed by a commit. */
  void step() {
    int choice = random.nextInt(20);
    if (choice < 3) {
      alter();
    } else if (choice < 5 && (!reading || readsColumns)) {
      beginSnapshot(false);
    } else if (choice < 13 && reading) {
      read(1 + random.nextInt(4));
    } else {
      transaction();
    }
  }

  void finishSnapshot() {
    if (reading) {
      read(Integer.MAX_VALUE);
    }
  }

  void beginSnapshot(boolean reload) {
    // A first load takes nothing from before its last snapshot.
    keptItsKey &= isApplied;
    loading |= reload || keyless();
    readsColumns = false;
    table.beginSnapshot(loading ? CapturePhase.LOADING : CapturePhase.REPAIRING);
    readFromTheStart();
  }

  private void beginColumnRead(Column column) {
    unfilled.add(column.id());
    readsColumns = true;
    table.beginColumnRead(unfilled);
    readFromTheStart();
  }

  private void readFromTheStart() {
    reading = true;
    unread.clear();
    rows.forEach(row -> unread.add(new ArrayList<>(row)));
  }

  private void read(int count) {
    List<List<@Nullable Object>> found = new ArrayList<>();
    for (int i = 0; i < count && !unread.isEmpty(); i++) {
      List<@Nullable Object> then = unread.remove();
      (keyless() ? Optional.of(then) : withId(then.get(ID))).ifPresent(found::add);
    }
    // Like a row that moves ahead of the scan, and is read again.
    if (!keyless() && !rows.isEmpty() && random.nextInt(4) == 0) {
      found.add(rows.get(random.nextInt(rows.size())));
    }
    for (List<@Nullable Object> row : found) {
      // A first load is the first that the warehouse hears of these.
      if (!versions.contains(row.get(N))) {
        versions.add(row.get(N));
        lastWrites.put(row.get(ID), row.get(N));
      }
    }
    if (random.nextInt(3) > 0) {
      table.readChunk(found);
    } else {
      found.forEach(row -> table.read(row.toArray()));
    }
    if (unread.isEmpty()) {
      if (readsColumns) {
        table.endColumnRead();
      } else {
        table.endSnapshot();
      }
      unfilled.clear();
      readsColumns = false;
      reading = false;
      loading = false;
    }
  }

  void truncate() {
    table.truncate();
    rows.clear();
  }

  void transaction() {
    long before = writes;
    for (int changes = 1 + random.nextInt(5); changes > 0; changes--) {
      int choice = random.nextInt(30);
      long id = random.nextInt(keyless() ? 2 : 6);
      List<@Nullable Object> old = withId(id).orElse(null);
      if (choice == 0) {
        truncate();
      } else if (choice == 1) {
        table.filtered();
      } else if (choice > 25 && takesBulkChanges) {
        changeInBulk(id);
      } else if (old == null || (keyless() && choice < 20)) {
        insert(id);
      } else if (keyless() || choice < 10) {
        rows.remove(old);
        table.delete(
            keyless() ? old.toArray() : old.subList(0, table.schema().key().size()).toArray());
      } else {
        update(old);
      }
    }
    rows.stream()
        .map(row -> (Long) requireNonNull(row.get(N)))
        .filter(n -> n > before)
        .forEach(versions::add);
  }

  private void changeInBulk(long id) {
    List<Column> testable =
        extras().stream()
            .filter(column -> appliedIds.contains(column.id()) && !unfilled.contains(column.id()))
            .filter(column -> List.of(TEXT, INTEGER).contains(column.type()) && !loading)
            .toList();
    RowFilter inRange = new RowFilter.Range("id", id, id + 2);
    Predicate<List<@Nullable Object>> isInRange = row -> List.of(id, id + 1).contains(row.get(ID));
    if (testable.isEmpty()) {
      rows.removeIf(isInRange);
      table.bulk(BulkChange.remove(inRange));
      return;
    }
    Column column = testable.get(random.nextInt(testable.size()));
    int place = table.schema().columns().indexOf(column);
    Object old = value(column.type());
    RowFilter has =
        old == null
            ? new RowFilter.IsNull(column.name())
            : new RowFilter.Equals(column.name(), old);
    Predicate<List<@Nullable Object>> hasIt = row -> Objects.equals(row.get(place), old);
    if (keyless() || random.nextBoolean()) {
      rows.removeIf(isInRange.and(hasIt.negate()));
      table.bulk(BulkChange.remove(new RowFilter.And(List.of(inRange, new RowFilter.Not(has)))));
    } else {
      Object next = value(column.type());
      rows.stream().filter(hasIt).forEach(row -> row.set(place, next));
      table.bulk(BulkChange.redefine(has, Collections.singletonMap(column.name(), next)));
    }
  }

  private void insert(long id) {
    List<@Nullable Object> row = newRow(id);
    rows.add(row);
    lastWrites.put(id, requireNonNull(row.get(N)));
    table.insert(row.toArray());
  }

  private List<@Nullable Object> newRow(long id) {
    List<@Nullable Object> row = new ArrayList<>(List.of(id, keyless() ? 0 : ++writes));
    // Identical rows are what makes a table without a key hard.
    extras()
        .forEach(
            column -> row.add(keyless() && random.nextInt(4) > 0 ? null : value(column.type())));
    return row;
  }

  private void update(List<@Nullable Object> row) {
    if (table.schema().key().size() == 1) {
      row.set(N, ++writes);
      lastWrites.put(requireNonNull(row.get(ID)), writes);
    }
    List<@Nullable Object> sent = new ArrayList<>(row.subList(0, FIXED_COLUMNS));
    for (Column column : extras()) {
      boolean changes = random.nextBoolean();
      if (changes) {
        row.set(sent.size(), value(column.type()));
      }
      // Capture completes every row while a snapshot runs.
      sent.add(
          changes || reading || random.nextBoolean() ? row.get(sent.size()) : FakeTable.UNCHANGED);
    }
    table.update(sent.toArray());
  }

  void alter() {
    List<Column> extras = extras();
    int choice = extras.size() < 2 ? 0 : random.nextInt(12);
    int place = FIXED_COLUMNS + random.nextInt(extras.size());
    Column column = table.schema().columns().get(place);
    boolean reload = keyless();
    if (choice < 3) {
      // From few names, so that one which was dropped comes back.
      String name = "c" + random.nextInt(3);
      ValueType type = type();
      Object initial = choice == 0 ? value(type) : null;
      table.add(table.schema().column(name).isPresent() ? "d" + names++ : name, type);
      rows.forEach(row -> row.add(initial));
      reload = initial != null;
      if (reload && takesBulkChanges && !keyless() && random.nextInt(3) > 0) {
        List<String> all = table.define().schema().columnNames();
        table.bulk(BulkChange.redefine(RowFilter.all(), Map.of(all.get(all.size() - 1), initial)));
        return;
      }
    } else if (choice < 5) {
      table.drop(column.name());
      rows.forEach(row -> row.remove(place));
    } else if (choice < 7) {
      table.rename(column.name(), "r" + names++);
      reload = false;
    } else if (choice < 8) {
      table
          .rename(extras.get(0).name(), "swap")
          .rename(extras.get(1).name(), extras.get(0).name())
          .rename("swap", extras.get(1).name());
      reload = false;
    } else if (choice < 11) {
      ValueType type = type();
      table.retype(column.name(), type);
      reload = !column.type().widensTo(type);
      if (reload) {
        rows.forEach(row -> row.set(place, value(type)));
      }
    } else {
      reload = changeKey();
    }
    table.define();
    if (reload && choice < 11 && !keyless() && (!reading || readsColumns)) {
      List<Column> columns = table.schema().columns();
      beginColumnRead(columns.get(choice < 3 ? columns.size() - 1 : place));
    } else if (reload || (reading && keyless())) {
      beginSnapshot(true);
    }
  }

  private boolean changeKey() {
    boolean unique = rows.stream().map(row -> row.get(ID)).distinct().count() == rows.size();
    if (!unique) {
      return false;
    }
    List<List<String>> keys =
        new ArrayList<>(List.of(List.of(), List.of("id"), List.of("id", "n")));
    keys.remove(table.schema().key());
    table.key(keys.get(random.nextInt(keys.size())).toArray(String[]::new));
    keptItsKey = false;
    return true;
  }

  private ValueType type() {
    List<ValueType> types =
        List.of(TEXT, DATE, INTEGER, ValueType.decimal(4, 1), ValueType.decimal(8, 1));
    return types.get(random.nextInt(types.size()));
  }

  private @Nullable Object value(ValueType type) {
    int digit = random.nextInt(5);
    if (digit == 0) {
      return null;
    }
    return switch (type.kind()) {
      case DATE -> digit == 1 ? "infinity" : "2024-01-0" + digit;
      case DECIMAL -> digit == 1 ? "NaN" : digit + ".5";
      case INTEGER -> (long) digit;
      default -> "text " + digit;
    };
  }

  private Optional<List<@Nullable Object>> withId(@Nullable Object id) {
    return rows.stream().filter(row -> Objects.equals(row.get(ID), id)).findFirst();
  }

  private List<Column> extras() {
    List<Column> columns = table.schema().columns();
    return columns.subList(FIXED_COLUMNS, columns.size());
  }

  private boolean keyless() {
    return table.schema().keyless();
  }
}
