package dev.firn.source.postgres.catalog;

import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PostgresValues;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Looks up the value that rows have in a column which is newer than they are. The server keeps it
 * for each partition and child, whatever becomes of the default, until a rewrite puts it in the
 * rows. It is not stored with the catalog, since the column may be one to keep out of Kafka.
 */
public record MissingValues(PostgresSession session) {
  /** A leaf numbers its columns by itself, so they are found by the name that they have now. */
  private static final String QUERY =
      """
      SELECT DISTINCT {array_to_string(leaf.attmissingval, '')}
      FROM pg_attribute root JOIN pg_attribute leaf USING (attname, atttypid, atttypmod)
      WHERE root.attrelid = ?::oid AND root.attnum = ? AND atttypid = ?::oid AND atttypmod = ?
        AND leaf.attrelid IN (SELECT unnest(?::oid[]))""";

  /** Empty unless all of the leaves that are still there have one, and the same. */
  public Optional<Object> find(long table, PostgresTable.Column column, Set<Long> leaves) {
    List<Optional<String>> values =
        session.queryEncoded(
            QUERY,
            row -> Optional.ofNullable(row.getString(1)),
            table,
            column.number(),
            column.typeOid(),
            column.modifier(),
            PostgresSql.oids(leaves.stream()));
    return values.size() == 1 ? values.get(0).map(text -> parse(column, text)) : Optional.empty();
  }

  private Object parse(PostgresTable.Column column, String selected) {
    ServerEncoding encoding = session.encoding();
    return encoding.isUtf8()
        ? PostgresValues.parse(column.type(), selected)
        : PostgresValues.parse(column.type(), HexFormat.of().parseHex(selected), encoding);
  }
}
