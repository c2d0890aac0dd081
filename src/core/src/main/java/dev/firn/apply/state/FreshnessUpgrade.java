package dev.firn.apply.state;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.FreshnessView;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replaces the view FRESHNESS of release 0.1.0. It needs no warehouse, and stops no round. */
public final class FreshnessUpgrade {
  private static final Logger LOG = LoggerFactory.getLogger(FreshnessUpgrade.class);

  private FreshnessUpgrade() {}

  /** For once the tables that the new view reads are there. */
  public static void run(ApplySession session, String database, ApplyStateTable state)
      throws SQLException {
    QualifiedName view = new QualifiedName(database, state.schema(), FreshnessView.NAME);
    if (session.catalog().viewComment(view).filter(FreshnessView::isOutdated).isEmpty()) {
      return;
    }
    GovernanceMarks marks = GovernanceMarks.of(session, view);
    if (marks.hasPolicy() || !marks.tags().isEmpty()) {
      warn(view, "it would lose its policies or tags");
      return;
    }
    try {
      session.execute(new FreshnessView(state).replace());
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      warn(view, SnowflakeFault.quote(e));
    }
  }

  private static void warn(QualifiedName view, String cause) {
    LOG.warn(
        "{} shows no heartbeats, since Firn cannot replace it: {}. Drop it, and restart Firn.",
        view,
        cause);
  }
}
