package dev.firn.cli.command;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns SIGTERM and Ctrl-C into an interrupt, so that a command closes what it has opened. */
public final class ShutdownSignal {

  /** Within the 30 seconds that Kubernetes and most service managers allow. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(28);

  private final CompletableFuture<Integer> code = new CompletableFuture<>();

  private ShutdownSignal() {}

  public static ShutdownSignal interruptOnSignal() {
    ShutdownSignal signal = new ShutdownSignal();
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> signal.stop(main), "termination"));
    return signal;
  }

  /** Waits for a signal, which is how a command that runs for ever is meant to end. */
  public static void awaitSignal() {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException signal) {
      // The interrupt is used up, so that closing can wait for things.
    }
  }

  public void exit(int exitCode) {
    code.complete(exitCode);
    System.exit(exitCode);
  }

  private void stop(Thread main) {
    if (!code.isDone()) {
      main.interrupt();
      // Left alone, Java would exit with the signal's number.
      Runtime.getRuntime().halt(awaitCode(main));
    }
  }

  private int awaitCode(Thread main) {
    try {
      return code.get(STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      Logger log = LoggerFactory.getLogger(ShutdownSignal.class);
      log.warn(
          "Stopping has taken {} s, so Firn ends at once. Nothing is lost: the next start goes on from what was committed. With --verbose, it says what it was waiting for.",
          STOP_TIMEOUT.toSeconds());
      log.debug("It was waiting at {}", Arrays.toString(main.getStackTrace()));
      return ExitCodes.UNFINISHED;
    }
  }
}
