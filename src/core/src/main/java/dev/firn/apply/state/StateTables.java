package dev.firn.apply.state;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.FreshnessView;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the tables of apply's state and checkpoints, and the view FRESHNESS. It needs no warehouse.
 */
public final class StateTables {
  private static final Logger LOG = LoggerFactory.getLogger(StateTables.class);

  private StateTables() {}

  public static void create(ApplySession session, String database, ApplyStateTable state)
      throws SQLException {
    if (!session.tryAtOnce(state.create())) {
      // Singly, a failure has Snowflake's own code and words.
      session.execute(state.create());
    }
    upgradeFreshness(session, database, state);
  }

  /** Replaces the view of release 0.1.0. A failure stops no round. */
  private static void upgradeFreshness(ApplySession session, String database, ApplyStateTable state)
      throws SQLException {
    QualifiedName view = new QualifiedName(database, state.schema(), FreshnessView.NAME);
    if (session.catalog().viewComment(view).filter(FreshnessView::isOutdated).isEmpty()) {
      return;
    }
    GovernanceMarks marks = GovernanceMarks.of(session, view);
    if (marks.exist()) {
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
