package dev.firn.cli.text;

import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints rows of text as aligned columns. */
public final class TextTable {

  private TextTable() {}

  public static void print(PrintWriter out, List<String> headings, Stream<List<String>> rows) {
    print(out, Stream.concat(Stream.of(headings), rows).toList());
  }

  public static void print(PrintWriter out, List<List<String>> rows) {
    print(out, rows, -1);
  }

  /** The same, with the states in one column coloured. */
  static void printStates(
      PrintWriter out, List<String> headings, String coloured, Stream<List<String>> rows) {
    print(out, Stream.concat(Stream.of(headings), rows).toList(), headings.indexOf(coloured));
  }

  private static void print(PrintWriter out, List<List<String>> rows, int coloured) {
    List<List<String>> shown =
        rows.stream().map(row -> row.stream().map(TextTable::printable).toList()).toList();
    int[] widths = new int[shown.get(0).size()];
    shown.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], width(row.get(i)))));
    for (List<String> row : shown) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(i == coloured ? Colours.state(row.get(i)) : row.get(i))
            .append(" ".repeat(widths[i] - width(row.get(i)) + 2));
      }
      out.println(line.toString().stripTrailing());
    }
  }

  /** A value, cut to so many characters. */
  public static String cell(@Nullable Object value, int width) {
    String text = value == null ? "NULL" : value.toString();
    return text.codePointCount(0, text.length()) > width
        ? text.substring(0, text.offsetByCodePoints(0, width - 1)) + "…"
        : text;
  }

  /** Data must not move the cursor or colour the terminal. */
  public static String printable(String text) {
    return text.replace("\n", "\\n").replaceAll("\\p{Cc}", "\uFFFD");
  }

  private static int width(String text) {
    return text.codePoints().map(point -> Character.isIdeographic(point) ? 2 : 1).sum();
  }
}
