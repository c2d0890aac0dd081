package dev.firn.config;

import java.util.Locale;

/** What a warehouse table holds. */
public enum TableMode {
  /** Exactly the source's rows. */
  REPLICA,
  /** Deleted rows too, with their last values. */
  SOFT_DELETE,
  /** Every committed version of each row. */
  HISTORY,
  /** The change log alone. */
  LOG;

  /** As the settings spell it. */
  public String setting() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
