package dev.firn.cli;

import dev.firn.config.CamelKMount;
import dev.firn.wiring.UserRoutes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The {@code --routes} and {@code --kamelets} options. */
final class RoutesOption {
  @Option(
      names = "--routes",
      paramLabel = "DIR",
      description =
          "A folder of your own routes in YAML. One with a built-in route's id replaces it.")
  List<Path> routes = new ArrayList<>();

  @Option(
      names = "--kamelets",
      paramLabel = "DIR",
      description =
          "A folder of your own kamelets. One with a built-in kamelet's name replaces it.")
  List<Path> kamelets = new ArrayList<>();

  UserRoutes read() {
    List<Path> mounted = CamelKMount.routes(System.getenv());
    return UserRoutes.read(Stream.concat(mounted.stream(), routes.stream()).toList(), kamelets);
  }
}
