package dev.firn.cli.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.change.ApproximateValue;
import dev.firn.change.MissingValue;
import dev.firn.verify.RowTrace;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row's trace, for people. */
public final class TraceText {
  private static final int MAX_CELL_WIDTH = 64;
  private static final String HIDDEN = "(hidden)";

  private TraceText() {}

  public static void print(PrintWriter out, RowTrace trace) {
    out.println(TextTable.printable(trace.table() + ", " + pairs(trace.key())));
    out.println(verdict(trace));
    if (!trace.source().row().isEmpty() || !trace.snowflake().row().isEmpty()) {
      out.println();
      TextTable.print(
          out,
          List.of("COLUMN", "SOURCE", "SNOWFLAKE", ""),
          trace.columns().stream()
              .map(
                  column ->
                      List.of(
                          column,
                          cell(trace.source().row(), column),
                          cell(trace.snowflake().row(), column),
                          trace.differs().contains(column) ? "<- differs" : "")));
    }
    out.println();
    if (trace.changes().isEmpty()) {
      out.println("No change to it is on its way, or in the change log as far back as --since.");
    } else {
      TextTable.print(
          out,
          List.of("TIME", "CHANGE", "PROGRESS", "VALUES"),
          trace.changes().stream().map(TraceText::row));
    }
    List<String> notes = new ArrayList<>(trace.notes());
    if (Stream.concat(
            Stream.of(trace.source().row(), trace.snowflake().row()),
            trace.changes().stream().map(RowTrace.TracedChange::values))
        .anyMatch(row -> row.containsValue(RowTrace.HIDDEN))) {
      notes.add(HIDDEN + " stands for a value that your steps hide, or may hide.");
    }
    if (!notes.isEmpty()) {
      out.println();
      notes.forEach(note -> out.println(TextTable.printable(note)));
    }
  }

  private static String verdict(RowTrace trace) {
    RowTrace.Presence source = trace.source().state();
    RowTrace.Presence snowflake = trace.snowflake().state();
    if (source != RowTrace.Presence.PRESENT || snowflake != RowTrace.Presence.PRESENT) {
      return "The row %s, and %s."
          .formatted(state(source, "at the source"), state(snowflake, "in Snowflake"));
    }
    return trace.differs().isEmpty()
        ? "The row is at both ends, and no cell that can be compared differs."
        : TextTable.printable("The row differs in " + String.join(", ", trace.differs()) + ".");
  }

  private static String state(RowTrace.Presence presence, String place) {
    return switch (presence) {
      case PRESENT -> "is " + place;
      case MISSING -> "is missing " + place;
      case FILTERED -> "is " + place + " but filtered out or routed elsewhere";
      case DELETED -> "is kept as deleted " + place;
      case UNKNOWN -> "was not looked up " + place;
    };
  }

  private static List<String> row(RowTrace.TracedChange change) {
    Instant time = change.time();
    return List.of(
        time == null ? "-" : time.truncatedTo(ChronoUnit.MILLIS).toString(),
        requireNonNullElse(change.op(), "-"),
        change.progress().toString(),
        requireNonNullElse(change.cause(), pairs(change.values())));
  }

  private static String pairs(Map<String, @Nullable Object> row) {
    return row.keySet().stream().map(name -> name + " = " + cell(row, name)).collect(joining(", "));
  }

  private static String cell(Map<String, @Nullable Object> row, String column) {
    Object value = row.get(column);
    if (value instanceof MissingValue missing) {
      return missing.equals(RowTrace.HIDDEN) ? HIDDEN : "(" + missing.reason() + ")";
    }
    return row.containsKey(column)
        ? TextTable.cell(
            value instanceof ApproximateValue near ? near.exact() : value, MAX_CELL_WIDTH)
        : "-";
  }
}
