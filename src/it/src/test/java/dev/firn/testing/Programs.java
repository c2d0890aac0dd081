package dev.firn.testing;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Finds the programs that .ci/run installs. A test skips without its program, or fails in CI. */
public final class Programs {
  private static final File CACHE = new File(System.getProperty("user.home"), ".cache/firn");

  private Programs() {}

  /** The folder with the program: one of ~/.cache/firn/NAME/bin, one on PATH, or /usr/sbin. */
  public static Path folderOf(String program) {
    File[] installed = CACHE.listFiles();
    String path = System.getenv("PATH") + File.pathSeparator + "/usr/sbin";
    return Stream.concat(
            Stream.of(Objects.requireNonNullElse(installed, new File[0]))
                .sorted()
                .map(folder -> folder.toPath().resolve("bin")),
            Stream.of(path.split(File.pathSeparator, -1)).map(Path::of))
        .filter(folder -> Files.isExecutable(folder.resolve(program)))
        .findFirst()
        .orElseGet(() -> skipWithout(program));
  }

  /** The JAVA_HOME of a version that Debian's packages or .ci/run have installed. */
  public static Path javaHome(int version) {
    File[] installed = new File("/usr/lib/jvm").listFiles();
    return Stream.concat(
            Stream.of(Objects.requireNonNullElse(installed, new File[0]))
                .filter(folder -> folder.getName().contains("-" + version + "-")),
            Stream.of(new File(CACHE, "java-" + version)))
        .map(File::toPath)
        .filter(home -> Files.isExecutable(home.resolve("bin/java")))
        .findFirst()
        .orElseGet(() -> skipWithout("Java " + version));
  }

  static Path skipWithout(String program) {
    String reason = program + " is not installed; .ci/run installs it";
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      throw new AssertionError(reason);
    }
    System.err.println("*** SKIPPING A TEST: " + reason);
    return Assumptions.abort(reason);
  }
}
