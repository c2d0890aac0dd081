package dev.firn.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.LeafSelector;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.snapshot.CtidCursor.Boundary;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The pages of a table's leaves, within a transaction that has locked the table. */
final class TablePages {
  /** With these, a range of ctids is read in their order and no further than asked. */
  static final String SCAN_BY_CTID =
      "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off";

  private static final int LEAVES_PER_QUERY = 32;

  /**
   * Those that still belong to the table, to which a grant on it is none. The file is the one that
   * the transaction sees, or 0 if the leaf has been rewritten since that began.
   */
  private static final String LEAVES =
      """
      SELECT oid, CASE WHEN relfilenode = pg_relation_filenode(oid) THEN relfilenode ELSE 0 END AS file,
        pg_relation_size(oid) / current_setting('block_size')::int AS pages, pg_table_size(oid) AS bytes,
        relam = (SELECT oid FROM pg_am WHERE amname = 'heap') AS heap, {oid::regclass} AS name, granted,
        {CASE WHEN granted THEN '' ELSE coalesce(pg_get_partition_constraintdef(oid), '') END} AS bound
      FROM unnest(?::oid[]) wanted, LATERAL (
        SELECT *, has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT relrowsecurity AS granted
        FROM pg_class WHERE oid = wanted OFFSET 0) c
      WHERE ?::oid IN (
        WITH RECURSIVE up (oid) AS (SELECT wanted UNION SELECT unnest(ARRAY(
          SELECT inhparent FROM pg_inherits WHERE inhrelid = up.oid AND NOT inhdetachpending)) FROM up)
        TABLE up)""";

  private static final Pattern QUOTED = Pattern.compile("'[^']*'|\"[^\"]*\"");

  /** Names something in a schema, which the user may have no right to use. */
  private static final Pattern QUALIFIED = Pattern.compile("\\.\\D");

  /**
   * @param bytes with its TOAST
   * @param name null if it can only be read through the table
   * @param bound a condition that keeps a read through the table from searching the other leaves
   */
  private record Leaf(
      long file, long pages, long bytes, boolean isHeap, @Nullable String name, String bound) {
    static final Leaf GONE = new Leaf(0, 0, 0, true, null, "FALSE");
  }

  private final PostgresSession session;
  private final PostgresTable table;
  private final NavigableSet<Long> oids;
  private final boolean isPart;
  private final Map<Long, Leaf> known = new HashMap<>();
  private final Set<Long> read = new HashSet<>();

  /**
   * @param part as in {@link SourceTable#part}
   */
  TablePages(PostgresSession session, PostgresTable table, @Nullable String part) {
    this.session = session;
    this.table = table;
    this.oids = LeafSelector.leaves(table, part);
    this.isPart = part != null;
  }

  /** The cursor of a text, or of the table's start. Null if there is nothing to read. */
  @Nullable CtidCursor resume(@Nullable String text) {
    if (text == null) {
      return firstAfter(0, null);
    }
    CtidCursor cursor = CtidCursor.parse(text);
    if (cursor.end() != null) {
      isStillThere(cursor.end().leaf(), cursor.end().file());
    }
    return isStillThere(cursor.leaf(), cursor.file()) ? cursor : nextLeaf(cursor);
  }

  /** Fails if its rows are in other places now, or if the table itself may be another. */
  private boolean isStillThere(long oid, long file) {
    if (oids.contains(oid) ? leaf(oid).equals(Leaf.GONE) : isPart) {
      return false;
    }
    if (!oids.contains(oid) || leaf(oid).file() != file) {
      throw PostgresReadSession.changed(table.id());
    }
    return true;
  }

  /** The start of the part's next leaf that has pages, if any. */
  @Nullable CtidCursor nextLeaf(CtidCursor cursor) {
    return firstAfter(cursor.leaf(), cursor.end());
  }

