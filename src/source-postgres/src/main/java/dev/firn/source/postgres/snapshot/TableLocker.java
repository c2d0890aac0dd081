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
import org.jspecify.annotations.Nullable;

/** Begins the transactions in which a table is read, and knows its definition in each. */
final class TableLocker {
  private static final String BEGIN =
      """
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '5s';
      SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL synchronize_seqscans = off;""";

  /** Differs once the table, anything below it, its columns or their fields have been altered. */
  private static final String VERSION =
      """
      WITH RECURSIVE root AS (SELECT ?::text::regclass::oid AS oid),
      tree (oid, attached) AS (
        SELECT oid, '' FROM root
        UNION SELECT inhrelid, i.xmin::text FROM pg_inherits i JOIN tree ON inhparent = tree.oid),
      types (oid, version) AS (
        SELECT atttypid, attnum || ':' || xmin FROM pg_attribute WHERE attrelid = (TABLE root) AND attnum > 0
        UNION SELECT inside.* FROM types, LATERAL (
          SELECT greatest(typbasetype, typelem), '' FROM pg_type WHERE oid = types.oid
          UNION ALL SELECT atttypid, attnum || ':' || xmin FROM pg_attribute
          WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = types.oid) AND attnum > 0) inside)
      SELECT ARRAY(SELECT oid || ':' || version FROM types ORDER BY 1)
        || ARRAY(SELECT concat_ws(':', oid, attached, (SELECT concat_ws(':', c.xmin, relfilenode, n.xmin)
          FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = tree.oid)) FROM tree ORDER BY 1)""";

  private @Nullable PostgresTable known;
  private String knownVersion = "";

  /**
   * The lock comes before the snapshot, which would see a table that was rewritten since as empty.
   */
  PostgresTable lock(PostgresSession session, TableId table) {
    PostgresCatalog catalog = new PostgresCatalog(session);
    if (catalog.isUnspellable(table)) {
      throw SourceException.refused(
          "It cannot be read, because " + ReplicaIdentity.unspellable(table));
    }
    session.execute(beginAndLock(table));
    String version = session.text(VERSION, PostgresSql.name(table));
    if (known == null || !version.equals(knownVersion)) {
      known = catalog.read(table).orElseThrow(() -> PostgresReadSession.changed(table));
      knownVersion = version;
    }
    return known;
  }

  /**
   * Joins a transaction that has the lock. It does not wait: it would be behind a migration that in
   * turn waits for that transaction, which the server cannot see as a deadlock.
   */
  static void join(PostgresSession session, TableId table, String exportedSnapshot) {
    session.execute(
        "%s NOWAIT; SET TRANSACTION SNAPSHOT %s"
            .formatted(beginAndLock(table), PostgresSql.literal(exportedSnapshot)));
  }

  private static String beginAndLock(TableId table) {
    return BEGIN + "LOCK TABLE " + PostgresSql.name(table) + " IN ACCESS SHARE MODE";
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
