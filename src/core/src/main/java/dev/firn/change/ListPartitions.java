package dev.firn.change;

import java.util.ArrayList;
import java.util.List;

/** Cuts a list into pieces that one statement or request can hold. */
public final class ListPartitions {

  private ListPartitions() {}

  /** Views of the list, in its order. Only the last may be smaller, and none is empty. */
  public static <T> List<List<T>> of(List<T> items, int size) {
    List<List<T>> batches = new ArrayList<>();
    for (int start = 0; start < items.size(); start += size) {
      batches.add(items.subList(start, Math.min(items.size(), start + size)));
    }
    return batches;
  }
}
