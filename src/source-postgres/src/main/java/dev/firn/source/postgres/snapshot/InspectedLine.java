package dev.firn.source.postgres.snapshot;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A line of COPY's text, as verify splits it: apart from snapshots, whose faults it must show. */
final class InspectedLine {
  private final byte[] line;
  private int at;

  /** The line is unescaped in place. */
  InspectedLine(byte[] line) {
    this.line = line;
  }

  byte @Nullable [] nextField() {
    int start = at;
    if (line[start] == '\\' && line[start + 1] == 'N') {
      at += "\\N\t".length();
      return null;
    }
    int last = line.length - 1;
    int from = start;
    while (from < last && line[from] != '\t' && line[from] != '\\') {
      from++;
    }
    int to = from;
    for (; from < last && line[from] != '\t'; from++) {
      line[to++] = line[from] == '\\' ? unescaped(line[++from]) : line[from];
    }
    at = from + 1;
    return Arrays.copyOfRange(line, start, to);
  }

  private static byte unescaped(byte letter) {
    return switch (letter) {
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'v' -> '\013';
      default -> letter;
    };
  }
}
