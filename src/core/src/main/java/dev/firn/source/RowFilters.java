package dev.firn.source;

import dev.firn.change.RowFilter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Combines filters into as short a one as is easily found. */
public final class RowFilters {
  public static final RowFilter NONE = new RowFilter.Or(List.of());

  private static final int MOST_PARTS = 200;

  private record End(String column, Object value) {}

  private RowFilters() {}

  public static RowFilter allOf(List<RowFilter> filters) {
    List<RowFilter> parts = filters.stream().filter(part -> !part.equals(RowFilter.all())).toList();
    if (parts.contains(NONE)) {
      return NONE;
    }
    return parts.size() == 1 ? parts.get(0) : new RowFilter.And(parts);
  }

  /** Ranges that adjoin become one. */
  public static RowFilter anyOf(List<RowFilter> filters) {
    List<RowFilter> parts = joined(filters.stream().filter(part -> !part.equals(NONE)).toList());
    if (parts.contains(RowFilter.all())) {
      return RowFilter.all();
    }
    return parts.size() == 1 ? parts.get(0) : new RowFilter.Or(parts);
  }

  public static RowFilter not(RowFilter filter) {
    if (filter.equals(NONE)) {
      return RowFilter.all();
    }
    return filter.equals(RowFilter.all()) ? NONE : new RowFilter.Not(filter);
  }

  /** Whether it is cheaper for the warehouse than a read of the keys. */
  public static boolean isShort(RowFilter filter) {
    return filter.flatten().count() <= MOST_PARTS;
  }

  private static List<RowFilter> joined(List<RowFilter> filters) {
    Map<End, RowFilter.Range> byStart = new HashMap<>();
    for (RowFilter filter : filters) {
      if (filter instanceof RowFilter.Range range && range.from() != null) {
        byStart.put(new End(range.column(), range.from()), range);
      }
    }
    Set<RowFilter> firsts = new LinkedHashSet<>(filters);
    for (RowFilter filter : filters) {
      if (filter instanceof RowFilter.Range range && range.below() != null) {
        firsts.remove(byStart.get(new End(range.column(), range.below())));
      }
    }
    List<RowFilter> joined = new ArrayList<>();
    for (RowFilter filter : firsts) {
      if (filter instanceof RowFilter.Range first) {
        Object below = first.below();
        for (RowFilter.Range next;
            below != null && (next = byStart.remove(new End(first.column(), below))) != null; ) {
          below = next.below();
        }
        joined.add(new RowFilter.Range(first.column(), first.from(), below));
      } else {
        joined.add(filter);
      }
    }
    return joined;
  }
}
