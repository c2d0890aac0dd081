package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A {@code firn} command in a process of its own, which can be signalled and killed. */
final class FirnProcess implements AutoCloseable {
  private final ProcessBuilder builder;
  private final Path log;
  private Process process;

  FirnProcess(Path log, String... arguments) throws IOException {
    this(log, Path.of("."), Map.of(), arguments);
  }

  /** In another working directory, and with further variables. */
  FirnProcess(Path log, Path directory, Map<String, String> variables, String... arguments)
      throws IOException {
    this.log = log;
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-cp",
                System.getProperty("java.class.path"),
                "dev.firn.cli.Firn"));
    command.addAll(List.of(arguments));
    builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder.environment().putAll(variables);
    start();
  }

  void start() throws IOException {
    process = builder.start();
  }

  /** Gives it all of its standard input. */
  void type(String input) throws IOException {
    try (Writer writer = process.outputWriter(UTF_8)) {
      writer.write(input);
    }
  }

  boolean isAlive() {
    return process.isAlive();
  }

  String output() throws IOException {
    return Files.readString(log);
  }

  /** Sends SIGTERM, and returns the exit code. */
  int terminate() {
    process.destroy();
    return awaitExit();
  }

  int awaitExit() {
    return process.onExit().orTimeout(5, TimeUnit.MINUTES).join().exitValue();
  }

  /** kill -9. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
