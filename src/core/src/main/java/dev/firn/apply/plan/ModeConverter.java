package dev.firn.apply.plan;

import dev.firn.apply.plan.TargetTableFinder.FoundTable;
import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.ApplyStateStore.TableRow;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TableShard;
import dev.firn.warehouse.merge.ModeConversion;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a table into the mode that its rule asks for, as it stands at its watermark.
 *
 * <p>The new mode is stored in the layout before the table is touched. That makes any transaction
 * of the old mode roll back, a task's too, and tells the other shards that this one has stopped.
 */
record ModeConverter(
    ApplySession session,
    ApplyStateStore store,
    TargetResolver resolver,
    AppliedStateCache appliedState) {

  private static final Logger LOG = LoggerFactory.getLogger(ModeConverter.class);

  /** Each of a shared table's statements can lose to another source's. */
  private static final int MOST_SHARED_FAILURES = 5;

  FoundTable convert(Round round, TableState table, FoundTable found, DescribeCache described)
      throws SQLException {
    TableId id = table.table();
    QualifiedName target = resolver.target(id);
    TableLayout known = found.start().layout();
    // The rule of a table that has gone may have been removed, or moved to its new name.
    boolean keepsMode = table.phase() == CapturePhase.GONE && !resolver.isShard(id);
    TableMode mode = keepsMode && known != null ? known.mode() : resolver.rule(id).mode();
    List<TableLayout> layouts = Stream.ofNullable(known).toList();
    ModeConversion conversion =
        new ModeConversion(target, TableColumn.names(found.columns()), mode, layouts);
    if (conversion.isDone() && (known == null || known.mode() == mode)) {
      return found;
    }
    // Otherwise a rule that is set back midway would look like one that never changed.
    appliedState.forgetSettings(List.of(id));
    if (resolver.isShard(id) && conversion.from() != mode) {
      layouts = agreeWithShards(round, table, found.columns(), conversion.from());
    }

    described.invalidate(target);
    for (int failures = 0; ; ) {
      conversion =
          new ModeConversion(target, TableColumn.names(target.describe(session)), mode, layouts);
      try {
        if (conversion.discards()) {
          requireConsent(round, table, conversion);
        }
        storeMode(known == null ? List.of() : List.of(id), mode);
        if (conversion.isDone()) {
          break;
        }
        run(conversion);
      } catch (SQLException e) {
        boolean mayHaveLostARace =
            resolver.isShard(id)
                && SnowflakeSession.isStatementError(e)
                && !(e instanceof ApplyStateStore.StateWriteException);
        if (!mayHaveLostARace || ++failures == MOST_SHARED_FAILURES) {
          throw e;
        }
      }
    }
    return new FoundTable(
        known == null ? found.start() : store.watermarkOf(id), described.columns(target));
  }

  private void run(ModeConversion conversion) throws SQLException {
    ModeConversion.Step step = conversion.next();
    session.execute(step.prepare());
    if (!step.dml().isEmpty()) {
      session.executeGuarded(conversion.target(), 0, step.dml());
    }
    session.execute(step.finish());
    if (conversion.from() != conversion.to()) {
      LOG.info(
          "Converted {} from {} to {}",
          conversion.target(),
          conversion.from().setting(),
          conversion.to().setting());
    }
  }

  private void storeMode(List<TableId> tables, TableMode mode) throws SQLException {
    Map<TableId, TableWatermark> changed = new HashMap<>();
    for (TableId id : tables) {
      TableWatermark stored = store.watermarkOf(id);
      TableLayout layout = stored.layout();
      if (layout != null && layout.mode() != mode) {
        changed.put(id, stored.with(layout.in(mode), stored.renames()));
      }
    }
    store.save(changed);
  }

  /** The end of another hold is no consent, since that one did not tell of the loss. */
  private void requireConsent(Round round, TableState table, ModeConversion conversion)
      throws SQLException {
    TableId id = table.table();
    List<String> modes = List.of(conversion.from().setting(), conversion.to().setting());
    TableHold hold = TableHold.forConsent(TableHold.Kind.MODE_CONSENT, table, modes, "");
    if (round.isResumed(id) && hold.cause().equals(appliedState.shownCause(id))) {
      return;
    }
    // A policy could hide the rows from the count.
    Optional<String> obstacle = PolicyProbe.obstacle(conversion.target(), 0, session);
    if (obstacle.isPresent()) {
      throw new TableHeldException(TableHold.retried(table, obstacle.get(), round.earlierHold(id)));
    }
    long lost = session.queryOne(conversion.countDiscarded(), row -> row.getLong(1));
    if (lost == 0) {
      return;
    }
    String reason =
        "%s (%s). To keep them, give this table %s mode again and restart. To discard them, run `firn resume %s`%s."
            .formatted(
                conversion.describeLoss(resolver.rule(id).settingName("mode")),
                String.format(Locale.ROOT, "%,d", lost),
                modes.get(0),
                ShellQuoting.quote(id),
                resolver.isShard(id) ? ", and the same for its other shards" : "");
    throw new TableHeldException(TableHold.forConsent(hold.kind(), table, modes, reason));
  }

  /** Returns the shards' layouts, once none of them can still write in the old mode. */
  private List<TableLayout> agreeWithShards(
      Round round, TableState table, List<TableColumn> columns, TableMode from)
      throws SQLException {
    TableId id = table.table();
    QualifiedName target = resolver.target(id);
    TableMode mode = resolver.rule(id).mode();
    List<TableRow> shards =
        store.readAllShards().stream().filter(row -> isPartOf(row, columns)).toList();

    Optional<TableId> dissenter =
        Stream.concat(
                shards.stream().map(TableRow::table), round.checkpoint().tables().keySet().stream())
            .filter(other -> resolver.isShard(other) && resolver.rule(other).mode() != mode)
            .filter(other -> resolver.target(other).equals(target))
            .findFirst();
    // With no layout stored, the shard that has just made the table is unknown.
    if (dissenter.isPresent() || shards.isEmpty()) {
      throw new TargetMismatchException(
          "%s is in %s mode, and %s asks for %s. All of its shards must have one mode%s. Give them the same, and restart."
              .formatted(
                  target,
                  from.setting(),
                  resolver.rule(id).settingName("mode"),
                  mode.setting(),
                  dissenter.map(other -> ", and " + other + " has another").orElse("")));
    }

    List<TableId> own =
        shards.stream().map(TableRow::table).filter(store.tables()::contains).toList();
    appliedState.forgetSettings(own);
    storeMode(own, mode);
    // Read again, so that of two sources that get here together, one sees the other.
    for (TableRow row : store.readAllShards()) {
      if (isPartOf(row, columns) && layoutOf(row).mode() != mode && !row.freshness().hasGone()) {
        String cause =
            "%s becomes %s once all of its shards ask for that, and %s has yet to. Restart its source's apply with that mode. If that source no longer runs, delete its rows from APPLY_STATE."
                .formatted(target, mode.setting(), row.table());
        throw new TableHeldException(TableHold.retried(table, cause, round.earlierHold(id)));
      }
    }
    return shards.stream().map(ModeConverter::layoutOf).toList();
  }

  private static boolean isPartOf(TableRow row, List<TableColumn> columns) {
    TableLayout layout = row.standing().layout();
    return layout != null && TableShard.of(row.table(), columns).equals(layout.shard());
  }

  private static TableLayout layoutOf(TableRow row) {
    return Objects.requireNonNull(row.standing().layout());
  }
}
