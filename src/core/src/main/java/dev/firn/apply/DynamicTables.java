package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.DynamicTable;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetKind;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the dynamic tables' queries in step with the source's schemas and snapshots, and finds out
 * how far Snowflake has refreshed them. A warehouse is needed to make one, to refresh one that
 * someone is waiting for, and to look for policies on a log that has news.
 */
final class DynamicTables extends DerivedTargetWriter {

  /** How a table will stand after the first refresh that reads the log as of {@code landed}. */
  private record Awaited(Instant landed, AppliedTable applied) {}

  private final Map<TableId, Awaited> awaited = new ConcurrentHashMap<>();

  DynamicTables(CaptureState capture, Lanes lanes, Destinations destinations, Mirror mirror) {
    super(TargetKind.DYNAMIC_TABLE, capture, lanes, destinations, mirror);
  }

  @Override
  @Nullable AppliedTable update(Session session, Round round, TableState table)
      throws SQLException {
    TableId id = table.table();
    Checkpoint checkpoint = round.checkpoint();

    Target target = destinations.target(id);
    Layout layout = DynamicTable.layoutOf(target, lineage(session, table), destinations.rule(id));
    DynamicTable wanted =
        new DynamicTable(
            id, layout, destinations.logTable(id), checkpoint.epoch(), table.baseline());
    AppliedTable reached = reached(checkpoint, table, layout);
    Catalog.Dynamic found = session.catalog().dynamicTable(target).orElse(null);
    Awaited earlier = awaited.get(id);
    boolean hasNews = earlier == null || earlier.applied.records() != table.records();
    // Snowflake refreshes it with Firn's role, so a policy on the log would be in its rows.
    Optional<String> hidden =
        hasNews || round.schedule().urgent()
            ? PolicyProbe.obstacle(destinations.logTable(id), table.lastColumnId(), session)
            : Optional.empty();
    if (hidden.isPresent()) {
      awaited.remove(id);
      throw new TableHeldException(Hold.retried(table, hidden.get(), round.earlierHold(id)));
    }
    if (found == null
        || !found.comment().equals(wanted.comment())
        || !found.refreshMode().equals(DynamicTable.REFRESH_MODE)) {
      replace(session, round, table, wanted, found);
    } else if (found.suspended() && !mirror.isHeld(id)) {
      throw new UnfitException(
          "The dynamic table %s is suspended, by a person or after refreshes that failed; DYNAMIC_TABLE_REFRESH_HISTORY tells. Run `firn resume %s`."
              .formatted(target, id));
    } else if (round.schedule().urgent() || mirror.isHeld(id) || mirror.hasNewSettings(id)) {
      if (mirror.hasNewSettings(id)) {
        session.execute(
            wanted.setPace(destinations.group(id).interval(), session.catalog().warehouse()));
      }
      if (found.suspended()) {
        session.execute(wanted.resume());
      }
      session.execute(wanted.refresh());
    } else {
      return follow(session, reached, found.refreshed());
    }
    awaited.remove(id);
    return reached;
  }

  /** The watermark that {@code status} and {@code verify} see is one that a refresh has passed. */
  private @Nullable AppliedTable follow(
      Session session, AppliedTable reached, @Nullable Instant refreshed) throws SQLException {
    TableId id = reached.table();
    Awaited earlier = awaited.get(id);
    AppliedTable passed = null;
    if (earlier != null && refreshed != null && !refreshed.isBefore(earlier.landed)) {
      passed = earlier.applied;
      awaited.remove(id);
    }
    if (passed == null || passed.records() != reached.records()) {
      awaited.putIfAbsent(id, new Awaited(session.catalog().now(), reached));
    }
    return passed;
  }

  private void replace(
      Session session,
      Round round,
      TableState table,
      DynamicTable wanted,
      Catalog.@Nullable Dynamic found)
      throws SQLException {
    TableId id = table.table();

    Target target = destinations.target(id);
    if (found != null && !wanted.mayReplace(found.comment())) {
      throw destinations.taken(id, "another dynamic table");
    }
    if (found == null && !target.describe(session).isEmpty()) {
      throw destinations.taken(id, "a table or view, and apply.with is dynamic-table");
    }
    if (found != null
        && table.baseline() == null
        && wanted.epochOf(found.comment()) != wanted.epoch()) {
      throw new TableHeldException(Hold.epochGap(table));
    }
    if (found != null) {
      requireConsentToDrop(Policies.onTable(target, session), session, round, table);
    }

    session.ensureSchemaOf(target, destinations.database());
    session.execute(
        wanted.create(
            destinations.group(id).interval(), session.catalog().warehouse(), found != null));
    String mode =
        session.catalog().dynamicTable(target).map(Catalog.Dynamic::refreshMode).orElse("");
    if (!mode.equals(DynamicTable.REFRESH_MODE)) {
      throw new UnfitException(
          "Snowflake has given the dynamic table %s the refresh mode %s, where Firn asked for %s. SHOW DYNAMIC TABLES has its reason. Use apply.with = merge."
              .formatted(target, mode, DynamicTable.REFRESH_MODE));
    }
  }
}
