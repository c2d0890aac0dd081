package dev.firn.apply;

import dev.firn.apply.chunk.ChunkCopier;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.StatementFailures;
import dev.firn.change.TableState;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The steps that {@code routes/apply-chunks.yaml} calls, all from one thread. */
public final class ChunkSteps {
  /** Each wake of a warehouse is billed, so it waits for this much. */
  private static final long WORTH_A_COPY = 64_000_000;

  private final ChunkCopier copier;
  private final ApplySession session;
  private final ApplyRetryState retry;
  private final long threshold;

  ChunkSteps(ChunkCopier copier, ApplySession session, ApplyRetryState retry, long bufferBytes) {
    this.copier = copier;
    this.session = session;
    this.retry = retry;
    this.threshold = Math.min(WORTH_A_COPY, bufferBytes / 4);
  }

  /** Whether enough chunks wait, well before capture has to. */
  public boolean isStageFilling() {
    if (!retry.mayRetry()) {
      return false;
    }

    boolean filling =
        copier.staged().values().stream().mapToLong(Long::longValue).sum() > threshold;
    if (!filling) {
      retry.clear();
    }
    return filling;
  }

  /** One table's failure keeps no other's chunks waiting. */
  public void copyStagedChunks() throws SQLException {
    SQLException failure = null;
    for (TableState table : copier.staged().keySet()) {
      try {
        copier.copy(session, table);
      } catch (SQLException e) {
        StatementFailures.rethrowUnlessOfStatement(e);
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
    retry.clear();
  }

  public void retryLater(Exception failure) {
    retry.recordFailure(failure);
    session.disconnect();
  }

  @Nullable String problem() {
    return retry.problem();
  }
}
