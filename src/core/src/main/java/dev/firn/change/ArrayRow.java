package dev.firn.change;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A row as a map from column names, in their order. It is one array beside names that it shares
 * with the other rows of its table, which costs a fifth of what a {@code HashMap} does. Values from
 * a source's log stay its bytes until someone asks for them, which most often nobody does.
 */
public final class ArrayRow extends AbstractMap<String, @Nullable Object> {
  /** Stands for NULL, since null in the array is a column that is absent. */
  private static final Object NULL = new Object();

  private static final byte[] NO_BYTES = {};
  private static final int[] NO_STARTS = {};

  /** The columns that a table's rows may have. */
  public static final class ColumnIndex {
    private final List<String> names;
    private final Map<String, Integer> indexes = new HashMap<>();

    public ColumnIndex(List<String> names) {
      this.names = List.copyOf(names);
      for (int index = 0; index < names.size(); index++) {
        indexes.put(names.get(index), index);
      }
    }

    public static ColumnIndex of(TableSchema schema) {
      return new ColumnIndex(schema.columnNames());
    }

    /** Every column is absent from it. */
    public ArrayRow newRow() {
      return new ArrayRow(this);
    }

    /** A row whose values may be left in these bytes, which must not change. */
    public ArrayRow newRow(byte[] log) {
      ArrayRow row = new ArrayRow(this);
      row.log = log;
      row.starts = new int[names.size()];
      return row;
    }

    /** The column's index, or -1. */
    public int indexOf(@Nullable Object name) {
      return indexes.getOrDefault(name, -1);
    }
  }

  private ColumnIndex columns;
  private @Nullable Object[] values;
  private int size;

  // Where a value is a LazyDecoder, it starts at that place in the log's bytes.
  private byte[] log = NO_BYTES;
  private int[] starts = NO_STARTS;

  private ArrayRow(ColumnIndex columns) {
    this.columns = columns;
    this.values = new Object[columns.names.size()];
  }

  /** Like {@link #put}, by the column's index. */
  public void set(int index, @Nullable Object value) {
    size += values[index] == null ? 1 : 0;
    values[index] = value == null ? NULL : value;
  }

  /** Sets a column to the value that starts at this place in the log's bytes. */
  public void setLazily(int index, LazyDecoder decoder, int start) {
    set(index, decoder);
    starts[index] = start;
  }

  public ColumnIndex columns() {
    return columns;
  }

  /** Like {@link #containsKey}, by the column's index. */
  public boolean has(int index) {
    return values[index] != null;
  }

  /** Like {@link #get}, by the column's index. */
  public @Nullable Object at(int index) {
    Object value = values[index];
    if (value instanceof LazyDecoder decoder) {
      value = decoder.decode(log, starts[index]);
      values[index] = value;
    }
    return value == NULL ? null : value;
  }

  /** Writes a column's JSON straight from the log's bytes, or else returns false. */
  public boolean tryWriteJson(int index, TextBuffer out) {
    return values[index] instanceof LazyDecoder decoder
        && decoder.tryWriteJson(log, starts[index], out);
  }

  @Override
  public @Nullable Object put(String name, @Nullable Object value) {
    int index = columns.indexOf(name);
    if (index < 0) {
      index = values.length;
      columns = new ColumnIndex(Stream.concat(columns.names.stream(), Stream.of(name)).toList());
      values = Arrays.copyOf(values, index + 1);
    }
    Object former = at(index);
    set(index, value);
    return former;
  }

  @Override
  public @Nullable Object get(@Nullable Object name) {
    int index = columns.indexOf(name);
    return index < 0 ? null : at(index);
  }

  @Override
  public @Nullable Object remove(@Nullable Object name) {
    int index = columns.indexOf(name);
    if (index < 0 || !has(index)) {
      return null;
    }
    Object former = at(index);
    values[index] = null;
    size--;
    return former;
  }

  @Override
  public boolean containsKey(@Nullable Object name) {
    int index = columns.indexOf(name);
    return index >= 0 && values[index] != null;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return size;
      }

      @Override
      public Iterator<Map.Entry<String, @Nullable Object>> iterator() {
        return new EntryIterator();
      }
    };
  }

  private final class EntryIterator implements Iterator<Map.Entry<String, @Nullable Object>> {
    private int next;
    private int last = -1;

    @Override
    public boolean hasNext() {
      while (next < values.length && values[next] == null) {
        next++;
      }
      return next < values.length;
    }

    @Override
    public Map.Entry<String, @Nullable Object> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      int index = next++;
      last = index;
      return new SimpleEntry<String, @Nullable Object>(columns.names.get(index), at(index)) {
        private static final long serialVersionUID = 1;

        @Override
        public @Nullable Object setValue(@Nullable Object value) {
          set(index, value);
          return super.setValue(value);
        }
      };
    }

    @Override
    public void remove() {
      if (last < 0) {
        throw new IllegalStateException();
      }
      values[last] = null;
      last = -1;
      size--;
    }
  }
}
