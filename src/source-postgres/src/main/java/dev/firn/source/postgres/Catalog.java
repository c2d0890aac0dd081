package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the selected tables' definitions. It takes no lock on any of them. */
record Catalog(PostgresSession session) {

  /**
   * A table, and how it stands with the publication.
   *
   * @param publishable whether publishing it is possible, and of use
   * @param identified whether the log can name its own rows, whatever its parent and its children
   *     lack. If not, the server refuses its updates while it is published
   * @param listed whether the publication names it, as opposed to having it with all others
   * @param activity differs after rows were written; null where the server does not count them
   * @param children those whose rows it holds, which are published one by one
   */
  record Entry(
      Table table,
      boolean publishable,
      boolean identified,
      boolean listed,
      boolean owned,
      @Nullable String activity,
      List<Entry> children) {}

  /** An extension's own table counts only where the user has been allowed to read it. */
  private static final String NAMES =
      """
      SELECT c.oid, {nspname}, {relname} FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
        AND (has_any_column_privilege(c.oid, 'SELECT') OR NOT EXISTS (
          SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'))""";

  /** With ANY or ALL in place of unnest, the server may parse the array again for every row. */
  private static final String COLUMNS =
      """
      SELECT attrelid, attnum, {attname} AS attname, atttypid, atttypmod, {format_type(atttypid, atttypmod)} AS type,
        xmin::text::bigint AS version
      FROM pg_attribute WHERE attrelid IN (SELECT unnest(?::oid[])) AND attnum > 0 AND NOT attisdropped
      ORDER BY attrelid, attnum""";

  /**
   * ATTACH PARTITION updates every column's row, so a partition that has one as old as its system
   * columns was made as a partition, and empty.
   */
  private static final String RELATIONS =
      """
      WITH RECURSIVE tree (root, parent, oid, attached, inherits) AS (
        SELECT oid, 0::oid, oid, 0::bigint, false FROM unnest(?::oid[]) oid
        UNION
        SELECT root, inhparent, inhrelid, i.xmin::text::bigint, NOT relispartition
        FROM tree JOIN pg_inherits i ON inhparent = tree.oid
          JOIN pg_class ON pg_class.oid = inhrelid AND relpersistence <> 't' AND NOT inhdetachpending),
      index_columns AS NOT MATERIALIZED (
        SELECT indrelid, indisprimary, indisreplident, indimmediate AND indisvalid AS usable,
          ARRAY(SELECT {attname} FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY k (number, place)
            JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place) AS names
        FROM pg_index WHERE indisprimary OR indisreplident)
      SELECT root, parent, c.oid, {nspname} AS nspname, {relname} AS relname, {c.oid::regclass} AS name,
        inherits, relkind, relpersistence, relreplident, relfilenode, attached,
        pg_has_role(relowner, 'USAGE') AS owned, p.names AS primary_key, p.usable,
        CASE relreplident WHEN 'd' THEN CASE WHEN p.usable THEN p.names END WHEN 'i' THEN i.names END AS identity,
        CASE WHEN inherits THEN ARRAY(SELECT {attname} FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) END AS child_columns,
        ARRAY(SELECT {attname} FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated <> '') AS generated,
        ARRAY(SELECT {attname} FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND atthasmissing) AS filled,
        relispartition AND EXISTS (SELECT FROM pg_attribute a JOIN pg_attribute s ON s.attrelid = a.attrelid AND s.attnum = -1
          WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.xmin = s.xmin AND a.cmin = s.cmin) AS came_empty,
        CASE WHEN relkind <> 'f' AND current_setting('track_counts')::boolean THEN pg_stat_get_tuples_inserted(c.oid)
          + pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid) END AS writes
      FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
        LEFT JOIN index_columns p ON p.indrelid = c.oid AND p.indisprimary
        LEFT JOIN index_columns i ON i.indrelid = c.oid AND i.indisreplident
      ORDER BY c.oid, parent""";

