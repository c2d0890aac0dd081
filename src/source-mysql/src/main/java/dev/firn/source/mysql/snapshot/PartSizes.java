package dev.firn.source.mysql.snapshot;

import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Into how many parts a table is divided, and which of its pieces each part gets. */
final class PartSizes {

  private static final int SAMPLE_ROWS = 16;

  private PartSizes() {}

  /** By the size of its first rows, since the server's own figure can be a day old. */
  static int worthwhile(
      MySqlReadSession session, SourceTable table, long rows, int parts, int leastBytes) {
    String sql = new SnapshotProjection(session, table).select(List.of()) + " LIMIT " + SAMPLE_ROWS;
    double rowBytes =
        session.readRows(
            table.id(),
            sql,
            sample -> {
              double bytes = 0;
              int count = 0;
              for (; sample.next(); count++) {
                bytes += sample.row().length();
              }
              return bytes / Math.max(1, count);
            });
    return (int) Math.max(1, Math.min(parts, rows * rowBytes / Math.max(1, leastBytes)));
  }

  /** As so many runs of about equal weight, or one for each piece if those are fewer. */
  static <T> List<List<T>> group(List<T> pieces, ToLongFunction<T> weight, int parts) {
    List<List<T>> groups = new ArrayList<>();
    long left = pieces.stream().mapToLong(weight).sum();
    int next = 0;
    for (int open = Math.min(parts, pieces.size()); open > 0; open--) {
      int start = next;
      long taken = 0;
      do {
        taken += weight.applyAsLong(pieces.get(next++));
      } while (pieces.size() - next >= open
          && (open == 1 || taken + weight.applyAsLong(pieces.get(next)) / 2 < left / open));
      left -= taken;
      groups.add(pieces.subList(start, next));
    }
    return groups;
  }
}
