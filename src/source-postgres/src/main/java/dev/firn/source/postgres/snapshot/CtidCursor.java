package dev.firn.source.postgres.snapshot;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSql;
import org.jspecify.annotations.Nullable;

/**
 * How far a part of a table has been read, in the order of its leaves and their pages. A row that
 * moves was updated, so the stream brings it. Its text is a stored format.
 *
 * @param file the leaf's; with another, its rows are in other places
 * @param after the ctid of the last row read, or of a page's start
 * @param pages where reading the leaf ends: its size when that began, or the part's end. Rows
 *     beyond that size are newer than the snapshot
 * @param end null for a part that goes on to the table's end
 */
record CtidCursor(long leaf, long file, String after, long pages, @Nullable Boundary end) {

  /** The page with which one part ends and the next begins. */
  record Boundary(long leaf, long file, long page) {}

  private static final String OPEN_ENDED = "1";
  private static final String BOUNDED = "2";

  /** At the start of a page. */
  static CtidCursor of(Boundary start, long leafPages, @Nullable Boundary end) {
    long pages = end != null && end.leaf() == start.leaf() ? end.page() : leafPages;
    return new CtidCursor(start.leaf(), start.file(), startOf(start.page()), pages, end);
  }

  static CtidCursor parse(String text) {
    String[] parts = text.split(" ", -1);
    Boundary end =
        switch (parts[0]) {
          case OPEN_ENDED -> null;
          case BOUNDED ->
              new Boundary(
                  Long.parseLong(parts[5]), Long.parseLong(parts[6]), Long.parseLong(parts[7]));
          default ->
              throw new SourceException(
                  SourceException.Kind.TABLE_CHANGED, "another release of Firn began the snapshot");
        };
    return new CtidCursor(
        Long.parseLong(parts[1]),
        Long.parseLong(parts[2]),
        parts[3],
        Long.parseLong(parts[4]),
        end);
  }

  static String startOf(long page) {
    return "(" + page + ",0)";
  }

  long page() {
    return Long.parseLong(after, 1, after.indexOf(','), 10);
  }

  CtidCursor at(String ctid) {
    return new CtidCursor(leaf, file, ctid, pages, end);
  }

  /** For the rows from here up to a page. */
  String condition(long endPage) {
    return "ctid > %s::tid AND ctid < '%s'::tid"
        .formatted(PostgresSql.literal(after), startOf(endPage));
  }

  String text() {
    String place = " " + leaf + " " + file + " " + after + " " + pages;
    return end == null
        ? OPEN_ENDED + place
        : BOUNDED + place + " " + end.leaf() + " " + end.file() + " " + end.page();
  }
}
