package dev.firn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.config.UserText;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Optional;

/** Asks the user on stderr, and reads the answers from stdin. */
final class Terminal {
  private final PrintWriter prompts;
  private final BufferedReader answers =
      new BufferedReader(new InputStreamReader(System.in, UTF_8));

  Terminal(PrintWriter prompts) {
    this.prompts = prompts;
  }

  /** Empty once the input has ended. */
  Optional<String> ask(String question) throws IOException {
    prompts.print(question + " ");
    prompts.flush();
    String answer = answers.readLine();
    if (answer == null) {
      prompts.println();
    }
    return Optional.ofNullable(answer).map(UserText::withoutByteOrderMark).map(String::strip);
  }
}
