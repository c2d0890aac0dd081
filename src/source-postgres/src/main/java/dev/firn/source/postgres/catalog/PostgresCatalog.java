package dev.firn.source.postgres.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.NamePattern;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PublicationMembers.Member;
import dev.firn.source.postgres.connection.PostgresHosting;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgTypeLookup;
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

/**
 * Reads the selected tables' definitions. It takes no lock on any of them.
 *
 * @param copied the tables that capture has already, which no wildcard skips
 */
public record PostgresCatalog(PostgresSession session, Set<TableId> copied) {

  public PostgresCatalog(PostgresSession session) {
    this(session, Set.of());
  }

  /**
   * A selected table.
   *
   * @param activity differs after writes that the log lacks; null where the server does not count
   *     them
   * @param candidates itself, and then the children whose rows it holds
   */
  public record Entry(PostgresTable table, @Nullable String activity, List<Candidate> candidates) {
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
   * @param wantsInserts whether it belongs in the publication of inserts
   */
  record Candidate(
      long oid,
      TableId id,
      boolean publishable,
      boolean identified,
      boolean owned,
      Member member,
      boolean wantsInserts,
      boolean hasInsertsPublished) {
    boolean isMissing() {
      return publishable && member.equals(Member.NONE);
    }
  }

  /** An extension's own table counts only where the user has been allowed to read it. */
  private static final String NAMES =
      """
      SELECT c.oid, {nspname} AS nspname, {relname} AS relname, starts_with(extname, 'postgis') OR %s AS reserved
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
        LEFT JOIN pg_extension e ON e.oid = refobjid
      WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
        AND (extname IS NULL OR has_any_column_privilege(c.oid, 'SELECT'))"""
          .formatted(PostgresHosting.IS_OWN_TABLE);

  /** With ANY or ALL in place of unnest, the server may parse the array again for every row. */
  private static final String COLUMNS =
      """
      SELECT attrelid, attnum, {attname} AS attname, atttypid, atttypmod, {format_type(atttypid, atttypmod)} AS type,
        xmin::text::bigint AS version
      FROM pg_attribute WHERE attrelid IN (SELECT unnest(?::oid[])) AND attnum > 0
      ORDER BY attrelid, attnum""";

  /**
   * ATTACH PARTITION updates every column's row, so a partition that has one as old as its system
   * columns was made as a partition, and empty. Those below it can have brought rows all the same.
   */
  private static final String RELATIONS =
      """
      WITH RECURSIVE tree (root, parent, oid, attached, inherits, came_empty) AS (
        SELECT oid, 0::oid, oid, 0::bigint, false, true FROM unnest(?::oid[]) oid
        UNION
        SELECT root, inhparent, inhrelid, i.xmin::text::bigint, NOT relispartition,
          came_empty AND EXISTS (SELECT FROM pg_attribute a JOIN pg_attribute s ON s.attrelid = a.attrelid AND s.attnum = -1
            WHERE a.attrelid = inhrelid AND a.attnum > 0 AND NOT a.attisdropped AND a.xmin = s.xmin AND a.cmin = s.cmin OFFSET 0)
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
        relispartition AND came_empty AS came_empty,
        CASE WHEN relkind <> 'f' AND current_setting('track_counts')::boolean THEN pg_stat_get_tuples_inserted(c.oid)
          + pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid) END AS writes,
        pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid) AS changes,
        {index_name} AS index_name, ARRAY(SELECT {name} FROM unnest(index_columns) name) AS index_columns
      FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
        LEFT JOIN index_columns p ON p.indrelid = c.oid AND p.indisprimary
        LEFT JOIN index_columns i ON i.indrelid = c.oid AND i.indisreplident
        LEFT JOIN LATERAL (SELECT * FROM (%s) fit
          WHERE relreplident <> 'f' AND (relreplident = 'd' AND p.usable OR relreplident = 'i' AND i.usable) IS NOT TRUE) best ON true
      ORDER BY c.oid, parent"""
          .formatted(IdentityIndex.query());

  private static final String COMMENTS =
      """
      SELECT objoid, objsubid, {description} AS comment FROM pg_description
      WHERE classoid = 'pg_class'::regclass AND objoid IN (SELECT unnest(?::oid[]))""";

  private static final String BY_SNAPSHOTS = "It is synced by periodic snapshots, because ";
  private static final String ONLY_INSERTS =
      "Its inserts are streamed, and it is resynced after an update or a delete, because ";

  private record NamedTable(long oid, TableId id, boolean reserved) {}

  private record Attribute(long table, long version, PostgresTable.Column column) {
    boolean isDropped() {
      return column.typeOid() == 0;
    }
  }