  private record Named(long oid, TableId id) {}

  private record Attribute(long table, long version, Table.Column column) {}

  /** What decides, beside their own definitions, whether tables are in the log. */
  private record Publishing(
      Map<Long, Publication.Member> members, boolean locking, Set<Long> compressed) {

    String membership(Part part) {
      Publication.Member member = members.get(part.oid());
      return member == null ? "" : member.since();
    }

    boolean lists(Part part) {
      Publication.Member member = members.get(part.oid());
      return member != null && member.listed();
    }
  }

  /** The tables and their children, each once. A child is publishable if any parent of it is. */
  static List<Entry> withChildren(List<Entry> entries) {
    Map<Long, Entry> all = new LinkedHashMap<>();
    for (Entry entry : entries) {
      all.put(entry.table().oid(), entry);
      for (Entry child : entry.children()) {
        all.merge(child.table().oid(), child, (one, other) -> one.publishable() ? one : other);
      }
    }
    return List.copyOf(all.values());
  }

  /** Every selected table, as of one moment. */
  List<Entry> read() {
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    try {
      List<Named> selected =
          session.queryEncoded(NAMES, this::named).stream()
              .filter(table -> session.settings().includes(table.id().schema(), table.id().table()))
              .toList();
      return describe(selected, Publication.members(session));
    } finally {
      session.execute("ROLLBACK");
    }
  }

  /** One table, within the caller's transaction and without regard to the publication. */
  Optional<Table> read(TableId id) {
    List<Named> found =
        session.queryEncoded(
            NAMES + " AND nspname = ? AND relname = ?", this::named, id.schema(), id.table());
    return describe(found, Map.of()).stream().map(Entry::table).findFirst();
  }

  /** Whether the table's name has bytes that are no characters, so that SQL cannot ask for it. */
  boolean isUnspellable(TableId table) {
    return ServerEncoding.looksReplaced(Sql.name(table))
        && !session.encoding().isUtf8()
        && read(table).isEmpty();
  }

  private Named named(ResultSet row) throws SQLException {
    return new Named(
        row.getLong(1),
        new TableId(
            session.settings().name(),
            session.encoding().name(row.getString(2)),
            session.encoding().name(row.getString(3))));
  }

  private List<Entry> describe(List<Named> tables, Map<Long, Publication.Member> published) {
    String oids = Sql.oids(tables.stream().map(Named::oid));
    Map<Long, List<Part>> parts =
        session
            .queryEncoded(
                RELATIONS, row -> Part.of(row, session.settings().name(), session.encoding()), oids)
            .stream()
            .collect(
                groupingBy(
                    Part::root,
                    collectingAndThen(
                        toList(), tree -> Inheritance.partsOf(tree, session.settings()))));
    Types types = new Types(session);
    Map<Long, List<Attribute>> attributes =
        session.queryEncoded(COLUMNS, row -> attribute(row, types, parts), oids).stream()
            .collect(groupingBy(Attribute::table));
    boolean inherited = parts.values().stream().flatMap(List::stream).anyMatch(Part::inherits);
    Publishing publishing =
        new Publishing(
            published,
            StaleDecoding.affects(session),
            inherited ? Inheritance.compressedHypertables(session) : Set.of());
    return tables.stream()
        .map(
            table ->
                entry(
                    table,
                    requireNonNull(parts.get(table.oid())),
                    attributes.getOrDefault(table.oid(), List.of()),
                    publishing))
        .toList();
  }

  private Attribute attribute(ResultSet row, Types types, Map<Long, List<Part>> parts)
      throws SQLException {
    long table = row.getLong("attrelid");
    String name = session.encoding().name(row.getString("attname"));
    long type = row.getLong("atttypid");
    int modifier = row.getInt("atttypmod");
    List<Part> own = parts.getOrDefault(table, List.of());
    return new Attribute(
        table,
        row.getLong("version"),
        new Table.Column(
            row.getInt("attnum"),
            name,
            type,
            modifier,
            session.encoding().name(row.getString("type")),
            types.find(type, modifier),
            own.stream().anyMatch(part -> part.generated().contains(name)),
            own.stream().anyMatch(part -> part.filled().contains(name))));
  }

