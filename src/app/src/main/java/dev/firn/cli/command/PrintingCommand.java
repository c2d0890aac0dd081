package dev.firn.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.syntax.UserText;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command with results for stdout, and progress for stderr. */
public abstract class PrintingCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;
  private final BufferedReader answers =
      new BufferedReader(new InputStreamReader(System.in, UTF_8));

  final CommandLine commandLine() {
    return requireNonNull(spec).commandLine();
  }

  protected final PrintWriter out() {
    return commandLine().getOut();
  }

  protected final PrintWriter err() {
    return commandLine().getErr();
  }

  protected final void println(String line) {
    out().println(line);
  }

  protected final void warn(String line) {
    err().println("firn: " + line);
  }

  /** Asks on stderr, and reads the answer from stdin. Empty once the input has ended. */
  public final Optional<String> ask(String question) throws IOException {
    out().flush();
    err().print(question + " ");
    err().flush();
    String answer = answers.readLine();
    if (answer == null) {
      err().println();
    }
    return Optional.ofNullable(answer).map(UserText::withoutByteOrderMark).map(String::strip);
  }

  public final void printJson(Object value) throws JsonProcessingException {
    println(RecordFormat.JSON.writeValueAsString(value));
  }
}
