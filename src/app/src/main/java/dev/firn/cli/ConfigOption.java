package dev.firn.cli;

import dev.firn.config.Settings;
import dev.firn.config.UserKeys;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.UserRoutes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The {@code --config} option. */
final class ConfigOption {

  private static final Path DEFAULT = Path.of("config", "application.properties");

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A settings file. Repeat it, and later files win. Default: config/application.properties.")
  List<Path> files = new ArrayList<>();

  /** For a command that is not told of the user's routes, whose settings it must let pass. */
  Pipeline open() {
    return new Pipeline(Settings.load(chosen(), System.getenv(), UserKeys.in(chosen())));
  }

  Pipeline open(UserRoutes routes) {
    return new Pipeline(Settings.load(chosen(), System.getenv(), routes.placeholders()), routes);
  }

  /** Without a file, the environment may hold all the settings. */
  private List<Path> chosen() {
    return files.isEmpty() && Files.exists(DEFAULT) ? List.of(DEFAULT) : files;
  }
}