  private @Nullable CtidCursor firstAfter(long passed, @Nullable Boundary end) {
    long last = end == null ? Long.MAX_VALUE : end.leaf();
    for (long oid : oids.subSet(passed, false, last, true)) {
      CtidCursor start = CtidCursor.of(boundary(oid, 0), leaf(oid).pages(), end);
      if (start.pages() > 0) {
        return start;
      }
    }
    return null;
  }

  /** What follows FROM, for the rows from a cursor up to a page of its leaf. */
  String rows(CtidCursor from, long endPage) {
    read.add(from.leaf());
    Leaf leaf = leaf(from.leaf());
    return leaf.name() == null
        ? "%s WHERE tableoid = %d AND %s AND %s"
            .formatted(table.relation(), from.leaf(), leaf.bound(), from.condition(endPage))
        : "ONLY " + leaf.name() + " WHERE " + from.condition(endPage);
  }

  /**
   * Whether a leaf was rewritten or renamed before its {@link #rows} were read, which locked it.
   */
  boolean wasOvertaken() {
    if (!table.hasParts() || read.isEmpty()) {
      return false;
    }
    return describe(read).entrySet().stream()
        .anyMatch(
            now ->
                now.getValue().file() == 0
                    || !Objects.equals(now.getValue().name(), leaf(now.getKey()).name()));
  }

  /** Whether ranges of pages have all its rows, and cost no more than one scan. */
  boolean suitsRanges() {
    return oids.stream()
        .map(this::leaf)
        .allMatch(leaf -> leaf.isHeap() && (leaf.name() != null || oids.size() == 1));
  }

  /** The starts of at most so many parts of about one size. None for a table that is one part. */
  List<CtidCursor> split(int most, int leastBytes) {
    List<Long> filled = oids.stream().filter(oid -> leaf(oid).pages() > 0).toList();
    long total = filled.stream().map(this::leaf).mapToLong(Leaf::bytes).sum();
    long parts = Math.min(most, total / Math.max(1, leastBytes));
    List<Boundary> starts = new ArrayList<>();
    long before = 0;
    long part = 0;
    for (long oid : filled) {
      Leaf leaf = leaf(oid);
      for (; part < parts && total / parts * part < before + leaf.bytes(); part++) {
        double share = (double) (total / parts * part - before) / leaf.bytes();
        Boundary start = boundary(oid, (long) (share * leaf.pages()));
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
    return new Boundary(oid, leaf(oid).file(), page);
  }

  private Leaf leaf(long oid) {
    if (!known.containsKey(oid)) {
      describe(oids.tailSet(oid).stream().limit(LEAVES_PER_QUERY).toList())
          .forEach(known::putIfAbsent);
    }
    return requireNonNull(known.get(oid));
  }

  private Map<Long, Leaf> describe(Collection<Long> wanted) {
    Map<Long, Leaf> leaves = new HashMap<>();
    // Under SCAN_BY_CTID the server would read all of the catalog for each leaf.
    session.execute("SET LOCAL enable_indexscan = on");
    session.queryEncoded(
        LEAVES,
        row -> leaves.put(row.getLong("oid"), describe(row)),
        PostgresSql.oids(wanted.stream()),
        table.oid());
    session.execute("SET LOCAL enable_indexscan = off");
    wanted.forEach(oid -> leaves.putIfAbsent(oid, Leaf.GONE));
    return leaves;
  }

  private Leaf describe(ResultSet row) throws SQLException {
    ServerEncoding encoding = session.encoding();
    String name = row.getString("name");
    boolean direct =
        row.getBoolean("granted") && encoding.isSpellable(name) && !table.needsColumnAliases();
    String bound = encoding.name(row, "bound");
    boolean usable =
        !bound.isEmpty()
            && encoding.isSpellable(row.getString("bound"))
            && !QUALIFIED.matcher(QUOTED.matcher(bound).replaceAll("_")).find();
    return new Leaf(
        row.getLong("file"),
        row.getLong("pages"),
        row.getLong("bytes"),
        row.getBoolean("heap"),
        direct ? encoding.name(name) : null,
        usable ? "(" + bound + ")" : "TRUE");
  }
}
