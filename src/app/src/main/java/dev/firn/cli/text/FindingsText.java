package dev.firn.cli.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.verify.Finding;
import dev.firn.verify.RowDifference;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What verify found, for people. */
public final class FindingsText {

  private FindingsText() {}

  public static void print(PrintWriter out, List<Finding> findings) {
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("TABLE", "TARGET", "ROWS", "RESULT")));
    findings.forEach(
        finding ->
            rows.add(
                List.of(
                    finding.table(),
                    requireNonNullElse(finding.target(), "-"),
                    number(finding.rows()),
                    result(finding))));
    Columns.print(out, rows);
    for (Finding finding : findings) {
      if (finding.note() != null || !finding.examples().isEmpty()) {
        out.println();
        out.println(
            Columns.printable(finding.table() + ": " + requireNonNullElse(finding.note(), ""))
                .strip());
      }
      finding.examples().forEach(row -> out.println("  " + Columns.printable(describe(row))));
      if (finding.differences() > finding.examples().size() && !finding.examples().isEmpty()) {
        out.println("  and " + number(finding.differences() - finding.examples().size()) + " more");
      }
    }
  }

  private static String result(Finding finding) {
    List<String> parts = new ArrayList<>(List.of(finding.result().toString()));
    count(parts, finding.differences(), "row differs", "rows differ");
    count(parts, finding.repaired(), "row repaired", "rows repaired");
    count(
        parts, finding.pending(), "row has a change on its way", "rows have changes on their way");
    if (!finding.notCompared().isEmpty()) {
      parts.add("not compared: " + String.join(", ", finding.notCompared()));
    }
    return String.join("; ", parts);
  }

  private static void count(List<String> parts, long count, String one, String many) {
    if (count > 0) {
      parts.add(number(count) + " " + (count == 1 ? one : many));
    }
  }

  private static String describe(RowDifference row) {
    String key =
        row.key().entrySet().stream()
            .map(part -> part.getKey() + " = " + part.getValue())
            .collect(joining(", "));
    return key
        + ": "
        + switch (row.kind()) {
          case MISSING -> "missing from the warehouse";
          case EXTRA -> "only in the warehouse";
          case REPEATED -> "in the warehouse more than once";
          case CHANGED -> "differs in " + String.join(", ", row.columns());
        };
  }

  private static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }
}
