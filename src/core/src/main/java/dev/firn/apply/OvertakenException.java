package dev.firn.apply;

import dev.firn.warehouse.Block;
import java.sql.SQLException;

/** Another process has written the source's state since this one read it. */
final class OvertakenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  OvertakenException() {
    super("another process has applied this source meanwhile");
  }

  /** For a write of the state that stopped. Without a failure, it found another revision. */
  static OvertakenException unlessFailed(Block.Stop stop) throws SQLException {
    SQLException failure = stop.failure();
    if (failure != null) {
      throw failure;
    }
    return new OvertakenException();
  }
}
