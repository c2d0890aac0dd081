package dev.firn.apply;

import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.LogView;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.util.List;

/** Keeps the views of the tables in log mode. Only replacing one needs a warehouse. */
final class LogViews {

  private final Parts stage;
  private final Mirror mirror;

  LogViews(Parts stage, Mirror mirror) {
    this.stage = stage;
    this.mirror = mirror;
  }

  void update(Round round) throws SQLException {
    round.attemptAll(
        stage,
        round.members().stream()
            .filter(table -> stage.destinations().isLog(table.table()))
            .toList(),
        stage.destinations()::target,
        (parts, table) -> update(parts, round, table));
  }

  private void update(Parts parts, Round round, TableState table) throws SQLException {
    TableId id = table.table();
    Destinations destinations = parts.destinations();
    Target target = destinations.target(id);
    LogView view = LogView.of(target, ViewLineage.of(parts, table), destinations.rule(id));
    Checkpoint checkpoint = round.checkpoint;
    if (mirror.applied(id).watermark() < table.schemaVersion()
        || mirror.hasNewSettings(id)
        || mirror.isHeld(id)
        || round.absent.contains(id)) {
      String comment = parts.catalog().viewComment(target).orElse(null);
      if (comment == null
          ? !parts.catalog().columns(target).isEmpty()
          : !view.mayReplace(comment)) {
        throw destinations.taken(
            id, comment == null ? "a table, and log mode needs a view" : "another view");
      }
      ChangeLog log = destinations.log(id);
      parts.session().execute(List.of(log.createSchema(), log.createTable()));
      if (!view.comment(destinations.database(), log, checkpoint.epoch()).equals(comment)) {
        if (comment != null) {
          PolicyGuards.requireLeaveToDrop(
              Policies.onView(target, parts.session()), parts, round, id);
        }
        if (comment != null && view.epochOf(comment) != checkpoint.epoch()) {
          // First, since only the old view's comment shows the loss.
          mirror.noteLoss(
              id, VersionLosses.ofRestartedView(view.epochOf(comment), checkpoint, table));
          round.restartsAView = true;
        }
        new Reshaping(parts).ensureSchema(target);
        parts
            .session()
            .execute(
                view.create(destinations.database(), log, checkpoint.epoch(), comment != null));
      }
    }
    round.views.put(id, round.reached(table, target, view.layout()));
  }
}
