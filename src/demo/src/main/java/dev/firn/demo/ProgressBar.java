package dev.firn.demo;

import java.io.PrintWriter;
import java.util.Locale;

/** Redraws one line on a terminal. Elsewhere it prints a line for each quarter. */
final class ProgressBar {

  private static final int WIDTH = 30;

  private final PrintWriter out;
  private final String label;

  @SuppressWarnings("SystemConsoleNull") // Java 17 has no other way to ask.
  private final boolean terminal = System.console() != null;

  private long quartersShown = -1;

  ProgressBar(PrintWriter out, String label) {
    this.out = out;
    this.label = label;
  }

  void show(long done, long total) {
    long bounded = Math.min(done, total);
    int filled = (int) (bounded * WIDTH / total);
    String line =
        String.format(
            Locale.ROOT,
            "%s [%s%s] %,d rows",
            label,
            "#".repeat(filled),
            ".".repeat(WIDTH - filled),
            done);
    long quarters = bounded * 4 / total;
    if (terminal) {
      out.print("\r" + line);
    } else if (quarters > quartersShown) {
      out.println(line);
    }
    quartersShown = quarters;
    out.flush();
  }

  void finish(long done) {
    show(done, done);
    if (terminal) {
      out.println();
    }
  }
}
