package dev.firn.apply.state;

import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.ScriptingBlock.Stop;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.policy.PolicyProbe;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A session that runs a round's transactions. */
public final class ApplySession extends SnowflakeSession {

  private static final Logger LOG = LoggerFactory.getLogger(ApplySession.class);

  /** The wait for a lock outlasts the five minutes for which Snowflake keeps a killed client's. */
  public static final String TIMEOUTS =
      "LOCK_TIMEOUT = 600, " + StatementTimeout.PARAMETER + " = " + StatementTimeout.SECONDS;

  /** Whether a block has run out of time. Its statements, sent singly, each get as much. */
  private volatile boolean sendsSingly;

  ApplySession(Connector connector) {
    super(connector, "ALTER SESSION SET AUTOCOMMIT = TRUE, " + TIMEOUTS);
  }

  public SnowflakeCatalog catalog() {
    return new SnowflakeCatalog(this);
  }

  /** A role may be allowed to fill a schema that exists, and not to create one. */
  public void ensureSchemaOf(QualifiedName target, String logDatabase) throws SQLException {
    if (!catalog().hasSchemaOf(target)) {
      execute(DdlStatements.createSchemaIfNotExists(target.schemaSql()));
      // A new schema becomes the session's, with its database, and the logs may be in another.
      execute("USE DATABASE " + Sql.name(logDatabase));
    }
  }

  /** Commits all of the statements, or none and says why. It is one request unless it is long. */
  public Optional<Stop> transact(List<TransactionStep> statements) throws SQLException {
    return attempt(statements, true);
  }

  /** The same, but rolls back whatever happens. */
  public Optional<Stop> dryRun(List<TransactionStep> statements) throws SQLException {
    return attempt(statements, false);
  }

  /**
   * Commits the statements in a transaction of their own, which proves that no policy hid a row or
   * a value from them.
   *
   * @param read the one table or change log that they read
   * @param cells for a change log, the highest id of its source's columns; otherwise 0
   */
  public void executeGuarded(QualifiedName read, int cells, List<String> statements)
      throws SQLException {
    TablePolicies policies = TablePolicies.onTable(read, this);
    List<TransactionStep> guarded = new ArrayList<>();
    statements.forEach(statement -> guarded.add(new TransactionStep(statement, null)));
    if (policies.exist()) {
      guarded.add(0, PolicyProbe.allRowsAreVisible(read));
      guarded.addAll(PolicyProbe.valuesAreVisible(read, read.describe(this), cells));
    }
    if (policies.listed() != null) {
      guarded.add(TablePolicies.unchanged(List.of(policies)));
    }
    Stop stop = transact(guarded).orElse(null);
    if (stop != null) {
      String obstacle =
          PolicyProbe.obstacle(read, cells, this)
              .orElse("The policies on " + read + " have changed");
      throw Objects.requireNonNullElse(stop.failure(), new SQLException(obstacle));
    }
  }

  public boolean sendsSingly() {
    return sendsSingly;
  }

  /** After an exception the caller must disconnect, which rolls back. */
  private Optional<Stop> attempt(List<TransactionStep> statements, boolean commits)
      throws SQLException {
    if (!sendsSingly) {
      try {
        List<ScriptingBlock> blocks = ScriptingBlock.of(statements);
        return commits && blocks.size() == 1 && blocks.get(0).fits()
            ? run(blocks.get(0), true)
            : inParts(blocks, commits);
      } catch (SQLException e) {
        if (!StatementTimeout.caused(e)) {
          throw e;
        }
        LOG.info(
            "A transaction reached {}, so its statements now go singly",
            StatementTimeout.PARAMETER);
        sendsSingly = true;
        // If it did commit, the watermarks' revisions keep it from doing so again.
        execute("ROLLBACK");
      }
    }
    return inParts(ScriptingBlock.of(statements), commits);
  }

  private Optional<Stop> inParts(List<ScriptingBlock> blocks, boolean commits) throws SQLException {
    execute("BEGIN");
    for (ScriptingBlock block : blocks) {
      Optional<Stop> stop = !sendsSingly && block.fits() ? run(block, false) : runSingly(block);
      if (stop.isPresent()) {
        execute("ROLLBACK");
        return stop;
      }
    }
    execute(commits ? "COMMIT" : "ROLLBACK");
    return Optional.empty();
  }

  private Optional<Stop> run(ScriptingBlock block, boolean whole) throws SQLException {
    Optional<Stop> stop = queryOne(block.sql(whole), row -> ScriptingBlock.stop(row.getString(1)));
    SQLException failure = stop.map(Stop::failure).orElse(null);
    if (failure != null && StatementTimeout.caused(failure)) {
      throw failure;
    }
    return stop;
  }

  private Optional<Stop> runSingly(ScriptingBlock block) throws SQLException {
    for (int i = 0; i < block.statements().size(); i++) {
      try {
        if (!block.statements().get(i).passes(this)) {
          return Optional.of(new Stop(block.first() + i, null));
        }
      } catch (SQLException e) {
        StatementFailures.rethrowUnlessOfStatement(e);
        return Optional.of(new Stop(block.first() + i, e));
      }
    }
    return Optional.empty();
  }

  @Override
  public Statement open(String sql) throws SQLException {
    if (LOG.isTraceEnabled()) {
      // A range of keys is made of values, which stay out of the log.
      LOG.trace("{}", sql.replaceAll(" BETWEEN (?!UNBOUNDED).*", " BETWEEN ..."));
    }
    return super.open(sql);
  }
}
