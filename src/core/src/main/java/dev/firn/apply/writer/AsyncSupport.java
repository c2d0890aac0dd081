package dev.firn.apply.writer;

import dev.firn.apply.state.ApplySession;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.AsyncProof;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whether the account was lately seen to run child jobs in their block's transaction. */
final class AsyncSupport {
  private static final Logger LOG = LoggerFactory.getLogger(AsyncSupport.class);

  private static final String IN_TURN =
      "A transaction's MERGEs run in turn for up to a day, since {}";

  /** What is not documented can change with any of Snowflake's releases. */
  private static final Duration LIFE_OF_PROOF = Duration.ofDays(1);

  private final ApplySession session;
  private final QualifiedName stateTable;
  private Instant expiry = Instant.MIN;
  private volatile boolean proved;

  AsyncSupport(ApplySession session, QualifiedName stateTable) {
    this.session = session;
    this.stateTable = stateTable;
  }

  /** May need the warehouse. */
  boolean isProved(Instant now) throws SQLException {
    if (now.isAfter(expiry)) {
      Optional<String> obstacle = new AsyncProof(stateTable).obstacle(session);
      obstacle.ifPresent(why -> LOG.info(IN_TURN, why));
      proved = obstacle.isEmpty();
      expiry = now.plus(LIFE_OF_PROOF);
    }
    return proved;
  }

  /** A block of child jobs has failed as a whole, which would repeat in every round. */
  void refused(SQLException failure) {
    LOG.info(IN_TURN, "a block of child jobs failed: " + SnowflakeFault.quote(failure));
    proved = false;
  }
}
