package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.LogView;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetKind;
import java.sql.SQLException;
import java.util.List;

/** Keeps the views of the tables in log mode. Only replacing one needs a warehouse. */
final class LogViews extends DerivedTargetWriter {
  private final Epochs epochs;

  LogViews(
      CaptureState capture, Lanes lanes, Destinations destinations, Mirror mirror, Epochs epochs) {
    super(TargetKind.LOG_VIEW, capture, lanes, destinations, mirror);
    this.epochs = epochs;
  }

  @Override
  AppliedTable update(Session session, Round round, TableState table) throws SQLException {
    TableId id = table.table();

    Target target = destinations.target(id);
    Checkpoint checkpoint = round.checkpoint();
    Layout layout = LogView.layoutOf(target, lineage(session, table), destinations.rule(id));
    LogView view = new LogView(id, layout, destinations.logTable(id), checkpoint.epoch());
    if (mirror.applied(id).watermark() < table.schemaVersion()
        || mirror.hasNewSettings(id)
        || mirror.isHeld(id)
        || round.isAbsent(id)) {
      String comment = session.catalog().viewComment(target).orElse(null);
      if (comment == null ? !target.describe(session).isEmpty() : !view.mayReplace(comment)) {
        throw destinations.taken(
            id, comment == null ? "a table, and log mode needs a view" : "another view");
      }
      ChangeLog log = destinations.log(id);
      session.execute(List.of(log.createSchema(), log.createTable()));
      if (!view.comment().equals(comment)) {
        if (comment != null) {
          requireConsentToDrop(Policies.onView(target, session), session, round, table);
        }
        if (comment != null && view.epochOf(comment) != checkpoint.epoch()) {
          // First, since only the old view's comment shows the loss.
          mirror.noteLoss(
              id, VersionLosses.ofRestartedView(view.epochOf(comment), checkpoint, table));
          epochs.warnOfANewOne(round, true);
        }
        session.ensureSchemaOf(target, destinations.database());
        session.execute(view.create(comment != null));
      }
    }
    return reached(checkpoint, table, layout);
  }
}
