package dev.firn.source.postgres.catalog;

import dev.firn.change.TableId;
import dev.firn.source.postgres.connection.ServerEncoding;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table, or one of its partitions or inheritance children at any depth.
 *
 * @param parent 0 for the table itself
 * @param name as SQL spells it
 * @param spellable false if its name has bytes that are no characters
 * @param inherits whether it is a child, and no partition
 * @param logged false for an unlogged or a foreign table
 * @param identity the columns of its replica identity, unless that is the whole row
 * @param childColumns all the columns of a child
 * @param filled columns that were added with a default
 * @param writes how many rows the server has counted as written
 * @param changes how many of those were updated or deleted
 */
record TableTreeMember(
    long root,
    long parent,
    long oid,
    TableId id,
    String name,
    boolean spellable,
    boolean inherits,
    boolean holdsRows,
    boolean foreign,
    boolean logged,
    boolean owned,
    boolean logsWholeRows,
    List<String> identity,
    List<String> primaryKey,
    boolean keyIsDeferrable,
    List<String> childColumns,
    List<String> generated,
    List<String> filled,
    PostgresTable.Leaf leaf,
    @Nullable IdentityIndex identityIndex,
    long changes,
    @Nullable String writes) {

  static TableTreeMember of(ResultSet row, String source, ServerEncoding encoding)
      throws SQLException {
    String kind = row.getString("relkind");
    List<String> primaryKey = encoding.names(row, "primary_key");
    return new TableTreeMember(
        row.getLong("root"),
        row.getLong("parent"),
        row.getLong("oid"),
        encoding.tableId(source, row),
        encoding.name(row, "name"),
        encoding.isSpellable(row.getString("name")),
        row.getBoolean("inherits"),
        !kind.equals("p"),
        kind.equals("f"),
        !kind.equals("f") && row.getString("relpersistence").equals("p"),
        row.getBoolean("owned"),
        row.getString("relreplident").equals("f"),
        encoding.names(row, "identity"),
        primaryKey,
        !primaryKey.isEmpty() && !row.getBoolean("usable"),
        encoding.names(row, "child_columns"),
        encoding.names(row, "generated"),
        encoding.names(row, "filled"),
        new PostgresTable.Leaf(
            row.getLong("relfilenode"), row.getLong("attached"), row.getBoolean("came_empty")),
        row.getString("index_name") == null
            ? null
            : new IdentityIndex(
                encoding.name(row, "index_name"), encoding.names(row, "index_columns")),
        row.getLong("changes"),
        row.getString("writes"));
  }

  /** The columns that are unique in it. A deferrable key can have duplicates for a moment. */
  List<String> key() {
    if (!identity.isEmpty()) {
      return identity;
    }
    return keyIsDeferrable ? List.of() : primaryKey;
  }
}
