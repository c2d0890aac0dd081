package dev.firn.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The median, the lowest and the highest of some passes. */
record Spread(double median, double lowest, double highest) {
  static Spread of(List<Double> passes) {
    List<Double> sorted = passes.stream().sorted().toList();
    int last = sorted.size() - 1;
    return new Spread(
        (sorted.get(last / 2) + sorted.get((last + 1) / 2)) / 2, sorted.get(0), sorted.get(last));
  }

  /** Pass by pass, so that a slow minute of the machine counts against both sides. */
  static Spread ofRatios(List<Double> these, List<Double> those) {
    if (these.size() != those.size()) {
      throw new IllegalArgumentException("Both sides need the same passes");
    }
    return of(IntStream.range(0, these.size()).mapToObj(i -> these.get(i) / those.get(i)).toList());
  }

  /** The lowest value that this share of the values does not exceed. */
  static double percentile(List<Double> values, double share) {
    return values.stream().sorted().toList().get((int) Math.ceil(share * values.size()) - 1);
  }

  /** With a format for one number, such as {@code %.2f×}. */
  String text(String format) {
    return String.format(
        Locale.ROOT,
        lowest == highest ? format : format + " (" + format + " to " + format + ")",
        median,
        lowest,
        highest);
  }
}
