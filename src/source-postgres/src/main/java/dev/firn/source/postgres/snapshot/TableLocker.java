package dev.firn.source.postgres.snapshot;

import dev.firn.change.TableId;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.ReplicaIdentity;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Begins the transactions in which a table is read, and knows its definition in each. */
final class TableLocker {
  private static final String BEGIN =
      """
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '5s';
      SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL synchronize_seqscans = off;""";

  /** Differs once the table, its columns or their fields have been altered. */
  private static final String OWN_VERSION =
      """
      WITH RECURSIVE root AS (SELECT ?::text::regclass::oid AS oid),
      types (oid, version) AS (
        SELECT atttypid, attnum || ':' || xmin FROM pg_attribute WHERE attrelid = (TABLE root) AND attnum > 0
        UNION SELECT inside.* FROM types, LATERAL (
          SELECT greatest(typbasetype, typelem), '' FROM pg_type WHERE oid = types.oid
          UNION ALL SELECT atttypid, attnum || ':' || xmin FROM pg_attribute
          WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = types.oid) AND attnum > 0) inside)
      SELECT ARRAY(SELECT oid || ':' || version FROM types ORDER BY 1)
        || (SELECT concat_ws(':', oid, xmin) FROM pg_class WHERE oid = (TABLE root))""";

  /** Differs once anything below the table has been altered. */
  private static final String TREE_VERSION =
      """
      WITH RECURSIVE tree (oid, attached) AS (
        SELECT ?::text::regclass::oid, ''
        UNION SELECT inhrelid, i.xmin::text FROM pg_inherits i JOIN tree ON inhparent = tree.oid)
      SELECT ARRAY(SELECT concat_ws(':', oid, attached, (SELECT concat_ws(':', c.xmin, relfilenode, n.xmin)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = tree.oid)) FROM tree ORDER BY 1)""";

  private final Predicate<PostgresTable> isAheadOfStream;
  private @Nullable PostgresTable known;
  private String ownVersion = "";
  private String treeVersion = "";

  TableLocker(Predicate<PostgresTable> isAheadOfStream) {
    this.isAheadOfStream = isAheadOfStream;
  }

  /**
   * The lock comes before the snapshot, which would see a table that was rewritten since as empty.
   */
  PostgresTable lock(PostgresSession session, TableId table) {
    return lock(session, table, UnaryOperator.identity());
  }

  /**
   * @param around adds to the statements that begin the transaction
   */
  PostgresTable lock(PostgresSession session, TableId table, UnaryOperator<String> around) {
    PostgresCatalog catalog = new PostgresCatalog(session);
    if (catalog.isUnspellable(table)) {
      throw SourceException.refused(
          "It cannot be read, because " + ReplicaIdentity.unspellable(table));
    }
    session.execute(around.apply(beginAndLock(PostgresSql.name(table))));
    String own = session.text(OWN_VERSION, PostgresSql.name(table));
    String tree = session.text(TREE_VERSION, PostgresSql.name(table));
    if (known == null || !own.equals(ownVersion) || !tree.equals(treeVersion)) {
      // Otherwise the rows of a table that has taken the name would pass for its predecessor's.
      known =
          catalog
              .read(table)
              .filter(isAheadOfStream.negate())
              .orElseThrow(() -> PostgresReadSession.changed(table));
      ownVersion = own;
      treeVersion = tree;
    }
    return known;
  }

  /**
   * Locks none of the partitions or children, so that its cost does not grow with them. The leaves
   * are those of the last {@link #lock}, and may be altered until they are read.
   */
  PostgresTable lockOnly(PostgresSession session, TableId table) {
    session.execute(beginAndLock("ONLY " + PostgresSql.name(table)));
    if (known != null && session.text(OWN_VERSION, PostgresSql.name(table)).equals(ownVersion)) {
      return known;
    }
    session.execute("ROLLBACK");
    return lock(session, table);
  }

  /**
   * Joins a transaction that has the lock. It does not wait: it would be behind a migration that in
   * turn waits for that transaction, which the server cannot see as a deadlock.
   */
  static void join(PostgresSession session, TableId table, String exportedSnapshot) {
    session.execute(
        "%s NOWAIT; SET TRANSACTION SNAPSHOT %s"
            .formatted(
                beginAndLock(PostgresSql.name(table)), PostgresSql.literal(exportedSnapshot)));
  }

  private static String beginAndLock(String table) {
    return BEGIN + "LOCK TABLE " + table + " IN ACCESS SHARE MODE";
  }

  /** The wanted columns as they are now, in a list that may be changed. */
  static List<PostgresTable.Column> columns(PostgresTable present, SourceTable wanted) {
    List<PostgresTable.Column> columns = new ArrayList<>();
    for (SourceColumn column : wanted.columns()) {
      Optional<PostgresTable.Column> same =
          present
              .column(column.name())
              .filter(found -> found.sourceType().equals(column.sourceType()));
      columns.add(same.orElseThrow(() -> PostgresReadSession.changed(wanted.id())));
    }
    return columns;
  }
}