  private Entry entry(
      Named table, List<Part> parts, List<Attribute> attributes, Publishing publishing) {
    Part root = parts.stream().filter(part -> part.oid() == table.oid()).findFirst().orElseThrow();
    List<Part> leaves = parts.stream().filter(Part::holdsRows).toList();
    List<Part> children = parts.stream().filter(Part::inherits).toList();
    List<Table.Column> columns = attributes.stream().map(Attribute::column).toList();
    Identity identity = Identity.of(root, leaves, session.majorVersion());
    String unfit =
        publishing.compressed().contains(table.oid())
            ? "TimescaleDB compresses its rows, which the log does not follow."
            : identity.obstacle();
    String obstacle = unfit != null ? unfit : unpublished(root, children, publishing);
    Table.Storage storage =
        new Table.Storage(
            publishing.membership(root),
            attributes.stream().collect(toMap(each -> each.column().number(), Attribute::version)),
            leaves.stream().collect(toMap(Part::oid, Part::leaf)),
            children.stream()
                .collect(toMap(Part::oid, child -> child(child, columns, publishing))));
    Table described =
        new Table(
            table.oid(),
            table.id(),
            !root.holdsRows(),
            columns,
            root.identity(),
            identity.key(),
            root.primaryKey(),
            obstacle == null ? identity.feed() : SourceTable.Feed.NONE,
            obstacle == null ? null : "It is kept by snapshots, because " + obstacle,
            storage);
    String activity =
        leaves.stream().anyMatch(leaf -> leaf.writes() == null)
            ? null
            : leaves.stream()
                .map(leaf -> leaf.leaf().file() + ":" + leaf.writes())
                .collect(joining(" "));
    return new Entry(
        described,
        unfit == null,
        children.isEmpty() ? identity.obstacle() == null : isIdentified(root),
        publishing.lists(root),
        root.owned(),
        activity,
        children.stream().map(child -> childEntry(child, unfit == null, publishing)).toList());
  }

  private static Table.Child child(
      Part child, List<Table.Column> inherited, Publishing publishing) {
    List<String> own = new ArrayList<>(child.childColumns());
    inherited.forEach(column -> own.remove(column.name()));
    return new Table.Child(publishing.membership(child), own);
  }

  /** With no more of a definition than publishing takes. */
  private Entry childEntry(Part child, boolean publishable, Publishing publishing) {
    Table table =
        new Table(
            child.oid(),
            child.id(),
            false,
            List.of(),
            child.identity(),
            child.key(),
            child.primaryKey(),
            SourceTable.Feed.NONE,
            null,
            new Table.Storage(publishing.membership(child), Map.of(), Map.of(), Map.of()));
    return new Entry(
        table,
        publishable,
        isIdentified(child),
        publishing.lists(child),
        child.owned(),
        null,
        List.of());
  }

  private boolean isIdentified(Part table) {
    return Identity.of(table, List.of(table), session.majorVersion()).obstacle() == null;
  }

  /** Why the publication does not serve the table and all its children; null if it does. */
  private @Nullable String unpublished(Part root, List<Part> children, Publishing publishing) {
    for (Part part : Stream.concat(Stream.of(root), children.stream()).toList()) {
      String obstacle =
          Publication.obstacle(
              session.settings().publication(),
              part,
              publishing.members().get(part.oid()),
              publishing.locking());
      if (obstacle != null) {
        return part.inherits()
            ? "it holds the rows of " + part.name() + ", and " + obstacle
            : obstacle;
      }
    }
    return null;
  }
}