  /** Every selected table, as of one moment. */
  public List<Entry> read() {
    return read(true);
  }

  /**
   * @param withInserts whether the publication of inserts counts
   */
  List<Entry> read(boolean withInserts) {
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    try {
      List<NamedTable> selected =
          matching().filter(table -> !isUnnamed(table) || copied.contains(table.id())).toList();
      return describe(selected, PublicationMembers.read(session, withInserts));
    } finally {
      session.execute("ROLLBACK");
    }
  }

  /** The tables of PostGIS and of a managed service that only a wildcard matches. */
  public List<TableId> unnamed() {
    return matching().filter(this::isUnnamed).map(NamedTable::id).sorted().toList();
  }

  private Stream<NamedTable> matching() {
    return session.queryEncoded(NAMES + " ORDER BY c.oid", this::named).stream()
        .filter(table -> session.settings().includes(table.id().schema(), table.id().table()));
  }

  /** A pattern names such a table by its schema, unless that is public. */
  private boolean isUnnamed(NamedTable table) {
    if (!table.reserved()) {
      return false;
    }
    String schema = table.id().schema();
    String name = schema + "." + table.id().table();
    NamePattern widest = NamePattern.of(schema.equals("public") ? name : schema + ".*");
    return session.settings().tables().stream()
        .noneMatch(pattern -> widest.covers(pattern) && pattern.matches(name));
  }

  /** The tables' definitions with their comments, which are in no log and are never stored. */
  public List<SourceTable> withComments(List<PostgresTable> tables) {
    Map<Long, Map<Integer, String>> comments = new HashMap<>();
    session.queryEncoded(
        COMMENTS,
        row ->
            comments
                .computeIfAbsent(row.getLong("objoid"), first -> new HashMap<>())
                .put(row.getInt("objsubid"), session.encoding().text(row.getString("comment"))),
        PostgresSql.oids(tables.stream().map(PostgresTable::oid)));
    List<SourceTable> commented = new ArrayList<>();
    for (PostgresTable table : tables) {
      Map<Integer, String> byNumber = comments.getOrDefault(table.oid(), Map.of());
      Map<String, String> byName = new HashMap<>();
      table
          .columns()
          .forEach(column -> byName.put(column.name(), byNumber.getOrDefault(column.number(), "")));
      commented.add(table.definition(session.settings()).withComments(byNumber.get(0), byName));
    }
    return commented;
  }

  /** One table, within the caller's transaction and without regard to the publication. */
  public Optional<PostgresTable> read(TableId id) {
    List<NamedTable> found =
        session.queryEncoded(
            NAMES + " AND nspname = ? AND relname = ?", this::named, id.schema(), id.table());
    return describe(found, PublicationMembers.none(session)).stream().map(Entry::table).findFirst();
  }

  /** Whether the table's name has bytes that are no characters, so that SQL cannot ask for it. */
  public boolean isUnspellable(TableId table) {
    return ServerEncoding.looksReplaced(PostgresSql.name(table))
        && !session.encoding().isUtf8()
        && read(table).isEmpty();
  }

  private NamedTable named(ResultSet row) throws SQLException {
    return new NamedTable(
        row.getLong(1),
        session.encoding().tableId(session.settings().name(), row),
        row.getBoolean("reserved"));
  }

  private List<Entry> describe(List<NamedTable> tables, PublicationMembers published) {
    SourceSettings settings = session.settings();
    String oids = PostgresSql.oids(tables.stream().map(NamedTable::oid));
    List<TableTreeMember> relations =
        session.queryEncoded(
            RELATIONS, row -> TableTreeMember.of(row, settings.name(), session.encoding()), oids);
    Map<Long, List<TableTreeMember>> parts =
        new HashMap<>(relations.stream().collect(groupingBy(TableTreeMember::root)));
    parts.replaceAll((root, tree) -> TableInheritance.partsOf(tree, settings));
    PgTypeLookup types = new PgTypeLookup(session);
    Map<Long, List<Attribute>> attributes =
        session.queryEncoded(COLUMNS, row -> attribute(row, types, parts), oids).stream()
            .collect(groupingBy(Attribute::table));
    boolean inherited =
        parts.values().stream().flatMap(List::stream).anyMatch(TableTreeMember::inherits);
    Set<Long> compressed = inherited ? TableInheritance.compressedHypertables(session) : Set.of();
    Map<Long, Map<Long, PartitionBound>> bounds = PartitionBound.read(session, relations);
    List<Entry> entries = new ArrayList<>();
    for (NamedTable table : tables) {
      List<TableTreeMember> own = requireNonNull(parts.get(table.oid()));
      List<Attribute> columns = attributes.getOrDefault(table.oid(), List.of());
      entries.add(
          entry(
              table,
              own,
              columns,
              bounds.getOrDefault(table.oid(), Map.of()),
              published,
              compressed.contains(table.oid())));
    }
    return entries;
  }

