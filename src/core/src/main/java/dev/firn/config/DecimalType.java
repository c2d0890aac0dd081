package dev.firn.config;

/** The precision and scale of a Snowflake NUMBER, or {@link #TEXT}. */
public record DecimalType(int precision, int scale) {

  /** No number at all, but the digits as text. */
  public static final DecimalType TEXT = new DecimalType(0, 0);
}
