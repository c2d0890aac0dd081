package dev.firn.cli.command;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Where a command finds its settings without {@code --config}. */
public final class DefaultSettingsFiles {
  private static final Path OF_SETUP = Path.of("setup", "firn.properties");
  private static final Path USUAL = Path.of("config", "application.properties");
  private static final String DEFINES_A_PIPELINE =
      "FIRN_(SOURCE_.+_URL|TOPIC_.+_MATCH|INGEST_.+_TOPIC)";

  private DefaultSettingsFiles() {}

  /** Empty where the environment has to hold all the settings. */
  public static List<Path> find(Path workingDirectory, Map<String, String> environment) {
    String named = environment.getOrDefault("FIRN_CONFIG", "").strip();
    if (!named.isEmpty()) {
      return Stream.of(named.split(File.pathSeparator, -1))
          .filter(file -> !file.isEmpty())
          .map(Path::of)
          .toList();
    }
    // What setup once wrote must not join a pipeline that has since moved into variables.
    boolean isInVariables =
        environment.keySet().stream().anyMatch(name -> name.matches(DEFINES_A_PIPELINE));
    return (isInVariables ? Stream.of(USUAL) : Stream.of(USUAL, OF_SETUP))
        .map(workingDirectory::resolve)
        .filter(Files::exists)
        .limit(1)
        .toList();
  }
}
