package dev.firn.demo;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.TableState;
import dev.firn.cli.Subcommand;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PrintingCommand;
import dev.firn.cli.command.ShutdownSignal;
import dev.firn.cli.sql.ResultFormat;
import dev.firn.cli.text.FindingsText;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.demo.database.LocalDatabase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.verify.ApplyWaiter;
import dev.firn.verify.TableFinding;
import dev.firn.verify.Verifier;
import dev.firn.verify.VerifyLevel;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Replicates a sample database into a local Snowflake stand-in, and verifies the copy.",
    footer = "  firn demo --source mysql --keep")
public final class DemoCommand extends PrintingCommand implements Subcommand {
  private static final Duration TIME_LIMIT = Duration.ofMinutes(5);
  private static final Duration LIVE = Duration.ofSeconds(5);

  private static final String QUERY =
      """
      SELECT p.CITY, COUNT(DISTINCT o.ID) AS ORDERS, SUM(l.QUANTITY * l.PRICE) AS REVENUE
      FROM SHOP.PEOPLE p
        JOIN SHOP.ORDERS o ON o.PERSON_ID = p.ID
        JOIN SHOP.ORDER_LINES l ON l.ORDER_ID = o.ID
      GROUP BY p.CITY ORDER BY REVENUE DESC""";

  @Option(
      names = "--source",
      paramLabel = "ENGINE",
      description = "postgres (the default), or mysql or mariadb, which must be installed.")
  LocalEngine engine = LocalEngine.POSTGRES;

  @Option(names = "--keep", description = "Keep running afterwards, so that you can explore.")
  boolean keep;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException, ExecutionException {

    Path dir = Files.createTempDirectory("firn-demo");
    try {
      return run(dir) ? ExitCodes.OK : ExitCodes.FOUND_FAULT;
    } finally {
      opened.forEach(part -> Utils.closeQuietly(part, "a part of the demo"));
      Utils.delete(dir.toFile());
    }
  }

  /** Returns whether the copy was proved equal. */
  private boolean run(Path dir)
      throws IOException, SQLException, InterruptedException, ExecutionException {
    PrintWriter progress = err();
    progress.printf("Starting %s, Kafka and the Snowflake stand-in%n", engine.displayName);
    LocalDatabase database = open(engine.start(dir.resolve("source")));
    Sandbox sandbox = open(Sandbox.start(dir.resolve("sandbox")));
    try (Connection admin = database.connect("");
        Statement statement = admin.createStatement()) {
      statement.execute("CREATE DATABASE " + ShopDatabase.DATABASE);
    }
    ShopDatabase shop = new ShopDatabase(open(database.connect(ShopDatabase.DATABASE)));
    long rows = shop.open(engine);
    Pipeline pipeline = open(new Pipeline(settings(dir, database, sandbox)));
    SourceSettings source = pipeline.sources().get(0);

    ShopWorkload workload = open(new ShopWorkload(shop));
    progress.println(
        "The shop is open: people, orders and order lines are changing while Firn starts");
    PipelineRunner runner =
        open(PipelineRunner.serve(pipeline, EnumSet.allOf(PipelineStage.class)));
    String page = runner.address() + "/";
    progress.println("Its status page is at " + page);
    showFirstLoad(pipeline.buffer(source.name()), runner, rows);
    progress.println("Following the shop's inserts, updates and deletes");
    TimeUnit.MILLISECONDS.sleep(LIVE.toMillis());

    progress.printf(
        Locale.ROOT,
        "The shop has closed after %,d changes. Comparing every cell%n%n",
        workload.finish());

    List<TableFinding> findings;
    try (Verifier verifier = pipeline.verifier(source)) {
      ApplyWaiter.Result wait = verifier.awaitApplied(table -> true, TIME_LIMIT);
      findings = verifier.verify(table -> true, VerifyLevel.CELLS, false, wait);
    }
    FindingsText.print(out(), findings);
    out().printf("%n%s%n%n", QUERY);
    try (Connection warehouse = pipeline.snowflake().connect("demo")) {
      ResultFormat.TABLE.run(warehouse, QUERY, out());
    }
    if (keep) {
      printNextSteps(page, ShellQuoting.quote(dir.resolve("demo.properties")));
      ShutdownSignal.awaitSignal();
    }
    return findings.stream()
        .allMatch(
            finding -> finding.result() == TableFinding.Result.EQUAL && finding.pending() == 0);
  }

  /** Says how to explore what is still running. */
  private void printNextSteps(String page, String settingsFile) {
    println(
        """

        Everything stays up until Ctrl-C. The source's address and password are in the settings file. Try:

          %1$s in a browser
          ./firn status --config %2$s
          ./firn sql --config %2$s 'SELECT * FROM SHOP.PEOPLE LIMIT 5'
          ./firn verify --wait 1m --config %2$s"""
            .formatted(page, settingsFile));
  }

  private static Settings settings(Path dir, LocalDatabase database, Sandbox sandbox)
      throws IOException {
    Map<String, String> own = new TreeMap<>();
    own.put("source.shop.url", database.url(ShopDatabase.DATABASE));
    own.put("source.shop.password", database.password());
    own.put("http.port", "0");
    own.put("snowflake.table-name", "{source}.{table}");
    Path file = Sandbox.writeSettings(dir.resolve("demo.properties"), own);
    Files.write(file, Files.readAllLines(sandbox.settingsFile()), StandardOpenOption.APPEND);
    return Settings.load(List.of(file), Map.of());
  }

  /** Counts the rows in Kafka, and ends once they are in their tables. */
  private void showFirstLoad(SourceBuffer buffer, PipelineRunner runner, long rows)
      throws InterruptedException {
    ProgressBar bar = new ProgressBar(err(), "First load");
    Instant deadline = Instant.now().plus(TIME_LIMIT);
    boolean reading = true;
    while (Instant.now().isBefore(deadline)) {
      if (runner.refusal().isDone()) {
        throw runner.refusal().join();
      }
      Collection<TableState> tables = buffer.state().tableStates().values();
      Collection<AppliedTable> applied =
          buffer.controlTopic().read(ControlEntry.APPLIED_TABLES).values();
      if (reading
          && !tables.isEmpty()
          && tables.stream().allMatch(table -> table.baseline() != null)) {
        reading = false;
        bar.finish(rows);
        err().println("The rows are in Kafka. Landing them, and merging them into their tables");
      }
      if (reading) {
        long read = tables.stream().mapToLong(TableState::records).sum();
        bar.show(Math.min(read, rows - 1), rows);
      } else if (applied.stream().filter(table -> table.watermark() > 0).count() == tables.size()) {
        return;
      }
      TimeUnit.MILLISECONDS.sleep(100);
    }
    throw new IllegalStateException(
        "The first load did not end within five minutes. Run the demo with --verbose to see why.");
  }

  private <T extends AutoCloseable> T open(T resource) {
    opened.push(resource);
    return resource;
  }
}
