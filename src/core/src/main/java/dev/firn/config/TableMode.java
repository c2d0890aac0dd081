package dev.firn.config;

/** What a warehouse table holds. */
public enum TableMode {
  /** Exactly the source's rows. */
  REPLICA,
  /** Deleted rows too, with their last values. */
  SOFT_DELETE,
  /** Every committed version of each row. */
  HISTORY,
  /** The change log alone. */
  LOG
}
