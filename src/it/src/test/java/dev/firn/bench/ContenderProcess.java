package dev.firn.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A contender's process. Its output goes to a log. */
final class ContenderProcess implements AutoCloseable {
  static final String HEAP = "-Xmx512m";

  private final Process process;
  private final Path log;
  private final long launchNanos = System.nanoTime();

  ContenderProcess(ProcessBuilder command, Path log) throws IOException {
    this.log = log;
    process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  long pid() {
    return process.pid();
  }

  Path log() {
    return log;
  }

  long launchNanos() {
    return launchNanos;
  }

  double cpuSeconds() {
    return cpuSeconds(process.toHandle());
  }

  /** Not a number once the process has ended. */
  static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().map(cpu -> cpu.toMillis() / 1e3).orElse(Double.NaN);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void requireAlive() throws IOException {
    if (!process.isAlive()) {
      throw failure("ended with exit code " + process.exitValue());
    }
  }

  double ageSeconds() {
    return (System.nanoTime() - launchNanos) / 1e9;
  }

  /**
   * Waits for a command that would wait in vain if the other ended.
   *
   * @return its CPU seconds at the last look
   */
  double requireSuccessBeside(ContenderProcess other) throws IOException, InterruptedException {
    double cpuSeconds = 0;
    while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
      other.requireAlive();
      double seen = cpuSeconds();
      cpuSeconds = Double.isNaN(seen) ? cpuSeconds : seen;
    }
    requireSuccess();
    return cpuSeconds;
  }

  private void requireSuccess() throws IOException, InterruptedException {
    if (process.waitFor() != 0) {
      requireAlive();
    }
  }

  /** Sends SIGTERM, and requires a clean end. */
  void stop() throws IOException, InterruptedException {
    requireAlive();
    process.destroy();
    if (!process.waitFor(5, TimeUnit.MINUTES)) {
      throw failure("did not stop");
    }
    requireSuccess();
  }

  IOException failure(String what) throws IOException {
    List<String> lines = new String(Files.readAllBytes(log), UTF_8).lines().toList();
    return new IOException(
        "The process that writes %s %s. Its last lines:%n%s"
            .formatted(
                log,
                what,
                String.join("\n", lines.subList(Math.max(0, lines.size() - 15), lines.size()))));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
