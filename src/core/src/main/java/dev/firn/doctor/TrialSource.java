package dev.firn.doctor;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.Source;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A database in memory, for the trial. Its caller changes it only while no snapshot is running, so
 * a read never overlaps a change.
 */
public final class TrialSource implements Source {
  /** Of the source and of its one schema. */
  public static final String NAME = "trial";

  private static final long POLL_MILLIS = 20;
  private static final long POLLS_PER_HEARTBEAT = 25;

  private final Map<TableId, TrialTable> tables = new TreeMap<>();
  private final List<SourceEvent> unread = new ArrayList<>();
  private volatile List<SourceTable> commented = List.of();
  private long marks;
  private long transactions;

  public TrialSource(Collection<String> tableNames) {
    for (String name : tableNames) {
      TableId id = new TableId(NAME, NAME, name);
      tables.put(id, new TrialTable(id, unread::add));
    }
  }

  public void changeRows() {
    commit(TrialTable::changeRows, table -> true);
  }

  public void changeInBulk(Predicate<TableId> which) {
    commit(TrialTable::changeInBulk, which);
  }

  public void changeColumns() {
    commit(TrialTable::changeColumns, table -> true);
  }

  private synchronized void commit(
      BiConsumer<TrialTable, ChangeOrigin> change, Predicate<TableId> which) {
    String number = Long.toString(++transactions);
    ChangeOrigin origin = new ChangeOrigin(now(), number, number);
    tables.keySet().stream()
        .filter(which)
        .map(tables::get)
        .forEach(table -> change.accept(table, origin));
    commented =
        tables.values().stream()
            .map(
                table ->
                    table
                        .definition()
                        .withComments("Trial " + number, Map.of("id", "It's the key")))
            .toList();
  }

  /** The value of the setting that gives one of the trial's columns this type. */
  public static String columnFor(ValueType.Natural type) {
    return TrialTable.column(type) + (type == ValueType.Natural.VECTOR ? "(2)" : "");
  }

  private static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MICROS);
  }

  private synchronized List<Map<String, @Nullable Object>> rows(SourceTable table) {
    return requireNonNull(tables.get(table.id())).rows();
  }

  @Override
  public synchronized ChangeStream stream(
      Map<String, String> debezium, Map<String, String> sourceState) {
    unread.addAll(0, tables.values().stream().map(TrialTable::defined).toList());
    return new InMemoryChangeStream();
  }

  @Override
  public TableReader reader() {
    return new InMemoryReader();
  }

  @Override
  public SourceInspector inspector() {
    return new InMemoryReader();
  }

  private final class InMemoryChangeStream implements ChangeStream {
    private long passed;
    private long polls;

    @Override
    public LogBatch poll() {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
      synchronized (TrialSource.this) {
        List<SourceEvent> events = List.copyOf(unread);
        unread.clear();
        boolean moved = !events.isEmpty() || marks > passed || ++polls % POLLS_PER_HEARTBEAT == 0;
        passed = marks;
        return new LogBatch(events, Map.of(), true, moved ? now() : null, passed);
      }
    }

    @Override
    public long mark() {
      synchronized (TrialSource.this) {
        return ++marks;
      }
    }

    @Override
    public long markAfterCatalog() {
      return mark();
    }

    @Override
    public List<SourceTable> catalog() {
      return commented;
    }

    @Override
    public void confirm() {}

    @Override
    public void close() {}
  }

  private final class InMemoryReader implements TableReader, SourceInspector {
    @Override
    public List<SourceTable> tables() {
      synchronized (TrialSource.this) {
        return tables.values().stream().map(TrialTable::definition).toList();
      }
    }

    @Override
    public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> sink) {
      for (Map<String, @Nullable Object> row : rows(table)) {
        sink.accept(
            table.columns().stream()
                .<@Nullable Object>map(column -> row.get(column.name()))
                .toList());
      }
    }

    @Override
    public long count(SourceTable table) {
      return rows(table).size();
    }

    @Override
    public long estimateRows(SourceTable table) {
      return count(table);
    }

    @Override
    public boolean awaitWriters(SourceTable table) {
      return true;
    }

    @Override
    public void awaitVisible(SourceTable table, Collection<ChangeOrigin> changes) {}

    @Override
    public RowRange read(SourceTable table, @Nullable String cursor, int maxBytes) {
      return new RowRange(rows(table), null, now());
    }

    @Override
    public ConsistentRead openConsistentRead(SourceTable table) {
      throw new IllegalStateException("Every table of the trial has a key, and is read by it");
    }

    @Override
    public List<Map<String, @Nullable Object>> readByKey(
        SourceTable table, List<Map<String, @Nullable Object>> keys) {
      List<String> wanted = keys.stream().map(TrialTable::keyText).toList();
      return rows(table).stream().filter(row -> wanted.contains(TrialTable.keyText(row))).toList();
    }

    @Override
    public void close() {}
  }
}
