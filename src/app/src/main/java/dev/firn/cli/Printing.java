package dev.firn.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.state.Order;
import dev.firn.ops.CommandRecord;
import dev.firn.wiring.Pipeline;
import java.io.PrintWriter;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command with results for stdout, and progress for stderr. */
abstract class Printing implements Callable<Integer> {

  @Spec @Nullable CommandSpec spec;

  final PrintWriter out() {
    return requireNonNull(spec).commandLine().getOut();
  }

  final PrintWriter err() {
    return requireNonNull(spec).commandLine().getErr();
  }

  /** Notes who runs this command, before it changes anything. Options' values may quote rows. */
  final Order record(Pipeline pipeline) {
    CommandSpec command = requireNonNull(spec);
    CommandLine.ParseResult given = command.commandLine().getParseResult();
    Set<String> words = new LinkedHashSet<>(List.of(command.qualifiedName()));
    given.matchedPositionalsSet().forEach(each -> words.addAll(each.originalStringValues()));
    given.matchedOptions().forEach(option -> words.add(option.longestName()));
    words.remove("--config");
    return CommandRecord.post(pipeline.journal(), String.join(" ", words));
  }

  final void printJson(Object value) throws JsonProcessingException {
    out().println(Format.JSON.writeValueAsString(value));
  }
}
