package dev.firn.change.scalar;

/** Looks at a number's digits without parsing it. */
public final class DecimalText {

  /** Up to so many digits, no other decimal that is as short stands for the same double. */
  private static final int EXACT_DIGITS = 15;

  // Java writes an exponent from 10^7 on, and below 10^-3.
  private static final int PLAIN_WHOLE_DIGITS = 7;
  private static final int PLAIN_ZEROS = 2;

  private DecimalText() {}

  public static int endOfDigits(byte[] text, int from, int to) {
    int end = from;
    while (end < to && text[end] >= '0' && text[end] <= '9') {
      end++;
    }
    return end;
  }

  /** Whether a number without leading zeros is sure to be spelt as Java prints its double. */
  public static boolean isAsJavaPrints(byte[] text, int from, int to) {
    int start = text[from] == '-' ? from + 1 : from;
    int point = endOfDigits(text, start, to);
    if (point == to || text[point] != '.' || endOfDigits(text, point + 1, to) != to) {
      return false;
    }
    int zeros = 0;
    while (text[start] == '0' && point + 1 + zeros < to && text[point + 1 + zeros] == '0') {
      zeros++;
    }
    return to - start - 1 <= EXACT_DIGITS
        && point - start <= PLAIN_WHOLE_DIGITS
        && zeros <= PLAIN_ZEROS
        && (text[to - 1] != '0' || to == point + 2);
  }
}
