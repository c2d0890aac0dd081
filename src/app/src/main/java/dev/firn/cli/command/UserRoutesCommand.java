package dev.firn.cli.command;

import dev.firn.config.properties.CamelKMount;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingsLoader;
import dev.firn.wiring.userroutes.UserRoutes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** A command that also takes the user's own routes and kamelets. */
public abstract class UserRoutesCommand extends PipelineCommand {
  @Option(
      names = "--routes",
      paramLabel = "DIR",
      description =
          "A folder of your own YAML routes, in addition to routes.dir. A route with a built-in route's id replaces it.")
  List<Path> routes = new ArrayList<>();

  @Option(
      names = "--kamelets",
      paramLabel = "DIR",
      description =
          "A folder of your own kamelets, in addition to kamelets.dir. A kamelet with a built-in one's name replaces it.")
  List<Path> kamelets = new ArrayList<>();

  @Override
  public Optional<UserRoutes> userRoutes() {
    Stream<Path> mounted = CamelKMount.routes(System.getenv()).stream();
    return Optional.of(
        UserRoutes.read(
            Stream.concat(mounted, folders(SettingKey.ROUTES_DIR, routes)).toList(),
            folders(SettingKey.KAMELETS_DIR, kamelets).toList()));
  }

  /** An option adds to the setting, so that it cannot drop a mask by accident. */
  private Stream<Path> folders(SettingKey key, List<Path> given) {
    Set<Path> seen = new HashSet<>();
    return Stream.concat(
            SettingsLoader.foldersIn(key, settingsInFiles(), System.getenv()).stream(),
            given.stream())
        .filter(folder -> seen.add(folder.toAbsolutePath().normalize()));
  }
}
