package dev.firn.bench;

import java.io.IOException;
import java.time.Duration;

/** Times a process from outside, by looking at what it has made visible. */
final class Stopwatch {
  private static final long LOOK_MILLIS = 20;
  private static final Duration PATIENCE = Duration.ofHours(1);

  interface Condition {
    boolean holds() throws Exception;
  }

  private final ContenderProcess child;
  private final long startNanos = System.nanoTime();
  private final double serverBefore = ContenderProcess.cpuSeconds(ProcessHandle.current());
  private final double cpuBefore;

  private Stopwatch(ContenderProcess child) {
    this.child = child;
    this.cpuBefore = child.cpuSeconds();
  }

  static Stopwatch startNow(ContenderProcess child) {
    return new Stopwatch(child);
  }

  /**
   * @param reading holds once the process has begun to read. Its first result would be too late,
   *     and would favour whoever has the largest batches
   */
  static Stopwatch startWhen(ContenderProcess child, Condition reading) throws Exception {
    await(child, reading);
    return new Stopwatch(child);
  }

  /** Times a command from its launch to its end, which must be a success. */
  static TimedWork command(ContenderProcess command, ContenderProcess run, long records)
      throws IOException, InterruptedException {
    Stopwatch watch = new Stopwatch(command);
    double cpuSeconds = command.requireSuccessBeside(run);
    return new TimedWork(records, command.ageSeconds(), cpuSeconds, watch.serverSeconds(), 0);
  }

  /** Waits without timing. */
  static void await(ContenderProcess child, Condition condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.holds()) {
      child.requireAlive();
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw child.failure("has not got there in " + PATIENCE.toMinutes() + " minutes");
      }
      Thread.sleep(LOOK_MILLIS);
    }
  }

  TimedWork stopWhen(Condition done, long records) throws Exception {
    await(child, done);
    return new TimedWork(
        records,
        (System.nanoTime() - startNanos) / 1e9,
        child.cpuSeconds() - cpuBefore,
        serverSeconds(),
        (startNanos - child.launchNanos()) / 1e9);
  }

  private double serverSeconds() {
    return ContenderProcess.cpuSeconds(ProcessHandle.current()) - serverBefore;
  }
}
