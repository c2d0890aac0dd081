package dev.firn.capture;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.ReadReplica;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.ConsistentRead;
import dev.firn.source.TableReader.RowRange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A database whose log and rows a test writes by hand, each apart from the other. */
public final class FakeSourceDatabase implements Source {

  private static final String OFFSET = "offset";

  /** What a stream starts by defining. */
  public final Map<TableId, SourceTable> tables = new LinkedHashMap<>();

  /** What every read finds, one row to a range. */
  public final List<Map<String, @Nullable Object>> rows = new CopyOnWriteArrayList<>();

  /** By selector, the rows of a part. */
  public final Map<String, Predicate<Map<String, @Nullable Object>>> parts = new HashMap<>();

  public final List<SourceEvent> log = new ArrayList<>();

  /** How many marks were set. A read sets one once it has its rows. */
  public final AtomicLong marks = new AtomicLong();

  /** The stream passes no mark above this. */
  public long lastPassableMark = Long.MAX_VALUE;

  /** A read fails while more readers than this are open. */
  public volatile int mostReaders = Integer.MAX_VALUE;

  public final AtomicLong refusals = new AtomicLong();

  public final Set<TableReader> openReaders = ConcurrentHashMap.newKeySet();

  public @Nullable ReadReplica replica;
  public boolean insideTransaction;
  boolean hasGap;
  public int confirmedOffset;

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> stored) {
    if (hasGap && !stored.isEmpty()) {
      throw new SourceException(SourceException.Kind.GAP, "The log has a gap.");
    }
    return new Log(stored.containsKey(OFFSET) ? Integer.parseInt(stored.get(OFFSET)) : log.size());
  }

  @Override
  public TableReader reader() {
    TableReader reader = new Rows();
    openReaders.add(reader);
    return reader;
  }

  @Override
  public SourceInspector inspector() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Optional<ReadReplica> replica() {
    return Optional.ofNullable(replica);
  }

  static SourceEvent.TableDefined unchanged(SourceTable table) {
    Map<String, String> names = new HashMap<>();
    table.columns().forEach(column -> names.put(column.name(), column.name()));
    return new SourceEvent.TableDefined(table, names, null);
  }

  private final class Log implements ChangeStream {
    private int offset;
    private boolean started;

    Log(int offset) {
      this.offset = offset;
    }

    @Override
    public LogBatch poll() {
      List<SourceEvent> events = new ArrayList<>();
      if (started) {
        log.subList(offset, log.size()).forEach(event -> events.add(withFreshRows(event)));
        offset = log.size();
      } else {
        tables.values().forEach(table -> events.add(unchanged(table)));
      }
      started = true;
      return new LogBatch(
          events,
          events.isEmpty() ? Map.of() : Map.of(OFFSET, "" + offset),
          !insideTransaction,
          Instant.ofEpochSecond(offset),
          Math.min(marks.get(), lastPassableMark));
    }

    private static SourceEvent withFreshRows(SourceEvent event) {
      return event instanceof SourceEvent.RowChanged row && row.after() != null
          ? new SourceEvent.RowChanged(
              row.table(), row.op(), row.origin(), row.before(), new LinkedHashMap<>(row.after()))
          : event;
    }

    @Override
    public void confirm() {
      confirmedOffset = offset;
    }

    @Override
    public long mark() {
      return marks.incrementAndGet();
    }

    @Override
    public long markAfterCatalog() {
      return mark();
    }

    @Override
    public void close() {}
  }

  private final class Rows implements TableReader {
    @Override
    public long estimateRows(SourceTable table) {
      return rows.size();
    }

    @Override
    public boolean awaitWriters(SourceTable table) {
      return true;
    }

    @Override
    public List<String> split(SourceTable table, int parts, int leastBytes) {
      return IntStream.range(0, parts)
          .mapToObj(part -> rows.size() * part / parts + "-" + rows.size() * (part + 1) / parts)
          .toList();
    }

    @Override
    public void awaitVisible(SourceTable table, Collection<ChangeOrigin> changes) {}

    @Override
    public RowRange read(SourceTable table, @Nullable String cursor, int maxBytes) {
      if (openReaders.size() > mostReaders) {
        refusals.incrementAndGet();
        throw new SourceException(SourceException.Kind.OUTAGE, "Too many connections.");
      }
      String[] ends = (cursor == null ? "0-" + Integer.MAX_VALUE : cursor).split("-", 2);
      int at = Integer.parseInt(ends[0]);
      List<Map<String, @Nullable Object>> rows = rowsOf(table);
      boolean isLast = at + 1 >= Math.min(rows.size(), Integer.parseInt(ends[1]));
      return new RowRange(
          rows.stream().skip(at).limit(1).toList(),
          isLast ? null : (at + 1) + "-" + ends[1],
          Instant.EPOCH);
    }

    private List<Map<String, @Nullable Object>> rowsOf(SourceTable table) {
      List<String> names = table.columns().stream().map(SourceColumn::name).toList();
      List<Map<String, @Nullable Object>> found = new ArrayList<>();
      for (Map<String, @Nullable Object> row : rows) {
        if (table.part() == null || parts.get(table.part()).test(row)) {
          found.add(new HashMap<>(row));
          found.get(found.size() - 1).keySet().retainAll(names);
        }
      }
      return found;
    }

    /** It includes the transaction that is named "before the read". */
    @Override
    public ConsistentRead openConsistentRead(SourceTable table) {
      return new ConsistentRead() {
        @Override
        public RowRange next(int maxBytes) {
          return new RowRange(List.copyOf(rows), null, Instant.EPOCH);
        }

        @Override
        public boolean includes(ChangeOrigin change) {
          return "before the read".equals(change.transaction());
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public List<Map<String, @Nullable Object>> readByKey(
        SourceTable table, List<Map<String, @Nullable Object>> keys) {
      return rows.stream()
          .filter(row -> keys.stream().anyMatch(key -> row.entrySet().containsAll(key.entrySet())))
          .toList();
    }

    @Override
    public void close() {
      openReaders.remove(this);
    }
  }
}
