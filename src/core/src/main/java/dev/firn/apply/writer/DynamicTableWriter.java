package dev.firn.apply.writer;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.SnowflakeCatalog.DynamicTableStatus;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.kind.DynamicTable;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.policy.PolicyProbe;
import dev.firn.warehouse.policy.TablePolicies;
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
public final class DynamicTableWriter extends DerivedTargetWriter {

  /** How a table will stand after the first refresh that reads the log as of {@code landed}. */
  private record AwaitedRefresh(Instant landed, AppliedTable applied) {}

  private final Map<TableId, AwaitedRefresh> awaited = new ConcurrentHashMap<>();

  public DynamicTableWriter(
      CaptureState capture,
      ApplySessionPool sessions,
      TargetResolver resolver,
      AppliedStateCache appliedState) {
    super(TargetKind.DYNAMIC_TABLE, capture, sessions, resolver, appliedState);
  }

  @Override
  @Nullable AppliedTable update(ApplySession session, Round round, TableState table)
      throws SQLException {
    TableId id = table.table();
    Checkpoint checkpoint = round.checkpoint();

    QualifiedName target = resolver.target(id);
    TableLayout layout = DynamicTable.layoutOf(target, lineage(session, table), resolver.rule(id));
    DynamicTable wanted =
        new DynamicTable(id, layout, resolver.logTable(id), checkpoint.epoch(), table.baseline());
    AppliedTable reached = reached(checkpoint, table, layout);
    DynamicTableStatus found = session.catalog().dynamicTable(target).orElse(null);
    AwaitedRefresh earlier = awaited.get(id);
    boolean hasNews = earlier == null || earlier.applied.records() != table.records();
    // Snowflake refreshes it with Firn's role, so a policy on the log would be in its rows.
    Optional<String> hidden =
        hasNews || round.schedule().urgent()
            ? PolicyProbe.obstacle(resolver.logTable(id), table.lastColumnId(), session)
            : Optional.empty();
    if (hidden.isPresent()) {
      awaited.remove(id);
      throw new TableHeldException(TableHold.retried(table, hidden.get(), round.earlierHold(id)));
    }
    if (found == null
        || !found.comment().equals(wanted.comment())
        || !found.refreshMode().equals(DynamicTable.REFRESH_MODE)) {
      replace(session, round, table, wanted, found);
    } else if (found.suspended() && !appliedState.isHeld(id)) {
      throw new TargetMismatchException(
          "The dynamic table %s is suspended, by a person or after refreshes that failed; DYNAMIC_TABLE_REFRESH_HISTORY tells. Run `firn resume %s`."
              .formatted(target, ShellQuoting.quote(id)));
    } else if (round.schedule().urgent()
        || appliedState.isHeld(id)
        || appliedState.hasNewSettings(id)) {
      if (appliedState.hasNewSettings(id)) {
        session.execute(
            wanted.setLag(resolver.group(id).interval(), session.catalog().warehouse()));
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
      ApplySession session, AppliedTable reached, @Nullable Instant refreshed) throws SQLException {
    TableId id = reached.table();
    AwaitedRefresh earlier = awaited.get(id);
    AppliedTable passed = null;
    if (earlier != null && refreshed != null && !refreshed.isBefore(earlier.landed)) {
      passed = earlier.applied;
      awaited.remove(id);
    }
    if (passed == null || passed.records() != reached.records()) {
      awaited.putIfAbsent(id, new AwaitedRefresh(session.catalog().now(), reached));
    }
    return passed;
  }

  private void replace(
      ApplySession session,
      Round round,
      TableState table,
      DynamicTable wanted,
      @Nullable DynamicTableStatus found)
      throws SQLException {
    TableId id = table.table();

    QualifiedName target = resolver.target(id);
    if (found != null && !wanted.mayReplace(found.comment())) {
      throw resolver.nameTaken(id, "another dynamic table");
    }
    if (found == null && !target.describe(session).isEmpty()) {
      throw resolver.nameTaken(id, "a table or view, and apply.with is dynamic-table");
    }
    if (found != null
        && table.baseline() == null
        && wanted.epochOf(found.comment()) != wanted.epoch()) {
      throw new TableHeldException(TableHold.epochGap(table));
    }
    if (found != null) {
      requireConsentToDrop(TablePolicies.onTable(target, session), session, round, table);
    }

    session.ensureSchemaOf(target, resolver.database());
    session.execute(
        wanted.create(resolver.group(id).interval(), session.catalog().warehouse(), found != null));
    String mode =
        session.catalog().dynamicTable(target).map(DynamicTableStatus::refreshMode).orElse("");
    if (!mode.equals(DynamicTable.REFRESH_MODE)) {
      throw new TargetMismatchException(
          "Snowflake has given the dynamic table %s the refresh mode %s, where Firn asked for %s. SHOW DYNAMIC TABLES has its reason. Use apply.with = merge."
              .formatted(target, mode, DynamicTable.REFRESH_MODE));
    }
  }
}
