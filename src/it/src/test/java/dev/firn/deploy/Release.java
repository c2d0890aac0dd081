package dev.firn.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The two archives, unpacked once for each JVM: read-only, and in a path with spaces. */
final class Release {
  static final Path BUILD = Path.of(System.getProperty("firn.build"));
  static final String VERSION = System.getProperty("firn.version");
  static final String JAVA_OPTS = "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
  static final Path HOME = unpack("firn-" + VERSION);
  static final Path RUNTIME_HOME = unpack("firn-runtime-" + VERSION);

  record Ended(int code, String output) {}

  private Release() {}

  /** Starts in the release's folder, unless it is given another. */
  static ProcessBuilder firn(Path home, String... arguments) {
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      // With this capability, nothing is read-only for root.
      command.addAll(List.of("setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"));
    }
    command.add(home.resolve("firn").toString());
    command.addAll(List.of(arguments));
    ProcessBuilder firn = new ProcessBuilder(command).directory(home.toFile());
    firn.environment().put("JAVA_HOME", System.getProperty("java.home"));
    firn.environment().put("JAVA_OPTS", JAVA_OPTS);
    return firn;
  }

  static Ended run(ProcessBuilder command) {
    try {
      Process process = command.redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new Ended(process.onExit().join().exitValue(), output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> names(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }

  private static Path unpack(String name) {
    try {
      Path dir = Files.createTempDirectory("firn release ");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(dir)));
      Path archive = BUILD.resolve(name + ".tar.gz");
      tool("tar", "-xzf", archive.toString(), "-C", dir.toString());
      tool("chmod", "-R", "a-w", dir.toString());
      return dir.resolve(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void remove(Path dir) {
    tool("chmod", "-R", "u+w", dir.toString());
    tool("rm", "-r", dir.toString());
  }

  private static void tool(String... command) {
    Ended ended = run(new ProcessBuilder(command));
    assertThat(ended.code()).as(ended.output()).isZero();
  }
}
