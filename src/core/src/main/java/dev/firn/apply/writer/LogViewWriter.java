package dev.firn.apply.writer;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.progress.NewEpochWarning;
import dev.firn.apply.progress.VersionLosses;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.TargetNameCheck;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.ChangeLogView;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.util.List;

/** Keeps the views of the tables in log mode. Only replacing one needs a warehouse. */
public final class LogViewWriter extends DerivedTargetWriter {
  private final NewEpochWarning epochWarning;

  public LogViewWriter(
      CaptureState capture,
      ApplySessionPool sessions,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      NewEpochWarning epochWarning) {
    super(TargetKind.LOG_VIEW, capture, sessions, resolver, appliedState);
    this.epochWarning = epochWarning;
  }

  @Override
  AppliedTable update(ApplySession session, Round round, TableState table) throws SQLException {
    TableId id = table.table();

    QualifiedName target = resolver.target(id);
    Checkpoint checkpoint = round.checkpoint();
    TableLayout layout = ChangeLogView.layoutOf(target, lineage(session, table), resolver.rule(id));
    ChangeLogView view = new ChangeLogView(id, layout, resolver.logTable(id), checkpoint.epoch());
    if (appliedState.applied(id).watermark() < table.schemaVersion()
        || appliedState.needsInspection(round, id)) {
      String comment =
          new TargetNameCheck(session, resolver).requireFreeForView(id, view::mayReplace);
      ChangeLog log = resolver.log(id);
      session.execute(List.of(log.createSchema(), log.createTable()));
      if (!view.comment().equals(comment)) {
        if (comment != null) {
          requireConsentToDrop(TablePolicies.onView(target, session), session, round, table);
        }
        if (comment != null && view.epochOf(comment) != checkpoint.epoch()) {
          // First, since only the old view's comment shows the loss.
          appliedState.postLoss(
              id, VersionLosses.ofRestartedView(view.epochOf(comment), checkpoint, table));
          epochWarning.warnOnce(round, true);
        }
        session.ensureSchemaOf(target, resolver.database());
        session.execute(view.create(comment != null));
      }
    }
    return reached(checkpoint, table, layout);
  }
}
