package dev.firn.source.postgres.snapshot;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSql;

/**
 * How far a table has been read, in the order of its partitions and their pages. A row that moves
 * was updated, so the stream brings it.
 *
 * @param file the partition's; with another, its rows are in other places
 * @param after the ctid of the last row read
 * @param pages the partition's size when reading it began. Rows beyond are newer than the snapshot
 */
record CtidCursor(long leaf, long file, String after, long pages) {

  static final String START = "(0,0)";

  private static final String VERSION = "1";

  static CtidCursor parse(String text) {
    String[] parts = text.split(" ", -1);
    if (!parts[0].equals(VERSION)) {
      throw new SourceException(
          SourceException.Kind.TABLE_CHANGED, "another release of Firn began the snapshot");
    }
    return new CtidCursor(
        Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3], Long.parseLong(parts[4]));
  }

  CtidCursor at(String ctid) {
    return new CtidCursor(leaf, file, ctid, pages);
  }

  String condition() {
    return "ctid > %s::tid AND ctid < '(%d,0)'::tid".formatted(PostgresSql.literal(after), pages);
  }

  String text() {
    return VERSION + " " + leaf + " " + file + " " + after + " " + pages;
  }
}
