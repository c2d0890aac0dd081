package dev.firn.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.Format;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command with results for stdout, and progress for stderr. */
abstract class PrintingCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  final CommandLine commandLine() {
    return requireNonNull(spec).commandLine();
  }

  final PrintWriter out() {
    return commandLine().getOut();
  }

  final PrintWriter err() {
    return commandLine().getErr();
  }

  final void println(String line) {
    out().println(line);
  }

  final void warn(String line) {
    err().println("firn: " + line);
  }

  final void printJson(Object value) throws JsonProcessingException {
    println(Format.JSON.writeValueAsString(value));
  }
}
