package dev.firn.cli.command;

import dev.firn.buffer.control.IssuedCommand;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingsFile;
import dev.firn.config.properties.SettingsLoader;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.status.CommandHistoryEntry;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.userroutes.UserRoutes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command that works on the pipeline which {@code --config} describes. */
public abstract class PipelineCommand extends PrintingCommand {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A settings file. Repeat it, and later files win. Default: those in FIRN_CONFIG, config/application.properties or setup/firn.properties.")
  List<Path> files = new ArrayList<>();

  private @Nullable List<SettingValue> inFiles;
  private @Nullable CommandHistoryEntry journalEntry;

  /** Returns the exit code. */
  public abstract int run(Pipeline pipeline) throws Exception;

  /** Empty for a command that is not told of the user's routes, whose settings it must let pass. */
  public Optional<UserRoutes> userRoutes() {
    return Optional.empty();
  }

  @Override
  public Integer call() throws Exception {
    List<SettingValue> listed = settingsInFiles();
    Optional<UserRoutes> routes = userRoutes();
    Set<String> userKeys =
        routes.map(UserRoutes::placeholders).orElseGet(() -> SettingsLoader.userKeysIn(listed));
    Settings settings = Settings.of(listed, System.getenv(), userKeys);
    try (Pipeline pipeline = new Pipeline(settings, routes.orElse(UserRoutes.NONE))) {
      int code = run(pipeline);
      if (journalEntry != null && (code == ExitCodes.OK || code == ExitCodes.FOUND_FAULT)) {
        journalEntry.finished().post(pipeline.journal());
      }
      return code;
    }
  }

  /** Read once, since a file may be a pipe. */
  final List<SettingValue> settingsInFiles() {
    if (inFiles == null) {
      inFiles =
          SettingsFile.readAll(
              files.isEmpty() ? DefaultSettingsFiles.find(Path.of(""), System.getenv()) : files);
    }
    return inFiles;
  }

  /** Notes who runs this command, before it changes anything. Options' values may quote rows. */
  public final IssuedCommand recordInJournal(Pipeline pipeline) {
    CommandLine.ParseResult given = commandLine().getParseResult();
    Set<String> words = new LinkedHashSet<>(List.of(given.commandSpec().qualifiedName()));
    given
        .matchedPositionalsSet()
        .forEach(
            each ->
                each.originalStringValues().forEach(word -> words.add(ShellQuoting.quote(word))));
    given.matchedOptions().forEach(option -> words.add(option.longestName()));
    words.remove("--config");
    journalEntry = CommandHistoryEntry.begun(String.join(" ", words));
    journalEntry.post(pipeline.journal());
    return new IssuedCommand(journalEntry.by(), journalEntry.at());
  }
}
