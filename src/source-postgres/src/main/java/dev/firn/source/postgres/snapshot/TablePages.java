package dev.firn.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.snapshot.CtidCursor.Boundary;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The pages of all leaves of a table, within a transaction that has locked it. */
final class TablePages {
  /** With these, a range of ctids is read in their order and no further than asked. */
  static final String SCAN_BY_CTID =
      "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off";

  private static final int LEAVES_PER_QUERY = 32;

  /** A grant on a table is none on its partitions or children. */
  private static final String LEAVES =
      """
      SELECT oid, pg_relation_size(oid) / current_setting('block_size')::int AS pages, pg_table_size(oid) AS bytes,
        relam = (SELECT oid FROM pg_am WHERE amname = 'heap') AS heap, {oid::regclass} AS name,
        has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT relrowsecurity AS granted
      FROM pg_class WHERE oid IN (SELECT unnest(?::oid[]))""";

  /**
   * @param bytes with its TOAST
   * @param name null if it can only be read through the table, which searches all leaves
   */
  private record Leaf(long oid, long pages, long bytes, boolean isHeap, @Nullable String name) {}

  private final PostgresSession session;
  private final PostgresTable table;
  private final NavigableMap<Long, PostgresTable.Leaf> files;
  private final Map<Long, Leaf> known = new HashMap<>();

  TablePages(PostgresSession session, PostgresTable table) {
    this.session = session;
    this.table = table;
    this.files = new TreeMap<>(table.storage().leaves());
  }

  /** The cursor of a text, or of the table's start. Null if there is nothing to read. */
  @Nullable CtidCursor resume(@Nullable String text) {
    if (text == null) {
      return firstAfter(0, null);
    }
    CtidCursor cursor = CtidCursor.parse(text);
    requireFile(cursor.leaf(), cursor.file());
    if (cursor.end() != null) {
      requireFile(cursor.end().leaf(), cursor.end().file());
    }
    return cursor;
  }

  private void requireFile(long oid, long file) {
    PostgresTable.Leaf leaf = files.get(oid);
    if (leaf == null || leaf.file() != file) {
      throw PostgresReadSession.changed(table.id());
    }
  }

  /** The start of the part's next leaf that has pages, if any. */
  @Nullable CtidCursor nextLeaf(CtidCursor cursor) {
    return firstAfter(cursor.leaf(), cursor.end());
  }

  private @Nullable CtidCursor firstAfter(long passed, @Nullable Boundary end) {
    long last = end == null ? Long.MAX_VALUE : end.leaf();
    for (long oid : files.subMap(passed, false, last, true).keySet()) {
      CtidCursor start = CtidCursor.of(boundary(oid, 0), leaf(oid).pages(), end);
      if (start.pages() > 0) {
        return start;
      }
    }
    return null;
  }

  /** What follows FROM, for the rows from a cursor up to a page of its leaf. */
  String rows(CtidCursor from, long endPage) {
    String name = leaf(from.leaf()).name();
    return name == null
        ? table.rowsWhere("tableoid = " + from.leaf() + " AND " + from.condition(endPage))
        : "ONLY " + name + " WHERE " + from.condition(endPage);
  }

  /** Whether ranges of pages have all its rows, and cost no more than one scan. */
  boolean suitsRanges() {
    return leaves().stream()
        .allMatch(leaf -> leaf.isHeap() && (leaf.name() != null || files.size() == 1));
  }

  /** The starts of at most so many parts of about one size. None for a table that is one part. */
  List<CtidCursor> split(int most, int leastBytes) {
    List<Leaf> filled = leaves().stream().filter(leaf -> leaf.pages() > 0).toList();
    long total = filled.stream().mapToLong(Leaf::bytes).sum();
    long parts = Math.min(most, total / Math.max(1, leastBytes));
    List<Boundary> starts = new ArrayList<>();
    long before = 0;
    long part = 0;
    for (Leaf leaf : filled) {
      for (; part < parts && total / parts * part < before + leaf.bytes(); part++) {
        double share = (double) (total / parts * part - before) / leaf.bytes();
        Boundary start = boundary(leaf.oid(), (long) (share * leaf.pages()));
        if (!starts.contains(start)) {
          starts.add(start);
        }
      }
      before += leaf.bytes();
    }
    List<CtidCursor> cursors = new ArrayList<>();
    for (Boundary start : starts) {
      Boundary end = cursors.size() + 1 < starts.size() ? starts.get(cursors.size() + 1) : null;
      cursors.add(CtidCursor.of(start, leaf(start.leaf()).pages(), end));
    }
    return cursors.size() > 1 ? cursors : List.of();
  }

  private Boundary boundary(long oid, long page) {
    return new Boundary(oid, requireNonNull(files.get(oid)).file(), page);
  }

  private List<Leaf> leaves() {
    return files.keySet().stream().map(this::leaf).toList();
  }

  private Leaf leaf(long oid) {
    if (!known.containsKey(oid)) {
      String next = PostgresSql.oids(files.tailMap(oid).keySet().stream().limit(LEAVES_PER_QUERY));
      session
          .queryEncoded(LEAVES, this::describe, next)
          .forEach(leaf -> known.put(leaf.oid(), leaf));
    }
    return requireNonNull(known.get(oid));
  }

  private Leaf describe(ResultSet row) throws SQLException {
    ServerEncoding encoding = session.encoding();
    String name = row.getString("name");
    boolean direct =
        row.getBoolean("granted") && encoding.isSpellable(name) && !table.needsColumnAliases();
    return new Leaf(
        row.getLong("oid"),
        row.getLong("pages"),
        row.getLong("bytes"),
        row.getBoolean("heap"),
        direct ? encoding.name(name) : null);
  }
}
