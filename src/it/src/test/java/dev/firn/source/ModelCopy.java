package dev.firn.source;

import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.change.ValueType.Kind;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A table's copy in memory, kept by an engine's events as their contracts say, and no more. */
public final class ModelCopy {
  private final TableReader reader;
  private final Map<Object, Map<String, Object>> rows = new HashMap<>();
  private final List<String> costs = new ArrayList<>();
  private SourceTable table;

  /** The column {@code id} tells its rows apart. */
  public ModelCopy(TableReader reader, SourceTable table) {
    this.reader = reader;
    this.table = table;
    rows.putAll(read(table));
  }

  /** Reads come last, since the source is past all of the events by now. */
  public void apply(List<SourceEvent> events) {
    List<ReadExtent> reads = new ArrayList<>();
    for (SourceEvent event : events) {
      if (!event.table().equals(table.id())) {
        continue;
      }
      if (event instanceof SourceEvent.RowChanged change) {
        if (change.op() == Op.DELETE) {
          rows.remove(change.before().get("id"));
        } else {
          rows.put(change.after().get("id"), change.after());
        }
      } else if (event instanceof SourceEvent.BulkChanged bulk) {
        rows.values().removeIf(matching(bulk.change().filter()));
      } else if (event instanceof SourceEvent.Truncated) {
        rows.clear();
      } else if (event instanceof SourceEvent.SnapshotNeeded needed) {
        reads.add(needed.extent());
      } else if (event instanceof SourceEvent.TableDefined defined) {
        table = defined.definition();
        if (defined.rewritten()) {
          reads.add(new ReadExtent.Whole());
        }
      }
    }
    reads.forEach(this::repair);
  }

  public List<Long> ids() {
    return rows.keySet().stream().map(Long.class::cast).sorted().toList();
  }

  /** What each read took: {@code whole}, {@code keys}, or a part's ids. */
  public String reads() {
    return String.join(" ", costs);
  }

  private void repair(ReadExtent extent) {
    if (extent instanceof ReadExtent.Part part) {
      if (part.filter() != null) {
        rows.values().removeIf(matching(part.filter()));
      }
      if (part.selector() != null) {
        Map<Object, Map<String, Object>> found = read(table.inPart(part.selector()));
        rows.putAll(found);
        costs.add(found.keySet().stream().sorted().toList().toString().replace(" ", ""));
      }
    } else if (extent instanceof ReadExtent.Keys) {
      rows.keySet().retainAll(read(table).keySet());
      costs.add("keys");
    } else {
      rows.clear();
      rows.putAll(read(table));
      costs.add("whole");
    }
  }

  private Map<Object, Map<String, Object>> read(SourceTable wanted) {
    List<Map<String, Object>> all = new ArrayList<>();
    String cursor = null;
    do {
      TableReader.RowRange range = reader.read(wanted, cursor, 100_000);
      all.addAll(range.rows());
      cursor = range.next();
    } while (cursor != null);
    return all.stream().collect(Collectors.toMap(row -> row.get("id"), row -> row));
  }

  private Predicate<Map<String, Object>> matching(RowFilter filter) {
    return row -> matches(filter, row);
  }

  private boolean matches(RowFilter filter, Map<String, Object> row) {
    if (filter instanceof RowFilter.OnColumn test) {
      Kind kind =
          table.columns().stream()
              .filter(column -> column.name().equals(test.column()))
              .findFirst()
              .orElseThrow()
              .type()
              .kind();
      Object value = row.get(test.column());
      return value == null
          ? test instanceof RowFilter.IsNull
          : matches(test, kind, value.toString());
    }
    long matching = filter.parts().stream().filter(part -> matches(part, row)).count();
    if (filter instanceof RowFilter.And) {
      return matching == filter.parts().size();
    }
    return (matching > 0) == (filter instanceof RowFilter.Or);
  }

  private static boolean matches(RowFilter.OnColumn test, Kind kind, String value) {
    if (test instanceof RowFilter.Range range) {
      return (range.from() == null || compare(kind, value, range.from()) >= 0)
          && (range.below() == null || compare(kind, value, range.below()) < 0);
    } else if (test instanceof RowFilter.OverflowContains contains) {
      return overflows(kind, value) && value.contains(contains.text());
    }
    return test instanceof RowFilter.Equals equals && compare(kind, value, equals.value()) == 0;
  }

  private static int compare(Kind kind, String value, Object other) {
    if (overflows(kind, value) && !value.matches("\\d{4}-[^B]*")) {
      return value.startsWith("-") || value.endsWith("BC") ? -1 : 1;
    }
    return kind == Kind.INTEGER
        ? new BigDecimal(value).compareTo(new BigDecimal(other.toString()))
        : value.compareTo(other.toString());
  }

  private static boolean overflows(Kind kind, String value) {
    if (!Set.of(Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT).contains(kind)) {
      return false;
    }
    try {
      return LocalDate.parse(value.split("[T ]", -1)[0]).getYear() < 1 || value.endsWith("BC");
    } catch (DateTimeParseException e) {
      return true;
    }
  }
}
