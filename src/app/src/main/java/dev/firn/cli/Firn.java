package dev.firn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.firn.config.Durations;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code firn} command. */
@Command(
    name = "firn",
    description = "Keeps Snowflake tables an exact, provable copy of PostgreSQL and MySQL tables.",
    mixinStandardHelpOptions = true,
    versionProvider = Firn.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      DemoCommand.class,
      SandboxCommand.class,
      SetupCommand.class,
      DoctorCommand.class,
      TeardownCommand.class,
      RunCommand.class,
      StatusCommand.class,
      VerifyCommand.class,
      PreviewCommand.class,
      SqlCommand.class,
      SnapshotCommand.class,
      PauseCommand.class,
      ResumeCommand.class,
      ReloadCommand.class,
      ImportCommand.class,
      DeadLettersCommand.class
    },
    footer = {"", "Example:", "  firn demo"})
public final class Firn {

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
    boolean verbose = List.of(arguments).contains("--verbose");
    if (verbose) {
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
    Termination termination = Termination.interruptOnSignal();
    termination.exit(execute(out, err, arguments));
  }

  /** Runs one command in this process, and returns its exit code. */
  public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    boolean verbose = List.of(arguments).contains("--verbose");
    try {
      return new CommandLine(new Firn())
          .setOut(out)
          .setErr(err)
          .setCaseInsensitiveEnumValuesAllowed(true)
          .setExpandAtFiles(false)
          .setTrimQuotes(false)
          .registerConverter(
              Duration.class,
              text ->
                  Durations.parse(text)
                      .orElseThrow(
                          () ->
                              new CommandLine.TypeConversionException(
                                  "it must be " + Durations.EXPECTED)))
          .setExecutionExceptionHandler(
              (failure, command, parsed) -> Exit.report(failure, err, verbose))
          .execute(arguments);
    } catch (Error failure) {
      return Exit.report(failure, err, verbose);
    } finally {
      out.flush();
      err.flush();
    }
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "firn "
            + requireNonNullElse(
                Firn.class.getPackage().getImplementationVersion(), "(not packaged)")
      };
    }
  }
}
