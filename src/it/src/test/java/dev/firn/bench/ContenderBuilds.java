package dev.firn.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The contenders' launchers and class paths. What is missing is built once, and then kept. */
final class ContenderBuilds {
  private static final String RELEASE_ONE = "a034584a5c4a05056f7d7033b9e89fccc2cb3551";
  private static final Path PEER_POM = BenchOptions.ROOT.resolve("src/it/peer/pom.xml");

  private final BenchOptions options;
  private final Map<Contender, String> builds = new EnumMap<>(Contender.class);

  ContenderBuilds(BenchOptions options) {
    this.options = options;
    builds.put(Contender.FIRN, System.getenv().getOrDefault("FIRN", "./firn"));
  }

  void prepare(List<Contender> baselines) throws IOException, InterruptedException {
    Files.createDirectories(options.builds);
    for (Contender baseline : baselines) {
      if (!builds.containsKey(baseline)) {
        builds.put(baseline, baseline == Contender.RELEASE_ONE ? releaseOne() : peer(baseline));
      }
    }
  }

  /** A Firn's launcher, or a peer's class path. */
  String of(Contender contender) {
    return requireNonNull(builds.get(contender), () -> contender + " was not prepared");
  }

  private String peer(Contender peer) throws IOException, InterruptedException {
    // An edit of the POM changes the name.
    Path list =
        options.builds.resolve("%s-%x".formatted(peer, Files.readString(PEER_POM).hashCode()));
    if (!Files.exists(list)
        || !Stream.of(Files.readString(list).split(File.pathSeparator, -1))
            .allMatch(jar -> Files.exists(Path.of(jar)))) {
      execute(
          "the libraries of %s could not be fetched. That needs Maven and Maven Central."
              .formatted(peer),
          "mvn",
          "-B",
          "-q",
          "--file=" + PEER_POM,
          "--activate-profiles=" + peer,
          "-Dmdep.outputFile=" + list.toAbsolutePath());
    }
    return Files.readString(list);
  }

  private String releaseOne() throws IOException, InterruptedException {
    Path launcher = options.releaseOne == null ? checkOut() : options.releaseOne.toAbsolutePath();
    // A launcher in a checkout builds at its first start, which must not be a timed one.
    execute(launcher + " does not start.", launcher.toString(), "--version");
    return launcher.toString();
  }

  private Path checkOut() throws IOException, InterruptedException {
    Path home = options.builds.resolve("release-one").toAbsolutePath();
    if (!Files.exists(home)) {
      Path archive = options.builds.resolve("release-one.tar").toAbsolutePath();
      execute(
          "release one is built from commit %s, which git does not have here. In a shallow clone, run `git fetch --unshallow`. Otherwise unpack release 0.1.0 and name its firn script with --release-one, or leave release-one out of --contenders."
              .formatted(RELEASE_ONE.substring(0, 7)),
          "git",
          "-C",
          BenchOptions.ROOT.toString(),
          "archive",
          "--output=" + archive,
          RELEASE_ONE);
      Path unpacked = Files.createTempDirectory(options.builds, "unpacking");
      execute(archive + " could not be unpacked.", "tar", "-xf", "" + archive, "-C", "" + unpacked);
      Files.move(unpacked, home);
      Files.delete(archive);
    }
    return home.resolve("firn");
  }

  private static void execute(String failure, String... command)
      throws IOException, InterruptedException {
    Process process;
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new IOException(failure + "\n" + e.getMessage(), e);
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(failure + "\n" + output.strip());
    }
  }
}
