package dev.firn.verify;

/** How closely to compare. */
public enum VerifyLevel {
  /** Every cell of every row. */
  CELLS,
  /** The numbers of rows, and every cell of a thousand rows of the warehouse. */
  SAMPLE,
  /** Only the numbers of rows. */
  COUNT
}
