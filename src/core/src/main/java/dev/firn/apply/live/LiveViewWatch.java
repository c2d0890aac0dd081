package dev.firn.apply.live;

import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.GovernanceMarks;
import dev.firn.apply.state.SnowflakeCatalog;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.QualifiedName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Notices what others have done in Snowflake to the live views and their tables, without a
 * warehouse.
 */
public record LiveViewWatch(
    ApplySessionPool sessions,
    CaptureState capture,
    ControlTopic controlTopic,
    TargetResolver resolver,
    LiveViewWriter writer) {

  /** Finds the policies and tags that are part of a table's or its schema's definition. */
  public void lookForPolicies() throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<TableId, QualifiedName> targets = new HashMap<>();
    for (TableId id : capture.tableStates().keySet()) {
      LiveViewState view = known.get(id.key());
      if (view != null && view.showsLanded() && resolver.isMerged(id)) {
        targets.put(id, QualifiedName.of(view.target()));
      }
    }
    Map<QualifiedName, GovernanceMarks> found =
        GovernanceMarks.withInherited(
            sessions.primary(), List.copyOf(targets.values()), new HashMap<>());
    for (Map.Entry<TableId, QualifiedName> target : targets.entrySet()) {
      GovernanceMarks marks = found.get(target.getValue());
      if (marks != null && marks.exist()) {
        writer.protect(sessions.primary(), target.getKey(), marks);
      }
    }
  }

  /** Has the next round make the views again that someone has dropped. */
  public void lookForDroppedViews() throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<String, QualifiedName> names = new HashMap<>();
    for (TableState table : capture.tableStates().values()) {
      LiveViewState view = known.get(table.table().key());
      if (view != null
          && !view.view().isEmpty()
          && view.problem() == null
          && table.phase() != CapturePhase.GONE) {
        names.put(table.table().key(), QualifiedName.of(view.view()));
      }
    }
    if (!names.isEmpty()) {
      names.values().retainAll(SnowflakeCatalog.unlisted(sessions, "VIEWS", names.values(), false));
      names.keySet().forEach(writer::withdraw);
    }
  }
}
