package dev.firn.apply;

import dev.firn.snowflake.DdlStatements;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A session that runs a round's transactions. */
final class Session extends SnowflakeSession {

  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  /** The wait for a lock outlasts the five minutes for which Snowflake keeps a killed client's. */
  static final String TIMEOUTS =
      "LOCK_TIMEOUT = 600, " + StatementTimeout.PARAMETER + " = " + StatementTimeout.SECONDS;

  /** Whether a block has run out of time. Its statements, sent singly, each get as much. */
  private volatile boolean sendsSingly;

  Session(Connector connector) {
    super(connector, "ALTER SESSION SET AUTOCOMMIT = TRUE, " + TIMEOUTS);
  }

  Catalog catalog() {
    return new Catalog(this);
  }

  /** A role may be allowed to fill a schema that exists, and not to create one. */
  void ensureSchemaOf(Target target, String logDatabase) throws SQLException {
    if (!catalog().hasSchemaOf(target)) {
      execute(DdlStatements.createSchemaIfNotExists(target.schemaSql()));
      // A new schema becomes the session's, with its database, and the logs may be in another.
      execute("USE DATABASE " + Sql.name(logDatabase));
    }
  }

  /** Commits all of the statements, or none and says why. It is one request unless it is long. */
  Optional<Block.Stop> transact(List<Dml> statements) throws SQLException {
    return attempt(statements, true);
  }

  /** The same, but rolls back whatever happens. */
  Optional<Block.Stop> rehearse(List<Dml> statements) throws SQLException {
    return attempt(statements, false);
  }

  boolean sendsSingly() {
    return sendsSingly;
  }

  /** After an exception the caller must disconnect, which rolls back. */
  private Optional<Block.Stop> attempt(List<Dml> statements, boolean commits) throws SQLException {
    if (!sendsSingly) {
      try {
        List<Block> blocks = Block.of(statements);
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
    return inParts(Block.of(statements), commits);
  }

  private Optional<Block.Stop> inParts(List<Block> blocks, boolean commits) throws SQLException {
    execute("BEGIN");
    for (Block block : blocks) {
      Optional<Block.Stop> stop =
          !sendsSingly && block.fits() ? run(block, false) : runSingly(block);
      if (stop.isPresent()) {
        execute("ROLLBACK");
        return stop;
      }
    }
    execute(commits ? "COMMIT" : "ROLLBACK");
    return Optional.empty();
  }

  private Optional<Block.Stop> run(Block block, boolean whole) throws SQLException {
    Optional<Block.Stop> stop = queryOne(block.sql(whole), row -> Block.stop(row.getString(1)));
    SQLException failure = stop.map(Block.Stop::failure).orElse(null);
    if (failure != null && StatementTimeout.caused(failure)) {
      throw failure;
    }
    return stop;
  }

  private Optional<Block.Stop> runSingly(Block block) throws SQLException {
    for (int i = 0; i < block.statements().size(); i++) {
      try {
        if (!block.statements().get(i).passes(this)) {
          return Optional.of(new Block.Stop(block.first() + i, null));
        }
      } catch (SQLException e) {
        Failures.rethrowUnlessOfStatement(e);
        return Optional.of(new Block.Stop(block.first() + i, e));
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
