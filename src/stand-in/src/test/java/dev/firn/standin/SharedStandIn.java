package dev.firn.standin;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;

/**
 * One stand-in for all tests of a JVM. Work in a schema or database of your own, never close it,
 * and call {@code faults().reset()} after a test that switched a fault on.
 */
public final class SharedStandIn {
  private static StandIn instance;

  private SharedStandIn() {}

  public static synchronized StandIn get() {
    if (instance == null) {
      try {
        Path dir = Files.createTempDirectory("firn-stand-in");
        StandIn started = StandIn.start(dir);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(started, dir)));
        instance = started;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return instance;
  }

  private static void remove(StandIn standIn, Path dir) {
    standIn.close();
    FileUtils.deleteQuietly(dir.toFile());
  }
}
