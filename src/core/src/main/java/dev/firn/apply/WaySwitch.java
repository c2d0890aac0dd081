package dev.firn.apply;

import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SettingsException;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Refuses a change of {@code apply.with} that needs other kinds of tables than Firn has made. */
final class WaySwitch {

  private static final int MOST_NAMED = 10;

  private WaySwitch() {}

  /** Asks Snowflake only about tables that the board says were kept the other way. */
  static void check(Parts parts, Mirror mirror) throws SQLException {
    Destinations destinations = parts.destinations();
    List<Target> inTheWay = new ArrayList<>();
    boolean toDynamic = false;
    for (TableState table :
        parts.capture().checkpoint().map(Checkpoint::tables).orElse(Map.of()).values()) {
      TableId id = table.table();
      List<String> kept = mirror.applied(id).target();
      boolean dynamic = destinations.isDynamic(id);
      if (!kept.isEmpty()
          && table.phase() != Phase.GONE
          && mirror.wasDynamic(id) != dynamic
          && !destinations.isLog(id)) {
        Target target = destinations.target(id);
        if (!parts.catalog().columns(target).isEmpty()
            && parts.catalog().dynamicTable(target).isPresent() != dynamic) {
          inTheWay.add(target);
          toDynamic = dynamic;
        }
      }
    }
    if (!inTheWay.isEmpty()) {
      throw new SettingsException(
          "apply.with is %s tables, and neither kind can become the other: %s%s. Set it back; or drop or rename them, start Firn, and run `firn snapshot` for those that `firn status` then shows as held."
              .formatted(
                  toDynamic
                      ? "dynamic-table, but these are ordinary"
                      : "no longer dynamic-table, but these are dynamic",
                  Sql.list(inTheWay.stream().limit(MOST_NAMED).toList(), Target::toString),
                  inTheWay.size() > MOST_NAMED
                      ? " and " + (inTheWay.size() - MOST_NAMED) + " more"
                      : ""));
    }
  }
}