  private Attribute attribute(
      ResultSet row, PgTypeLookup types, Map<Long, List<TableTreeMember>> parts)
      throws SQLException {
    long table = row.getLong("attrelid");
    String name = session.encoding().name(row, "attname");
    long type = row.getLong("atttypid");
    int modifier = row.getInt("atttypmod");
    List<TableTreeMember> own = parts.getOrDefault(table, List.of());
    return new Attribute(
        table,
        row.getLong("version"),
        new PostgresTable.Column(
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
      NamedTable table,
      List<TableTreeMember> parts,
      List<Attribute> attributes,
      Map<Long, PartitionBound> bounds,
      PublicationMembers published,
      boolean compressed) {
    TableTreeMember root =
        parts.stream().filter(part -> part.oid() == table.oid()).findFirst().orElseThrow();
    List<TableTreeMember> leaves = parts.stream().filter(TableTreeMember::holdsRows).toList();
    List<TableTreeMember> children = parts.stream().filter(TableTreeMember::inherits).toList();
    List<PostgresTable.Column> columns =
        attributes.stream().filter(each -> !each.isDropped()).map(Attribute::column).toList();
    ReplicaIdentity identity = ReplicaIdentity.of(root, leaves, session.majorVersion());
    String unfit =
        compressed
            ? "TimescaleDB compresses its rows, which the log does not follow."
            : identity.obstacle();
    List<TableTreeMember> publishedParts =
        Stream.concat(Stream.of(root), children.stream()).toList();
    String obstacle =
        unfit != null
            ? unfit
            : publishedParts.stream()
                .flatMap(part -> published.obstacle(part).stream())
                .findFirst()
                .orElse(null);
    boolean wantsInserts = unfit != null && !compressed && ReplicaIdentity.canLogInserts(parts);
    PublicationMembers inserts = published.ofInserts();
    boolean onlyInserts = wantsInserts && publishedParts.stream().allMatch(inserts::hasAllOf);
    PublicationMembers logged = onlyInserts ? inserts : published;
    PostgresTable.Storage storage =
        new PostgresTable.Storage(
            logged.of(root).since(),
            attributes.stream().collect(toMap(each -> each.column().number(), Attribute::version)),
            leaves.stream().collect(toMap(TableTreeMember::oid, TableTreeMember::leaf)),
            children.stream()
                .collect(toMap(TableTreeMember::oid, child -> child(child, columns, logged))),
            bounds);
    PostgresTable described =
        new PostgresTable(
            table.oid(),
            table.id(),
            !root.holdsRows(),
            columns,
            root.identity(),
            identity.key(),
            root.primaryKey(),
            obstacle == null ? identity.feed() : SourceTable.RowImage.NONE,
            obstacle == null ? null : (onlyInserts ? ONLY_INSERTS : BY_SNAPSHOTS) + obstacle,
            storage);
    List<Candidate> candidates = new ArrayList<>();
    for (TableTreeMember part : publishedParts) {
      ReplicaIdentity alone =
          children.isEmpty()
              ? identity
              : ReplicaIdentity.of(part, List.of(part), session.majorVersion());
      candidates.add(
          new Candidate(
              part.oid(),
              part.id(),
              unfit == null,
              alone.obstacle() == null,
              part.owned(),
              published.of(part),
              wantsInserts,
              !inserts.of(part).equals(Member.NONE)));
    }
    return new Entry(described, activity(leaves, onlyInserts), candidates);
  }

  /** Where inserts are logged, new files and partitions are noticed as in any streamed table. */
  private static @Nullable String activity(List<TableTreeMember> leaves, boolean onlyInserts) {
    if (leaves.stream().anyMatch(leaf -> leaf.writes() == null)) {
      return null;
    }
    return leaves.stream()
        .filter(leaf -> !onlyInserts || leaf.changes() > 0)
        .map(
            leaf ->
                onlyInserts
                    ? leaf.oid() + ":" + leaf.changes()
                    : leaf.leaf().file() + ":" + leaf.writes())
        .collect(joining(" "));
  }

  private static PostgresTable.Child child(
      TableTreeMember child, List<PostgresTable.Column> inherited, PublicationMembers published) {
    List<String> own = new ArrayList<>(child.childColumns());
    inherited.forEach(column -> own.remove(column.name()));
    return new PostgresTable.Child(published.of(child).since(), own);
  }
}
