package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.PublicationMembers.Member;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the selected tables' definitions. It takes no lock on any of them. */
record Catalog(PostgresSession session) {

  /**
   * A selected table.
   *
   * @param activity differs after rows were written; null where the server does not count them
   * @param candidates itself, and then the children whose rows it holds
   */
  record Entry(Table table, @Nullable String activity, List<Candidate> candidates) {
    Candidate own() {
      return candidates.get(0);
    }
  }

  /**
   * How a table or a child stands with the publication, which takes them one by one.
   *
   * @param publishable whether publishing it is possible, and of use
   * @param identified whether the log can name its own rows, whatever its parent and its children
   *     lack. If not, the server refuses its updates while it is published
   */
  record Candidate(
      long oid, TableId id, boolean publishable, boolean identified, boolean owned, Member member) {
    boolean isMissing() {
      return publishable && member.equals(Member.NONE);
    }
  }

  /** An extension's own table counts only where the user has been allowed to read it. */
  private static final String NAMES =
      """
      SELECT c.oid, {nspname} AS nspname, {relname} AS relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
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

  /** Every selected table, as of one moment. */
  List<Entry> read() {
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    try {
      List<Named> selected =
          session.queryEncoded(NAMES, this::named).stream()
              .filter(table -> session.settings().includes(table.id().schema(), table.id().table()))
              .toList();
      return describe(selected, PublicationMembers.read(session));
    } finally {
      session.execute("ROLLBACK");
    }
  }

  /** One table, within the caller's transaction and without regard to the publication. */
  Optional<Table> read(TableId id) {
    List<Named> found =
        session.queryEncoded(
            NAMES + " AND nspname = ? AND relname = ?", this::named, id.schema(), id.table());
    return describe(found, new PublicationMembers(session, Map.of())).stream()
        .map(Entry::table)
        .findFirst();
  }

  /** Whether the table's name has bytes that are no characters, so that SQL cannot ask for it. */
  boolean isUnspellable(TableId table) {
    return ServerEncoding.looksReplaced(Sql.name(table))
        && !session.encoding().isUtf8()
        && read(table).isEmpty();
  }

  private Named named(ResultSet row) throws SQLException {
    return new Named(row.getLong(1), session.encoding().tableId(session.settings().name(), row));
  }

  private List<Entry> describe(List<Named> tables, PublicationMembers published) {
    SourceSettings settings = session.settings();
    String oids = Sql.oids(tables.stream().map(Named::oid));
    List<Part> relations =
        session.queryEncoded(
            RELATIONS, row -> Part.of(row, settings.name(), session.encoding()), oids);
    Map<Long, List<Part>> parts = new HashMap<>(relations.stream().collect(groupingBy(Part::root)));
    parts.replaceAll((root, tree) -> Inheritance.partsOf(tree, settings));
    Types types = new Types(session);
    Map<Long, List<Attribute>> attributes =
        session.queryEncoded(COLUMNS, row -> attribute(row, types, parts), oids).stream()
            .collect(groupingBy(Attribute::table));
    boolean inherited = parts.values().stream().flatMap(List::stream).anyMatch(Part::inherits);
    Set<Long> compressed = inherited ? Inheritance.compressedHypertables(session) : Set.of();
    List<Entry> entries = new ArrayList<>();
    for (Named table : tables) {
      List<Part> own = requireNonNull(parts.get(table.oid()));
      List<Attribute> columns = attributes.getOrDefault(table.oid(), List.of());
      entries.add(entry(table, own, columns, published, compressed.contains(table.oid())));
    }
    return entries;
  }

  private Attribute attribute(ResultSet row, Types types, Map<Long, List<Part>> parts)
      throws SQLException {
    long table = row.getLong("attrelid");
    String name = session.encoding().name(row, "attname");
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
            session.encoding().name(row, "type"),
            types.find(type, modifier),
            own.stream().anyMatch(part -> part.generated().contains(name)),
            own.stream().anyMatch(part -> part.filled().contains(name))));
  }

  private Entry entry(
      Named table,
      List<Part> parts,
      List<Attribute> attributes,
      PublicationMembers published,
      boolean compressed) {
    Part root = parts.stream().filter(part -> part.oid() == table.oid()).findFirst().orElseThrow();
    List<Part> leaves = parts.stream().filter(Part::holdsRows).toList();
    List<Part> children = parts.stream().filter(Part::inherits).toList();
    List<Table.Column> columns = attributes.stream().map(Attribute::column).toList();
    Identity identity = Identity.of(root, leaves, session.majorVersion());
    String unfit =
        compressed
            ? "TimescaleDB compresses its rows, which the log does not follow."
            : identity.obstacle();
    List<Part> publishedParts = Stream.concat(Stream.of(root), children.stream()).toList();
    String obstacle =
        unfit != null
            ? unfit
            : publishedParts.stream()
                .flatMap(part -> published.obstacle(part).stream())
                .findFirst()
                .orElse(null);
    Table.Storage storage =
        new Table.Storage(
            published.of(root).since(),
            attributes.stream().collect(toMap(each -> each.column().number(), Attribute::version)),
            leaves.stream().collect(toMap(Part::oid, Part::leaf)),
            children.stream().collect(toMap(Part::oid, child -> child(child, columns, published))));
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
    List<Candidate> candidates = new ArrayList<>();
    for (Part part : publishedParts) {
      Identity alone =
          children.isEmpty() ? identity : Identity.of(part, List.of(part), session.majorVersion());
      candidates.add(
          new Candidate(
              part.oid(),
              part.id(),
              unfit == null,
              alone.obstacle() == null,
              part.owned(),
              published.of(part)));
    }
    return new Entry(described, activity, candidates);
  }

  private static Table.Child child(
      Part child, List<Table.Column> inherited, PublicationMembers published) {
    List<String> own = new ArrayList<>(child.childColumns());
    inherited.forEach(column -> own.remove(column.name()));
    return new Table.Child(published.of(child).since(), own);
  }
}
