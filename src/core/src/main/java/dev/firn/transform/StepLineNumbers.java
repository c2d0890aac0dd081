package dev.firn.transform;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.NamedNode;

/** Where a step stands in its file. */
public final class StepLineNumbers {
  private StepLineNumbers() {}

  /** Camel's number is one short for a step that is written in braces on one line. */
  public static int of(NamedNode step, Stream<String> file) {
    int line = step.getLineNumber();
    if (line < 1) {
      return 1;
    }
    String key = step.getShortName() + ":";
    Pattern withoutBraces = Pattern.compile(Pattern.quote(key) + "(?!\\s*\\{)");
    List<String> both = file.skip(line - 1).limit(2).toList();
    boolean oneShort =
        both.size() == 2 && !withoutBraces.matcher(both.get(0)).find() && both.get(1).contains(key);
    return oneShort ? line + 1 : line;
  }
}
