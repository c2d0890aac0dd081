package dev.firn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.ShutdownSignal;
import dev.firn.cli.connect.ImportCommand;
import dev.firn.cli.doctor.DoctorCommand;
import dev.firn.cli.setup.SetupCommand;
import dev.firn.cli.sql.SqlCommand;
import dev.firn.config.EngineDescriptor;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.Durations;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code firn} command. */
@Command(
    name = "firn",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    footerHeading = "%nExample:%n",
    footer = "  firn demo")
public final class Firn {
  private static final @Nullable String VERSION =
      Firn.class.getPackage().getImplementationVersion();

  /** The commands of the demo module, which the runtime archive leaves out. */
  private static final List<String> OPTIONAL_COMMANDS = List.of("demo", "sandbox");

  /** Read before the command line is, because the first logger fixes the levels. */
  @Option(
      names = "--verbose",
      scope = ScopeType.INHERIT,
      description = "Log more, with stack traces.")
  boolean verbose;

  @Option(
      names = "--log-json",
      scope = ScopeType.INHERIT,
      description = "Log one JSON object on each line, as the variable FIRN_LOG_JSON=true does.")
  boolean logJson;

  public static void main(String[] arguments) {
    if (List.of(arguments).contains("--log-json")
        || Boolean.parseBoolean(System.getenv("FIRN_LOG_JSON"))) {
      System.setProperty("firn.log.format", "json");
    }
    if (List.of(arguments).contains("--verbose")) {
      System.setProperty("firn.log.level", "debug");
      System.setProperty("firn.log.libraries", "warn");
      System.setProperty("firn.log.message", "%logger{1} %message%notEmpty{%n%throwable}");
    } else {
      java.util.logging.LogManager.getLogManager().reset();
      if (arguments.length > 0 && List.of("demo", "doctor").contains(arguments[0])) {
        System.setProperty("firn.log.level", "warn");
      }
    }
    PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    PrintWriter err = new PrintWriter(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    ShutdownSignal signal = ShutdownSignal.interruptOnSignal();
    signal.exit(execute(out, err, arguments));
  }

  /** Runs one command in this process, and returns its exit code. */
  public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    boolean verbose = List.of(arguments).contains("--verbose");
    try {
      CommandLine firn = commandLine();
      String name =
          Stream.of(arguments).filter(argument -> !argument.startsWith("-")).findFirst().orElse("");
      if (OPTIONAL_COMMANDS.contains(name) && !firn.getSubcommands().containsKey(name)) {
        throw new SettingsException(notInstalled("`firn " + name + "`"));
      }
      return firn.setOut(out)
          .setErr(err)
          .setCaseInsensitiveEnumValuesAllowed(true)
          .setExpandAtFiles(false)
          .setTrimQuotes(false)
          .registerConverter(Duration.class, Firn::duration)
          .setExecutionExceptionHandler(
              (failure, command, parsed) -> ExitCodes.report(failure, err, verbose))
          .execute(arguments);
    } catch (SettingsException | Error failure) {
      return ExitCodes.report(failure, err, verbose);
    } finally {
      out.flush();
      err.flush();
    }
  }

  /** The command with all its subcommands, those of other modules first. */
  public static CommandLine commandLine() {
    CommandLine firn = new CommandLine(new Firn());
    CommandSpec spec =
        firn.getCommandSpec().version("firn " + requireNonNullElse(VERSION, "(not packaged)"));
    String engines = EngineDescriptor.displayNames(" and ");
    spec.usageMessage()
        .description("Keeps Snowflake tables an exact, provable copy of " + engines + " tables.");
    ServiceLoader.load(Subcommand.class).forEach(firn::addSubcommand);
    Stream.of(
            new SetupCommand(),
            new DoctorCommand(),
            new TeardownCommand(),
            new RunCommand(),
            new StatusCommand(),
            new VerifyCommand(),
            new TraceCommand(),
            new PreviewCommand(),
            new SqlCommand(),
            new SnapshotCommand(),
            new PauseCommand(),
            new ResumeCommand(),
            new ReloadCommand(),
            new ImportCommand(),
            new DbtCommand(),
            new DeadLettersCommand(),
            new CompletionCommand(),
            new CommandLine.HelpCommand())
        .forEach(firn::addSubcommand);
    if (!firn.getSubcommands().keySet().containsAll(OPTIONAL_COMMANDS)) {
      spec.usageMessage().footer("  firn setup", "", notInstalled("`firn demo` or `firn sandbox`"));
    }
    return firn;
  }

  private static Duration duration(String text) {
    return Durations.parse(text)
        .orElseThrow(
            () -> new CommandLine.TypeConversionException("it must be " + Durations.EXPECTED));
  }

  private static String notInstalled(String commands) {
    return "This installation has no %s. The full archive, firn-%s.tar.gz, has the demo and the sandbox."
        .formatted(commands, requireNonNullElse(VERSION, "VERSION"));
  }
}
