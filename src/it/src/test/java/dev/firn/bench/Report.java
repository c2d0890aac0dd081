package dev.firn.bench;

import java.util.Locale;
import java.util.Optional;

/** Markdown on standard output. Each piece is printed at once, since a run may be cut short. */
final class Report {
  private Report() {}

  static void heading(String format, Object... values) {
    System.out.println("\n## " + text(format, values) + "\n");
  }

  static void paragraph(String format, Object... values) {
    System.out.println("\n" + text(format, values) + "\n");
  }

  static void note(String format, Object... values) {
    System.out.println("- " + text(format, values));
  }

  static void table(String... columns) {
    System.out.println();
    row(columns);
    System.out.println("|---".repeat(columns.length) + "|");
  }

  static void row(String... cells) {
    System.out.println("| " + String.join(" | ", cells) + " |");
  }

  /** Empty where a side of it did not run. */
  static String ratio(Optional<Spread> ratio) {
    return ratio.map(spread -> spread.text("%.2f×")).orElse("");
  }

  static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
