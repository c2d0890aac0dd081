package dev.firn.source.postgres.catalog;

import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A partition's place in its parent.
 *
 * @param attached the transaction that made it a partition, or that began to detach it
 * @param key the parent's partition key, by the attnums of the whole table. Empty for hash
 *     partitions, and where Snowflake would not compare the key's values as the server does
 * @param values the clause FOR VALUES or DEFAULT; empty without a key
 */
record PartitionBound(long parent, long attached, List<Integer> key, String values) {

  /**
   * With a partition that is being detached, since older transactions may still write to it. Given
   * a relation, pg_get_expr would wait for its lock.
   */
  private static final String BOUNDS =
      """
      WITH parent AS MATERIALIZED (
        SELECT root, partrelid, (
          SELECT CASE WHEN bool_and(partstrat <> 'h' AND top.attnum IS NOT NULL AND opcnamespace = 'pg_catalog'::regnamespace AND CASE
              WHEN opcname = 'text_ops' THEN getdatabaseencoding() = 'UTF8'
                AND (partstrat = 'l' AND collisdeterministic OR collname IN ('C', 'POSIX') AND collnamespace = opcnamespace)
              WHEN opcname = 'bool_ops' THEN partstrat = 'l'
              ELSE opcname ~ '^(int[248]|date|timestamp|timestamptz|uuid)_ops$' END)
            THEN array_agg(top.attnum::text ORDER BY place) END
          FROM unnest(partattrs::int2[], partclass::oid[], partcollation::oid[]) WITH ORDINALITY k (number, class, coll, place)
            JOIN pg_opclass o ON o.oid = class LEFT JOIN pg_collation l ON l.oid = coll
            LEFT JOIN pg_attribute own ON own.attrelid = partrelid AND own.attnum = number
            LEFT JOIN pg_attribute top ON top.attrelid = root AND top.attname = own.attname) AS key
        FROM unnest(?::oid[], ?::oid[]) p (root, oid) JOIN pg_partitioned_table ON partrelid = p.oid)
      SELECT root, inhrelid, inhparent, i.xmin::text::bigint AS attached, key,
        {CASE WHEN key IS NULL THEN '' ELSE (SELECT pg_get_expr(relpartbound, 0) FROM pg_class WHERE oid = inhrelid) END} AS bound
      FROM parent JOIN pg_inherits i ON inhparent = partrelid""";

  /** By the table's oid, and then by that of each partition at any depth. */
  static Map<Long, Map<Long, PartitionBound>> read(
      PostgresSession session, List<TableTreeMember> relations) {
    List<TableTreeMember> parents = relations.stream().filter(each -> !each.holdsRows()).toList();
    Map<Long, Map<Long, PartitionBound>> bounds = new HashMap<>();
    if (!parents.isEmpty()) {
      session.queryEncoded(
          BOUNDS,
          row ->
              bounds
                  .computeIfAbsent(row.getLong("root"), first -> new HashMap<>())
                  .put(
                      row.getLong("inhrelid"),
                      new PartitionBound(
                          row.getLong("inhparent"),
                          row.getLong("attached"),
                          PostgresSql.texts(row, "key").stream().map(Integer::valueOf).toList(),
                          session.encoding().text(row.getString("bound")))),
          PostgresSql.oids(parents.stream().map(TableTreeMember::root)),
          PostgresSql.oids(parents.stream().map(TableTreeMember::oid)));
    }
    return bounds;
  }

  boolean takesTheRest() {
    return values.equals("DEFAULT");
  }
}
