package dev.firn.cli.command;

import dev.firn.buffer.control.IssuedCommand;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsLoader;
import dev.firn.status.CommandHistoryEntry;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.userroutes.UserRoutes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command that works on the pipeline which {@code --config} describes. */
public abstract class PipelineCommand extends PrintingCommand {
  private static final Path DEFAULT = Path.of("config", "application.properties");

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A settings file. Repeat it, and later files win. Default: config/application.properties.")
  List<Path> files = new ArrayList<>();

  /** Returns the exit code. */
  public abstract int run(Pipeline pipeline) throws Exception;

  /** Empty for a command that is not told of the user's routes, whose settings it must let pass. */
  public Optional<UserRoutes> userRoutes() {
    return Optional.empty();
  }

  @Override
  public Integer call() throws Exception {
    // Without a file, the environment may hold all the settings.
    List<Path> chosen = files.isEmpty() && Files.exists(DEFAULT) ? List.of(DEFAULT) : files;
    Optional<UserRoutes> routes = userRoutes();
    Set<String> userKeys =
        routes.map(UserRoutes::placeholders).orElseGet(() -> SettingsLoader.userKeysIn(chosen));
    Settings settings = Settings.load(chosen, System.getenv(), userKeys);
    try (Pipeline pipeline = new Pipeline(settings, routes.orElse(UserRoutes.NONE))) {
      return run(pipeline);
    }
  }

  /** Notes who runs this command, before it changes anything. Options' values may quote rows. */
  public final IssuedCommand recordInJournal(Pipeline pipeline) {
    CommandLine.ParseResult given = commandLine().getParseResult();
    Set<String> words = new LinkedHashSet<>(List.of(given.commandSpec().qualifiedName()));
    given.matchedPositionalsSet().forEach(each -> words.addAll(each.originalStringValues()));
    given.matchedOptions().forEach(option -> words.add(option.longestName()));
    words.remove("--config");
    return CommandHistoryEntry.post(pipeline.journal(), String.join(" ", words));
  }
}
