package dev.firn.config;

/** The precision and scale of a Snowflake NUMBER, or {@link #TEXT}. */
public record Numeric(int precision, int scale) {

  /** No number at all, but the digits as text. */
  public static final Numeric TEXT = new Numeric(0, 0);
}
