package dev.firn.source.postgres.catalog;

import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The tables that the publication has at one moment, by oid.
 *
 * @param inserts those of the {@link InsertPublication}
 */
record PublicationMembers(
    PostgresSession session, Map<Long, Member> members, Map<Long, Member> inserts) {
  /**
   * @param listed whether the publication names it, as opposed to having it with all others
   * @param since differs once the table, or all of the publication, has been changed
   * @param filtered whether only some of its rows or columns are published
   */
  record Member(boolean listed, String since, boolean filtered) {
    static final Member NONE = new Member(false, "", false);
  }

  /** From PostgreSQL 16 on, pg_get_publication_tables would wait for each table's lock. */
  private static final String MEMBERS =
      """
      SELECT c.oid, r.oid IS NOT NULL, concat_ws(':', p.oid, concat_ws('/', p.xmin, %1$s), r.oid),
        coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL
      FROM pg_publication p CROSS JOIN pg_class c
        LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid
      WHERE pubname = ? AND %2$s AND NOT relispartition AND relpersistence = 'p'
        AND (relkind = 'r' OR relkind = 'p' AND pubviaroot)
        AND (r.oid IS NOT NULL OR puballtables OR %1$s IS NOT NULL)""";

  private static final int HAS_SCHEMAS = 15;
  private static final String BY_SCHEMA =
      "(SELECT oid FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = relnamespace AND r.oid IS NULL)";

  /** Starts the {@link Member#since} of a table in the publication of inserts. */
  private static final String ONLY_INSERTS = "inserts ";

  static PublicationMembers none(PostgresSession session) {
    return new PublicationMembers(session, Map.of(), Map.of());
  }

  static PublicationMembers read(PostgresSession session, boolean withInserts) {
    String inserts = InsertPublication.nameOf(session.settings());
    return new PublicationMembers(
        session,
        read(session, session.settings().publication(), "true", ""),
        withInserts ? read(session, inserts, InsertPublication.FITS, ONLY_INSERTS) : Map.of());
  }

  private static Map<Long, Member> read(
      PostgresSession session, String publication, String condition, String prefix) {
    Map<Long, Member> members = new HashMap<>();
    session.query(
        MEMBERS.formatted(session.majorVersion() >= HAS_SCHEMAS ? BY_SCHEMA : "NULL", condition),
        row ->
            members.put(
                row.getLong(1),
                new Member(row.getBoolean(2), prefix + row.getString(3), row.getBoolean(4))),
        publication);
    return members;
  }

  /** By a {@link Member#since}. */
  static boolean hasOnlyInserts(String since) {
    return since.startsWith(ONLY_INSERTS);
  }

  /** The same moment of the publication of inserts. */
  PublicationMembers ofInserts() {
    return new PublicationMembers(session, inserts, Map.of());
  }

  boolean hasAllOf(TableTreeMember table) {
    return members.containsKey(table.oid()) && !of(table).filtered();
  }

  /** By a {@link Member#since}: whether the table is there with all others, or all of a schema. */
  static boolean isUnlisted(String since) {
    return since.split(":", -1).length == 2;
  }

  Member of(TableTreeMember table) {
    return members.getOrDefault(table.oid(), Member.NONE);
  }

  /** Why the publication does not serve a table or a child of it, with the fix. */
  Optional<String> obstacle(TableTreeMember table) {
    if (hasAllOf(table)) {
      return Optional.empty();
    }
    String alter = "ALTER PUBLICATION " + PostgresSql.name(session.settings().publication());
    String add = "%s ADD TABLE ONLY %s;".formatted(alter, table.name());
    if (StaleDecodingBug.affects(session)) {
      add = "BEGIN; %s LOCK TABLE %s IN SHARE MODE; COMMIT;".formatted(add, table.name());
    }
    String child = table.inherits() ? "it holds the rows of " + table.name() + ", and " : "";
    if (of(table).filtered()) {
      return Optional.of(
          "%sthe publication has only some of its rows or columns. To stream it, run: %s DROP TABLE ONLY %s; %s"
              .formatted(child, alter, table.name(), add));
    }
    String viaRoot =
        table.holdsRows() ? "" : " " + alter + " SET (publish_via_partition_root = true);";
    return Optional.of(
        child + "the publication lacks it. To stream it, its owner can run: " + add + viaRoot);
  }
}
