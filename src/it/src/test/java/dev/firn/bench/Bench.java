package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalMySql;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code ./bench}. */
@Command(
    name = "bench",
    sortOptions = false,
    description =
        "Runs Firn and its baselines in turn on the same work, and prints ratios as Markdown.",
    footer = {
      "",
      "FIRN names the launcher to measure; by default ./firn. See docs/performance.md."
    })
final class Bench implements Callable<Integer> {
  private static final int FEWEST_ROWS = 10_000;
  private static final int MOST_ROWS = 100_000_000;
  private static final String METHOD =
      "Each contender is a process with a heap of 512 MB, on the same broker and database, and they take turns in rotating order. "
          + "Each is timed from outside, from its first record to its last as a read_committed reader could see them: "
          + "by end offsets for the peer, and by the state and board topics for Firn. "
          + "A sample ends after %d s. CPU is the contender's own. The stand-in's commit delay is zero. "
          + "A figure is the median of the passes (lowest to highest), and a ratio is taken pass by pass, against the tuned peer unless it says otherwise. "
          + "Each installation of Firn ends with `firn verify`. Passes: %d.";

  @Parameters(
      paramLabel = "SCENARIO",
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
  Set<Scenario> scenarios = EnumSet.allOf(Scenario.class);

  @Mixin BenchOptions options = new BenchOptions();

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  private interface Part {
    void run() throws Exception;
  }

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Bench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .registerConverter(Scenario.class, Scenario::named)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (options.rows < FEWEST_ROWS
        || options.rows > MOST_ROWS
        || options.passes < 1
        || options.rate < 0) {
      System.err.println(
          Report.text(
              "bench: --rows takes %,d to %,d, and --passes and --rate a number above 0.",
              FEWEST_ROWS, MOST_ROWS));
      return CommandLine.ExitCode.USAGE;
    }
    boolean onSources = scenarios.stream().anyMatch(Scenario::isForEachSource);
    if (onSources && options.sources.contains(LocalEngine.MYSQL) && LocalMySql.find().isEmpty()) {
      System.err.println(
          "bench: there is no mysqld. Name its folder in MYSQL_BIN, or add --source postgres.");
      return CommandLine.ExitCode.USAGE;
    }
    SharedServers lab = new SharedServers(options);
    Runtime.getRuntime().addShutdownHook(new Thread(lab::close));
    Report.paragraph(
        "Cores: %d. Java: %s.", Runtime.getRuntime().availableProcessors(), Runtime.version());
    if (onSources) {
      Report.paragraph(METHOD, Stopwatch.SAMPLE.toSeconds(), options.passes);
    }
    for (LocalEngine engine : options.sources) {
      run(lab, engine);
    }
    if (scenarios.contains(Scenario.BILL)) {
      section("bill", new Bill()::run);
    }
    if (scenarios.contains(Scenario.ROUND_TRIPS)) {
      section("round-trips", new BillRoundTrips(lab)::run);
    }
    return CommandLine.ExitCode.OK;
  }

  private void run(SharedServers lab, LocalEngine engine) throws Exception {
    String source = engine == LocalEngine.POSTGRES ? "PostgreSQL" : "MySQL";
    for (BenchOptions.Width width : options.tables) {
      throughput(lab, engine, source, TableProfile.valueOf(width.name()));
    }
    if (scenarios.contains(Scenario.LATENCY)) {
      section("latency: " + source, new Latency(lab, engine)::run);
    }
    boolean memory = scenarios.contains(Scenario.MEMORY);
    boolean growth = scenarios.contains(Scenario.GROWTH);
    if (memory || growth) {
      section(
          (!growth ? "memory: " : memory ? "memory and growth: " : "growth: ") + source,
          () -> new Scale(lab, engine).run(memory, growth));
    }
    if (scenarios.contains(Scenario.TABLES)) {
      section("tables: " + source, new ManyTablesScenario(lab, engine)::some);
    }
    if (scenarios.contains(Scenario.MANY_TABLES)) {
      section("many-tables: " + source, new ManyTablesScenario(lab, engine)::many);
    }
  }

  /** The backlog goes on with the table and the installations that the first load leaves. */
  private void throughput(SharedServers lab, LocalEngine engine, String source, TableProfile shape)
      throws Exception {
    boolean withFirstLoad = scenarios.contains(Scenario.FIRST_LOAD);
    boolean withBacklog = scenarios.contains(Scenario.BACKLOG);
    if (!withFirstLoad && !withBacklog) {
      return;
    }
    try (Dataset data = lab.dataset(engine, shape, shape.rows(options.rows))) {
      String work =
          Report.text(
              "%s, %,d %s rows", source, data.rows(), shape.name().toLowerCase(Locale.ROOT));
      List<Installation> loaded = new ArrayList<>();
      if (withFirstLoad) {
        section(
            "first-load: " + work,
            () ->
                new FirstLoad(lab, data).run(withBacklog ? Optional.of(loaded) : Optional.empty()));
      }
      if (withBacklog) {
        section("backlog: " + work, () -> new BacklogScenario(lab, data).run(loaded));
      }
    }
  }

  private static void section(String title, Part part) throws Exception {
    Report.heading("%s", title);
    long start = System.nanoTime();
    part.run();
    Report.paragraph("This took %.0f s.", (System.nanoTime() - start) / 1e9);
  }
}
