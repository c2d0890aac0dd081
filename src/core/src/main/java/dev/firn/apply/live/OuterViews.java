package dev.firn.apply.live;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.GovernanceMarks;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.kind.LiveView;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.util.List;

/**
 * Makes and drops the views that readers query. It takes no one else's, and undoes no policy.
 *
 * @param database the one that has the change logs
 */
record OuterViews(ApplySession session, String database) {

  /** Needs a warehouse only to replace a view that has policies or tags of its own. */
  void write(LiveView view, List<String> columns) throws SQLException {
    QualifiedName name = view.name();
    String comment = session.catalog().viewComment(name).orElse(null);
    if (comment == null ? !name.describe(session).isEmpty() : !mayReplace(view, comment)) {
      throw new TargetMismatchException(
          name + " is taken. Drop or rename it, or choose another apply.live-name.");
    } else if (view.comment(columns).equals(comment)) {
      return;
    }
    if (comment != null) {
      requireNoPolicyOfItsOwn(name);
    }
    session.ensureSchemaOf(name, database);
    session.execute(view.create(columns, comment != null));
  }

  private void requireNoPolicyOfItsOwn(QualifiedName name) throws SQLException {
    GovernanceMarks marks = GovernanceMarks.of(session, List.of(name)).get(name);
    if (marks != null && !marks.exist()) {
      return;
    }
    TablePolicies policies = TablePolicies.onView(name, session);
    if (policies.exist() && !policies.areInherited(session)) {
      throw new TargetMismatchException(
          "%s must be replaced, and would lose %s. Drop it, and put policies on the table or on a view of your own."
              .formatted(name, policies.describe(session)));
    }
  }

  /** A template can give one name to the views of two tables, which must not take it in turns. */
  private boolean mayReplace(LiveView view, String comment) throws SQLException {
    if (!LiveView.mayReplace(comment)) {
      return false;
    }
    QualifiedName table = LiveView.tableOf(comment).orElse(view.table());
    return table.equals(view.table()) || table.describe(session).isEmpty();
  }

  void drop(QualifiedName name) throws SQLException {
    if (session.catalog().viewComment(name).filter(LiveView::mayReplace).isPresent()) {
      session.execute(LiveView.drop(name));
    }
  }
}
