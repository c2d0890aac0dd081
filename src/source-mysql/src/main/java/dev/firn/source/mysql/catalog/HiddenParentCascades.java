package dev.firn.source.mysql.catalog;

import dev.firn.change.Op;
import dev.firn.source.CascadeStep;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tables that a cascade may reach through a parent whose own foreign keys are not known, since
 * Firn's user may not see it or its definition is in doubt. Such a cascade can start anywhere on
 * the server, and the binlog has only its start.
 */
public final class HiddenParentCascades {

  private static final int NO_SUCH_TABLE = 1146;

  private final MySqlSession session;
  private final MySqlCatalog catalog;
  private final ForeignKeyCascades cascades;
  private final Map<MySqlTableName, String> reachedByDelete = new HashMap<>();
  private final Map<MySqlTableName, String> reachedByUpdate = new HashMap<>();
  private long catalogVersion = -1;

  public HiddenParentCascades(MySqlSession session, MySqlCatalog catalog) {
    this.session = session;
    this.catalog = catalog;
    this.cascades = new ForeignKeyCascades(catalog);
  }

  /** Whether a foreign key names a table that is missing, as opposed to hidden from this user. */
  public static boolean isDropped(MySqlSession session, MySqlTableName parent) {
    return MySqlSession.errorCodeOf(() -> session.execute("SHOW CREATE TABLE " + parent.sql()))
        == NO_SUCH_TABLE;
  }

  /** REFERENCES shows a table's definition and none of its rows. */
  public static String grant(MySqlSession session, MySqlTableName parent) {
    return MySqlGrants.grant(
        List.of("REFERENCES"), parent.database(), MySqlGrants.account(session));
  }

  /** What an update or a delete in any table may reach, each with the reason. */
  public Map<MySqlTableName, String> reachedBy(Op op) {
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
    return op == Op.DELETE || session.dialect().rows().hasSystemVersioning()
        ? reachedByDelete
        : reachedByUpdate;
  }

  private void consider(MySqlTableName parent) {
    MySqlTable known = catalog.find(parent);
    if (known != null && known.doubtful()) {
      add(parent, CascadeStep.REASON);
    } else if (known == null
        && !(catalog.tracksDatabase(parent.database()) && isDropped(session, parent))) {
      add(
          parent,
          "a foreign key cascades into it from %s, which Firn may not see, so a change to any table may have changed its rows. To end that, run: %s"
              .formatted(parent, grant(session, parent)));
    }
  }

  private void add(MySqlTableName parent, String reason) {
    // A delete can set a key to NULL and so be passed on as an update, but not the other way round.
    cascades.ofAnything(parent).forEach(table -> reachedByDelete.putIfAbsent(table, reason));
    cascades.ofAnyUpdate(parent).forEach(table -> reachedByUpdate.putIfAbsent(table, reason));
  }
}
