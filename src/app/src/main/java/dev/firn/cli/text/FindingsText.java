package dev.firn.cli.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.config.syntax.ShellQuoting;
import dev.firn.verify.KeyText;
import dev.firn.verify.RowDifference;
import dev.firn.verify.TableFinding;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** What verify found, for people. */
public final class FindingsText {

  private FindingsText() {}

  public static void print(PrintWriter out, List<TableFinding> findings) {
    TextTable.printStates(
        out,
        List.of("TABLE", "TARGET", "ROWS", "RESULT"),
        "RESULT",
        findings.stream().map(FindingsText::row));
    for (TableFinding finding : findings) {
      if (finding.note() != null || !finding.examples().isEmpty()) {
        out.println();
        out.println(
            TextTable.printable(finding.table() + ": " + requireNonNullElse(finding.note(), ""))
                .strip());
      }
      for (RowDifference row : finding.examples()) {
        out.println("  " + TextTable.printable(describe(row)));
        if (finding.keyed()) {
          String arguments = ShellQuoting.quote(finding.id()) + " " + KeyText.arguments(row.key());
          out.println("    firn trace " + TextTable.printable(arguments));
        }
      }
      long more = finding.differences() - finding.examples().size();
      if (more > 0 && !finding.examples().isEmpty()) {
        out.println("  and " + NumberText.count(more) + " more");
      }
    }
  }

  private static List<String> row(TableFinding finding) {
    List<String> parts = new ArrayList<>(List.of(finding.result().toString()));
    count(parts, finding.differences(), "row differs", "rows differ");
    count(parts, finding.repaired(), "row repaired", "rows repaired");
    count(
        parts, finding.pending(), "row has a change on its way", "rows have changes on their way");
    if (!finding.notCompared().isEmpty()) {
      parts.add("not compared: " + String.join(", ", finding.notCompared()));
    }
    String target = requireNonNullElse(finding.target(), "-");
    return List.of(
        finding.table(), target, NumberText.count(finding.rows()), String.join("; ", parts));
  }

  private static void count(List<String> parts, long count, String one, String many) {
    if (count > 0) {
      parts.add(NumberText.count(count, one, many));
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
}
