package dev.firn.bench;

import java.util.Locale;
import java.util.stream.Stream;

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

  /** Begins a table for {@link #ratio}. */
  static void ratios(String... furtherColumns) {
    table(
        Stream.concat(Stream.of("Work", "Ratio", "Target", "Met"), Stream.of(furtherColumns))
            .toArray(String[]::new));
  }

  static void ratio(String work, Spread ratio, RatioTarget target, String... furtherCells) {
    row(
        Stream.concat(
                Stream.of(work, ratio.text("%.2f×"), target.text(), target.verdict(ratio)),
                Stream.of(furtherCells))
            .toArray(String[]::new));
  }

  static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
