package dev.firn.source.mysql;

import dev.firn.change.Op;
import dev.firn.source.mysql.TableDefinition.Cascade;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tables that a cascade may reach through a parent whose own foreign keys are not known, since
 * Firn's user may not see it or its definition is in doubt. Such a cascade can start anywhere on
 * the server, and the binlog has only its start.
 */
final class UnseenCascades {

  private static final int NO_SUCH_TABLE = 1146;

  private final Server server;
  private final Catalog catalog;
  private final Cascades cascades;
  private final Map<TableName, String> reachedByDelete = new HashMap<>();
  private final Map<TableName, String> reachedByUpdate = new HashMap<>();
  private long catalogVersion = -1;

  UnseenCascades(Server server, Catalog catalog) {
    this.server = server;
    this.catalog = catalog;
    this.cascades = new Cascades(catalog);
  }

  /** Whether a foreign key names a table that is missing, as opposed to hidden from this user. */
  static boolean isDropped(Server server, TableName parent) {
    return Server.errorCodeOf(() -> server.execute("SHOW CREATE TABLE " + parent.sql()))
        == NO_SUCH_TABLE;
  }

  /** REFERENCES shows a table's definition and none of its rows. */
  static String grant(Server server, TableName parent) {
    return MySqlGrants.grant(List.of("REFERENCES"), parent.database(), MySqlGrants.account(server));
  }

  /** What an update or a delete in any table may reach, each with the reason. */
  Map<TableName, String> reachedBy(Op op) {
    if (catalogVersion != catalog.version()) {
      reachedByDelete.clear();
      reachedByUpdate.clear();
      catalog.tables().stream()
          .flatMap(table -> table.cascades().stream())
          .map(Cascade::parent)
          .distinct()
          .forEach(this::consider);
      catalogVersion = catalog.version();
    }
    return op == Op.DELETE ? reachedByDelete : reachedByUpdate;
  }

  private void consider(TableName parent) {
    TableDefinition known = catalog.find(parent);
    if (known != null && known.doubtful()) {
      add(parent, Cascades.REASON);
    } else if (known == null
        && !(catalog.follows(parent.database()) && isDropped(server, parent))) {
      add(
          parent,
          "a foreign key cascades into it from %s, which Firn may not see, so a change to any table may have changed its rows. To end that, run: %s"
              .formatted(parent, grant(server, parent)));
    }
  }

  private void add(TableName parent, String reason) {
    // A delete can set a key to NULL and so be passed on as an update, but not the other way round.
    cascades.ofAnything(parent).forEach(table -> reachedByDelete.putIfAbsent(table, reason));
    cascades.ofAnyUpdate(parent).forEach(table -> reachedByUpdate.putIfAbsent(table, reason));
  }
}
