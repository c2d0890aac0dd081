package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.DynamicTable;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the dynamic tables' queries in step with the source's schemas and snapshots, and finds out
 * how far Snowflake has refreshed them. A warehouse is needed to make one, to refresh one that
 * someone is waiting for, and to look for policies on a log that has news.
 */
final class DynamicTables {

  /** How a table will stand after the first refresh that reads the log as of {@code landed}. */
  private record Awaited(Instant landed, AppliedTable applied) {}

  private final Parts stage;
  private final Mirror mirror;
  private final Map<TableId, Awaited> awaited = new ConcurrentHashMap<>();

  DynamicTables(Parts stage, Mirror mirror) {
    this.stage = stage;
    this.mirror = mirror;
  }

  void update(Round round) throws SQLException {
    round.attemptAll(
        stage,
        round.members().stream()
            .filter(table -> stage.destinations().isDynamic(table.table()))
            .toList(),
        stage.destinations()::target,
        (parts, table) -> update(parts, round, table));
  }

  private void update(Parts parts, Round round, TableState table) throws SQLException {
    TableId id = table.table();
    Checkpoint checkpoint = round.checkpoint;
    Destinations destinations = parts.destinations();
    Target target = destinations.target(id);
    DynamicTable wanted =
        DynamicTable.of(
            target,
            ViewLineage.of(parts, table),
            destinations.rule(id),
            checkpoint.epoch(),
            table.baseline());
    AppliedTable reached = round.reached(table, target, wanted.layout());
    Catalog.Dynamic found = parts.catalog().dynamicTable(target).orElse(null);
    Awaited earlier = awaited.get(id);
    boolean hasNews = earlier == null || earlier.applied.records() != table.records();
    // Snowflake refreshes it with Firn's role, so a policy on the log would be in its rows.
    if ((hasNews || round.urgent) && PolicyGuards.holdIfLogIsHidden(parts, round, table)) {
      awaited.remove(id);
      return;
    }
    if (found == null
        || !found.comment().equals(wanted.comment(destinations.database(), destinations.log(id)))
        || !found.refreshMode().equals(DynamicTable.REFRESH_MODE)) {
      replace(parts, round, table, wanted, found);
    } else if (found.suspended() && !mirror.isHeld(id)) {
      throw new UnfitException(
          "The dynamic table %s is suspended, by a person or after refreshes that failed; DYNAMIC_TABLE_REFRESH_HISTORY tells. Run `firn resume %s`."
              .formatted(target, id));
    } else if (round.urgent || mirror.isHeld(id) || mirror.hasNewSettings(id)) {
      if (mirror.hasNewSettings(id)) {
        parts
            .session()
            .execute(
                wanted.setPace(destinations.group(id).interval(), parts.catalog().warehouse()));
      }
      if (found.suspended()) {
        parts.session().execute(wanted.resume());
      }
      parts.session().execute(wanted.refresh());
    } else {
      follow(parts, round, reached, found.refreshed());
      return;
    }
    awaited.remove(id);
    round.views.put(id, reached);
  }

  /** The watermark that {@code status} and {@code verify} see is one that a refresh has passed. */
  private void follow(Parts parts, Round round, AppliedTable reached, @Nullable Instant refreshed)
      throws SQLException {
    TableId id = reached.table();
    Awaited earlier = awaited.get(id);
    if (earlier != null && refreshed != null && !refreshed.isBefore(earlier.landed)) {
      round.views.put(id, earlier.applied);
      awaited.remove(id);
      if (earlier.applied.records() == reached.records()) {
        return;
      }
    }
    awaited.putIfAbsent(id, new Awaited(parts.catalog().now(), reached));
  }

  private static void replace(
      Parts parts,
      Round round,
      TableState table,
      DynamicTable wanted,
      Catalog.@Nullable Dynamic found)
      throws SQLException {
    TableId id = table.table();
    Destinations destinations = parts.destinations();
    Target target = destinations.target(id);
    if (found != null && !wanted.mayReplace(found.comment())) {
      throw destinations.taken(id, "another dynamic table");
    }
    if (found == null && !parts.catalog().columns(target).isEmpty()) {
      throw destinations.taken(id, "a table or view, and apply.with is dynamic-table");
    }
    if (found != null && table.baseline() == null && !wanted.isOfItsEpoch(found.comment())) {
      throw new GapException(Epochs.UNREAD);
    }
    if (found != null) {
      PolicyGuards.requireLeaveToDrop(Policies.onTable(target, parts.session()), parts, round, id);
    }
    ChangeLog log = destinations.log(id);

    new Reshaping(parts).ensureSchema(target);
    parts
        .session()
        .execute(
            wanted.create(
                destinations.database(),
                log,
                destinations.group(id).interval(),
                parts.catalog().warehouse(),
                found != null));
    String mode = parts.catalog().dynamicTable(target).map(Catalog.Dynamic::refreshMode).orElse("");
    if (!mode.equals(DynamicTable.REFRESH_MODE)) {
      throw new UnfitException(
          "Snowflake has given the dynamic table %s the refresh mode %s, where Firn asked for %s. SHOW DYNAMIC TABLES has its reason. Use apply.with = merge."
              .formatted(target, mode, DynamicTable.REFRESH_MODE));
    }
  }
}
