package dev.firn.bench;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** A bound on a ratio. */
record RatioTarget(double bound, boolean isFloor) {
  static RatioTarget atLeast(double bound) {
    return new RatioTarget(bound, true);
  }

  static RatioTarget atMost(double bound) {
    return new RatioTarget(bound, false);
  }

  /** The median decides, and passes that disagree with it are mentioned. */
  String verdict(Spread ratio) {
    boolean all = holds(ratio.lowest()) && holds(ratio.highest());
    boolean any = holds(ratio.lowest()) || holds(ratio.highest());
    if (holds(ratio.median())) {
      return all ? "yes" : "yes, but not in every pass";
    }
    return any ? "no, only in some passes" : "no";
  }

  String text() {
    return (isFloor ? "at least " : "at most ")
        + BigDecimal.valueOf(bound)
            .setScale(3, RoundingMode.HALF_UP)
            .stripTrailingZeros()
            .toPlainString()
        + "×";
  }

  private boolean holds(double ratio) {
    return isFloor ? ratio >= bound : ratio <= bound;
  }
}
