package dev.firn.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The most that one of Firn's processes has held while this watched it. It needs Linux's /proc. */
final class Footprint implements AutoCloseable {
  private static final long LOOK_MILLIS = 500;
  private static final long COLLECT_MILLIS = 4000;
  private static final Pattern PAUSE = Pattern.compile("Pause (\\w+).* \\d+M->(\\d+)M");

  private final ContenderProcess child;
  private final Path proc;
  private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(2);
  private final LongAccumulator threads = new LongAccumulator(Math::max, 0);
  private final LongAccumulator sockets = new LongAccumulator(Math::max, 0);
  private final LongAccumulator residentKilobytes = new LongAccumulator(Math::max, 0);

  private Footprint(ContenderProcess child) {
    this.child = child;
    this.proc = Path.of("/proc", "" + child.pid());
    var unused = timer.scheduleWithFixedDelay(this::look, 0, LOOK_MILLIS, TimeUnit.MILLISECONDS);
  }

  static Footprint of(ContenderProcess child) {
    return new Footprint(child);
  }

  /** Also forces full collections, since the others leave garbage in the heap. */
  static Footprint collecting(ContenderProcess child) {
    Footprint footprint = new Footprint(child);
    var unused =
        footprint.timer.scheduleWithFixedDelay(
            footprint::collect, COLLECT_MILLIS / 2, COLLECT_MILLIS, TimeUnit.MILLISECONDS);
    return footprint;
  }

  double threads() {
    return threads.doubleValue();
  }

  double sockets() {
    return sockets.doubleValue();
  }

  double residentMegabytes() {
    return residentKilobytes.doubleValue() / 1024;
  }

  /** The most after a full collection. */
  double liveMegabytes() throws IOException {
    return afterPauses("Full"::equals);
  }

  /** The most after any collection, which no peak between full ones escapes for long. */
  double keptMegabytes() throws IOException {
    return afterPauses(Set.of("Full", "Young")::contains);
  }

  private double afterPauses(Predicate<String> kind) throws IOException {
    return PAUSE
        .matcher(Files.readString(Installation.gcLog(child.log())))
        .results()
        .filter(pause -> kind.test(pause.group(1)))
        .mapToDouble(pause -> Double.parseDouble(pause.group(2)))
        .max()
        .orElse(Double.NaN);
  }

  private void look() {
    try (Stream<Path> files = Files.list(proc.resolve("fd"))) {
      for (String line : Files.readAllLines(proc.resolve("status"))) {
        if (line.startsWith("Threads:") || line.startsWith("VmHWM:")) {
          (line.startsWith("Threads:") ? threads : residentKilobytes)
              .accumulate(Long.parseLong(line.replaceAll("\\D", "")));
        }
      }
      sockets.accumulate(files.filter(Footprint::isSocket).count());
    } catch (IOException | UncheckedIOException ended) {
      // What was seen before stands.
    }
  }

  private static boolean isSocket(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }

  private void collect() {
    try {
      if (child.isAlive()) {
        new ProcessBuilder(
                ContenderProcess.tool("jcmd"),
                "-J-XX:TieredStopAtLevel=1",
                "" + child.pid(),
                "GC.run")
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start()
            .onExit()
            .join();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    look();
    timer.shutdown();
  }
}
