package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalMySql;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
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
  private static final int SMALLEST_SIZE = 100;
  private static final int WARM_UP_ROWS = 100_000;

  @Parameters(
      paramLabel = "SCENARIO",
      description = "Any of ${COMPLETION-CANDIDATES}. Default: the first six.")
  Set<Scenario> scenarios = EnumSet.range(Scenario.STAGED, Scenario.TABLES);

  @Mixin BenchOptions options = new BenchOptions();

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  private final List<String> failed = new ArrayList<>();

  private interface Part {
    void run() throws Exception;
  }

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Bench()).setCaseInsensitiveEnumValuesAllowed(true).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (options.rows < FEWEST_ROWS
        || options.rows > MOST_ROWS
        || options.passes < 1
        || options.rate < 0
        || options.tableCount <= ManyTablesScenario.BUSY
        || options.sizes.stream().anyMatch(size -> size < SMALLEST_SIZE)) {
      return refuse(
          "--rows takes %,d to %,d, --sizes %d or more, --table-count more than %d, and --passes and --rate a number above 0.",
          FEWEST_ROWS, MOST_ROWS, SMALLEST_SIZE, ManyTablesScenario.BUSY);
    }
    if (!scenariosOn(LocalEngine.MYSQL).isEmpty() && LocalMySql.find().isEmpty()) {
      return refuse("there is no mysqld. Name its folder in MYSQL_BIN, or add --source postgres.");
    }
    ContenderBuilds builds = new ContenderBuilds(options);
    try {
      for (Scenario scenario : scenarios) {
        builds.prepare(scenario.baselines().stream().filter(options.contenders::contains).toList());
      }
    } catch (IOException e) {
      return refuse("%s", e.getMessage());
    }
    SharedServers lab = new SharedServers(options, builds);
    Runtime.getRuntime().addShutdownHook(new Thread(lab::close));
    Report.paragraph(
        "Cores: %d. Java: %s. Passes: %d. The method is in docs/performance.md.",
        Runtime.getRuntime().availableProcessors(), Runtime.version(), options.passes);
    if (options.contenders.size() > 1
        && scenarios.stream().anyMatch(s -> !s.baselines().isEmpty())) {
      warmUp(lab);
    }
    for (LocalEngine engine : List.of(LocalEngine.POSTGRES, LocalEngine.MYSQL)) {
      run(lab, engine, scenariosOn(engine));
    }
    if (scenarios.contains(Scenario.INTERFACES)) {
      section("interfaces", new InterfacesScenario(lab)::run);
    }
    if (scenarios.contains(Scenario.BILL)) {
      section("bill", new Bill()::run);
    }
    if (scenarios.contains(Scenario.ROUND_TRIPS)) {
      section("round-trips", new BillRoundTrips(lab)::run);
    }
    lab.targets().print();
    failed.forEach(title -> Report.paragraph("**Failed: %s**", title));
    return failed.isEmpty() ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  /** Or whoever goes first would pay for the start of the broker's and the stand-in's code. */
  private void warmUp(SharedServers lab) throws Exception {
    LocalEngine engine = options.sources.isEmpty() ? LocalEngine.POSTGRES : options.sources.get(0);
    int rows = Math.min(options.rows, WARM_UP_ROWS);
    try (Dataset data = lab.dataset(engine, TableProfile.NARROW, rows);
        Installation firn = new Installation(lab, data)) {
      ContenderProcess run = firn.run();
      firn.timeFirstLoad(run, rows);
      data.change(rows, 1);
      firn.verify(run);
    }
  }

  /** Only the first load has targets for MySQL, so the rest runs there on request. */
  private List<Scenario> scenariosOn(LocalEngine engine) {
    return scenarios.stream()
        .filter(Scenario::isForEachSource)
        .filter(
            scenario ->
                options.sources.isEmpty()
                    ? engine == LocalEngine.POSTGRES || scenario == Scenario.STAGED
                    : options.sources.contains(engine))
        .toList();
  }

  private void run(SharedServers lab, LocalEngine engine, List<Scenario> chosen) {
    String source = engine == LocalEngine.POSTGRES ? "PostgreSQL" : "MySQL";
    for (BenchOptions.Width width : options.tables) {
      TableProfile shape = TableProfile.valueOf(width.name());
      String table = source + ", " + Scenario.spelling(width);
      FirstLoad firstLoad = new FirstLoad(lab, engine, shape, table, chosen);
      if (firstLoad.hasWork()) {
        section("First load: " + table, firstLoad::run);
      }
      BacklogScenario backlog = new BacklogScenario(lab, engine, shape, table, chosen);
      if (backlog.hasWork()) {
        section("Backlog: " + table, backlog::run);
      }
    }
    if (chosen.contains(Scenario.TABLES)) {
      section("tables: " + source, new ManyTablesScenario(lab, engine, source)::run);
    }
    if (chosen.contains(Scenario.LATENCY)) {
      section("latency: " + source, new Latency(lab, engine)::run);
    }
    if (chosen.contains(Scenario.LIVE)) {
      section("live: " + source, new Latency(lab, engine)::runLive);
    }
    if (chosen.contains(Scenario.MEMORY)) {
      section("memory: " + source, new MemoryScenario(lab, engine)::run);
    }
  }

  /** A failure does not cost the figures of the other sections. */
  private void section(String title, Part part) {
    Report.heading("%s", title);
    long start = System.nanoTime();
    try {
      part.run();
    } catch (Exception e) {
      failed.add(title);
      e.printStackTrace(System.out);
    }
    Report.paragraph("This took %.0f s.", (System.nanoTime() - start) / 1e9);
  }

  private static int refuse(String format, Object... values) {
    System.err.println("bench: " + Report.text(format, values));
    return CommandLine.ExitCode.USAGE;
  }
}
