package dev.firn.source.mysql.ddl;

import dev.firn.source.SourceException;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Asks the server what a statement that could not be followed has made of its tables. The server
 * knows only the present, which holds at the statement if the binlog has no later DDL for the
 * table, or only DDL that can be undone.
 */
public final class UnparsedDdlResolver {

  private final MySqlCatalog catalog;
  private final InformationSchemaReader live;
  private final DdlLookahead lookahead;

  public UnparsedDdlResolver(MySqlSession session, MySqlCatalog catalog) {
    this.catalog = catalog;
    this.live = new InformationSchemaReader(session);
    this.lookahead = new DdlLookahead(session);
  }

  /**
   * Ends the doubts that it can. The others stay until {@code CatalogReconciler} has caught up.
   *
   * @param position where the statement ends
   */
  public void resolve(MySqlCatalogEdit edit, BinlogPosition position) {
    for (MySqlTableName name : edit.doubted()) {
      if (catalog.tracksDatabase(name.database())) {
        MySqlSession.errorCodeOf(() -> resolve(name, edit, position));
      }
    }
  }

  private void resolve(MySqlTableName name, MySqlCatalogEdit edit, BinlogPosition position) {
    if (!live.awaitDdl(name)) {
      throw SourceException.outage(
          "Firn needs the definition of %s, which another session keeps locked.".formatted(name));
    }
    // In this order, since DDL is in the binlog before it is in the catalog.
    MySqlTable present =
        live.tables(name.database()).stream()
            .filter(table -> catalog.fold(table.name()).equals(name))
            .findFirst()
            .orElse(null);
    if (present == null && catalog.find(name) == null) {
      return;
    }
    Set<String> addedSince = columnsAddedAfter(position, name);
    if (addedSince != null && present == null) {
      edit.remove(name);
    } else if (addedSince != null && present != null) {
      edit.replace(
          present.withColumns(
              present.columns().stream()
                  .filter(column -> !addedSince.contains(column.name()))
                  .toList()));
    } else if (present != null && catalog.find(name) == null) {
      edit.replace(present.inDoubt());
    }
  }

  /** Whether what the server has just shown of the table's columns held at the position too. */
  public boolean keepsItsColumnsAfter(BinlogPosition position, MySqlTableName name) {
    return columnsAddedAfter(position, name) != null;
  }

  /** Null if later DDL has done more to the table than that. */
  private @Nullable Set<String> columnsAddedAfter(BinlogPosition position, MySqlTableName name) {
    List<QueryEventStatement> statements = ddlAfter(position, name);
    if (statements == null) {
      return null;
    }
    Set<String> added = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (QueryEventStatement later : statements) {
      Optional<List<String>> columns = DdlReader.onlyAddedColumns(later.sql());
      if (columns.isEmpty()) {
        return null;
      }
      added.addAll(columns.get());
    }
    return added;
  }

  /** The DDL on a table that the stream has yet to reach; null if that cannot be told. */
  @Nullable List<QueryEventStatement> ddlAfter(BinlogPosition position, MySqlTableName name) {
    List<QueryEventStatement> all = lookahead.ddlAfter(position);
    // The server shows a statement in its session's character set, without naming that.
    if (name.toString().chars().anyMatch(letter -> letter >= 0x80)
        && all.stream().anyMatch(later -> later.sql().contains("\uFFFD"))) {
      return null;
    }
    return all.stream().filter(later -> DdlTargets.of(later, catalog).includes(name)).toList();
  }
}
