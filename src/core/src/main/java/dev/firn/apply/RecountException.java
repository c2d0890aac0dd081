package dev.firn.apply;

import dev.firn.change.TableId;

/** A change log no longer has the rows that were counted. The next round counts again. */
final class RecountException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  RecountException(TableId table) {
    super("The change log of " + table + " changed after it was counted, and is counted again.");
  }
}
