package dev.firn.apply.writer;

import dev.firn.change.TableId;

/** A change log no longer has the rows that were counted. The next round counts again. */
public final class ChangeLogChangedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  ChangeLogChangedException(TableId table) {
    super("The change log of " + table + " changed after it was counted, and is counted again.");
  }
}
