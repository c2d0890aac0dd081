package dev.firn.verify;

/**
 * Fetches a FLOAT with all of its bits. Snowflake's JSON results round one to as few as ten digits,
 * so it travels as {@code high:low:exponent}, three whole numbers that every step computes exactly.
 */
final class ExactFloat {
  /** Twice this covers a significand, even where the logarithm has been rounded up. */
  private static final int HALF_BITS = 27;

  private ExactFloat() {}

  static String sql(String column) {
    // The bounds keep the logarithm defined, and the power finite and normal.
    String exponent =
        "FLOOR(LOG(2, LEAST(GREATEST(ABS(%s), %s), %s)))"
            .formatted(column, constant("1e-307"), constant("1e308"));
    String scaled = "(ABS(%s) / POWER(2, %s) * %d)".formatted(column, exponent, 1L << HALF_BITS);
    return "CASE WHEN ABS(%1$s) < %2$s THEN CONCAT(IFF(%1$s < 0, '-', ''), %3$s, ':', %4$s, ':', %5$s) ELSE TO_VARCHAR(%1$s) END"
        .formatted(
            column,
            constant("inf"),
            digits("FLOOR(" + scaled + ")"),
            digits("(%1$s - FLOOR(%1$s)) * %2$d".formatted(scaled, 1L << HALF_BITS)),
            digits(exponent));
  }

  static double parse(String text) {
    boolean negative = text.startsWith("-");
    String[] parts = text.substring(negative ? 1 : 0).split(":", -1);
    double size;
    if (parts.length == 1) {
      size = parts[0].equalsIgnoreCase("NaN") ? Double.NaN : Double.POSITIVE_INFINITY;
    } else {
      long significand = (Long.parseLong(parts[0]) << HALF_BITS) + Long.parseLong(parts[1]);
      size = Math.scalb((double) significand, Integer.parseInt(parts[2]) - 2 * HALF_BITS);
    }
    return negative ? -size : size;
  }

  private static String constant(String number) {
    return "CAST('" + number + "' AS FLOAT)";
  }

  private static String digits(String whole) {
    return "TO_VARCHAR(CAST(" + whole + " AS NUMBER(38,0)))";
  }
}
