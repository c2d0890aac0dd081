package dev.firn.warehouse.changelog;

import dev.firn.change.Op;
import java.util.Arrays;

/**
 * A change whose values are still the bytes of valid JSON scalars. One serves record after record
 * of a table.
 */
public final class ScannedChange {
  /** Where some values start and end in the JSON. */
  public static final class Spans {
    private final int[] bounds;

    Spans(int count) {
      bounds = new int[2 * count];
    }

    public void set(int index, int from, int to) {
      bounds[2 * index] = from;
      bounds[2 * index + 1] = to;
    }

    public void remove(int index) {
      set(index, 0, 0);
    }

    public void clear() {
      Arrays.fill(bounds, 0);
    }

    boolean has(int index) {
      return to(index) > 0;
    }

    int from(int index) {
      return bounds[2 * index];
    }

    int to(int index) {
      return bounds[2 * index + 1];
    }

    int count() {
      int count = 0;
      for (int index = 0; index < bounds.length / 2; index++) {
        count += has(index) ? 1 : 0;
      }
      return count;
    }
  }

  public static final int TRANSACTION = 0;
  public static final int POSITION = 1;

  /** By the columns' order in the schema. A row that the change lacks has no values. */
  public final Spans before;

  public final Spans after;

  /** The strings {@link #TRANSACTION} and {@link #POSITION}. */
  public final Spans origin = new Spans(2);

  public byte[] json = {};
  public Op op = Op.READ;

  /** Its time, since the epoch. */
  public long micros;

  public ScannedChange(int columns) {
    before = new Spans(columns);
    after = new Spans(columns);
  }
}
