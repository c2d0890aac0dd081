package dev.firn.apply.state;

import dev.firn.warehouse.ScriptingBlock;
import java.sql.SQLException;

/** Another process has written the source's state since this one read it. */
public final class ConcurrentApplyException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  ConcurrentApplyException() {
    super("another process has applied this source meanwhile");
  }

  /** For a write of the state that stopped. Without a failure, it found another revision. */
  public static ConcurrentApplyException unlessFailed(ScriptingBlock.Stop stop)
      throws SQLException {
    SQLException failure = stop.failure();
    if (failure != null) {
      throw failure;
    }
    return new ConcurrentApplyException();
  }
}
