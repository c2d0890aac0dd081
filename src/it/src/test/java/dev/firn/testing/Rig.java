package dev.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.cli.Firn;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.status.SourceStatus;
import dev.firn.status.TableStatus;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * A whole pipeline from a real database through Kafka into the stand-in, run in this process and
 * driven by Firn's own commands. Tables go to a warehouse schema named like the database.
 */
public final class Rig implements AutoCloseable {
  public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("firn.patience", 120));

  /** How a command ended. */
  public record Ended(int code, String out, String err) {
    public JsonNode json() {
      return RecordFormat.read(out.getBytes(UTF_8), JsonNode.class);
    }
  }

  public final Database source;

  private final Map<String, String> settings = new TreeMap<>();
  private final Deque<AutoCloseable> running = new ArrayDeque<>();
  private final Path dir;
  private UserRoutes routes = UserRoutes.NONE;
  private PipelineRunner latest;
  private Pipeline view;
  private Connection warehouse;

  public Rig(LocalEngine engine) throws IOException {
    this(Database.of(engine));
  }

  public Rig(Database source) throws IOException {
    this.source = source;
    this.dir = Files.createTempDirectory("firn-test");
    settings.putAll(SharedStandIn.get().settings());
    settings.putAll(source.settings());
    settings.put("kafka.brokers", Servers.kafka().address());
    settings.put("snowflake.table-name", schema() + ".{table}");
    settings.put("apply.interval", "300ms");
    settings.put("http.port", "0");
    settings.put("data.dir", dir.resolve("data").toString());
  }

  /** Takes effect at the next start. */
  public Rig set(String key, String value) {
    settings.put(key, value);
    closeView();
    return this;
  }

  /** As {@code --routes} does, from the next start on. The folders may hold kamelets too. */
  public Rig routes(Path... folders) {
    routes = UserRoutes.read(List.of(folders), List.of());
    closeView();
    return this;
  }

  /** Adds a table rule, given as keys and values in turn. */
  public Rig rule(String table, String... keysAndValues) {
    set("table." + table + ".match", name(table));
    for (int i = 0; i < keysAndValues.length; i += 2) {
      set("table." + table + "." + keysAndValues[i], keysAndValues[i + 1]);
    }
    return this;
  }

  public String schema() {
    return "W_" + source.name().toUpperCase(Locale.ROOT);
  }

  public TableId id(String table) {
    return new TableId("src", source.schema(), table);
  }

  /** As commands take it. */
  public String name(String table) {
    return id(table).toString();
  }

  public Map<String, String> settings() {
    return Map.copyOf(settings);
  }

  public Path settingsFile() {
    try {
      return Sandbox.writeSettings(dir.resolve("firn.properties"), settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Starts the stages, or all of them, beside any that are running. Closing the result stops them.
   */
  public AutoCloseable start(PipelineStage... stages) {
    Pipeline pipeline = pipeline();
    PipelineRunner runner =
        PipelineRunner.start(
            pipeline, stages.length == 0 ? EnumSet.allOf(PipelineStage.class) : Set.of(stages));
    AutoCloseable stop =
        () -> {
          try (pipeline) {
            runner.close();
          }
        };
    running.push(stop);
    latest = runner;
    return () -> {
      running.remove(stop);
      stop.close();
    };
  }

  /** Starts everything as {@code run} does, with the HTTP server. */
  public Web serve() {
    Pipeline pipeline = pipeline();
    running.push(pipeline);
    latest = PipelineRunner.serve(pipeline, EnumSet.allOf(PipelineStage.class));
    running.push(latest);
    return new Web(latest.address());
  }

  /** Starts everything, and waits for the first load. */
  public Rig load() {
    start();
    assertExact();
    return this;
  }

  /** Of the stages that were started last. */
  public boolean isHealthy() {
    return latest.isHealthy();
  }

  public void stop() {
    while (!running.isEmpty()) {
      Utils.closeQuietly(running.pop(), "the pipeline");
    }
  }

  public Ended firn(String command, String... arguments) {
    List<String> line = new ArrayList<>(List.of(command, "--config", settingsFile().toString()));
    line.addAll(List.of(arguments));
    return command(line.toArray(String[]::new));
  }

  public static Ended command(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int code = Firn.execute(new PrintWriter(out), new PrintWriter(err), arguments);
    return new Ended(code, out.toString(), err.toString());
  }

  /** Waits for all that is committed, and finds every cell equal with nothing excused. */
  public void assertExact(String... tables) {
    assertVerified(Stream.of(tables).map(this::name));
  }

  /** The same for the live views, without a round unless they need one. */
  public void assertLiveViewsExact(String... tables) {
    assertVerified(Stream.concat(Stream.of("--live"), Stream.of(tables).map(this::name)));
  }

  private void assertVerified(Stream<String> arguments) {
    Ended verify =
        firn(
            "verify",
            Stream.concat(Stream.of("--json", "--wait", PATIENCE.toSeconds() + "s"), arguments)
                .toArray(String[]::new));
    if (verify.code() != 0) {
      throw new AssertionError(verify + "\n" + firn("status").out());
    }
    assertThat(verify.json().get("tables"))
        .isNotEmpty()
        .allSatisfy(
            table -> {
              assertThat(table.get("pending").asLong()).as(table.toString()).isZero();
              assertThat(
                      table.get("result").asText().equals("equal")
                          || table.get("note").asText().startsWith("A log"))
                  .as(table.toString())
                  .isTrue();
            });
  }

  /** Runs a statement in the tables' warehouse schema; rows come with bars between their values. */
  public List<String> warehouse(String sql) {
    try {
      if (warehouse == null || !warehouse.isValid(5)) {
        warehouse = view().snowflake().connect("test");
      }
      try (Statement statement = warehouse.createStatement()) {
        statement.execute("CREATE SCHEMA IF NOT EXISTS " + schema());
        statement.execute("USE SCHEMA " + schema());
        if (!sql.matches("(?s)\\s*(SELECT|WITH|SHOW|DESC).*")) {
          statement.execute(sql);
          return List.of();
        }
      }
      return Database.rows(warehouse, sql);
    } catch (SQLException e) {
      throw new IllegalStateException(sql + ": " + e.getMessage(), e);
    }
  }

  /** Unlike {@link #assertExact}, this asks nothing of the pipeline. */
  public void awaitWarehouse(String sql, String... rows) {
    eventually(() -> assertThat(warehouse(sql)).containsExactly(rows));
  }

  public static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .ignoreExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(150))
        .atMost(PATIENCE)
        .untilAsserted(assertion);
  }

  public SourceBuffer buffer() {
    return view().buffer("src");
  }

  public SourceStatus status() {
    return SourceStatus.read(buffer());
  }

  public TableStatus status(String table) {
    return status().tables().stream()
        .filter(each -> each.table().equals(name(table)))
        .findFirst()
        .orElseThrow();
  }

  public TableState captured(String table) {
    return buffer().state().checkpoint().orElseThrow().tables().get(id(table));
  }

  public String problem(PipelineStage stage) {
    return status().stage(stage).problem();
  }

  private Pipeline view() {
    if (view == null) {
      view = pipeline();
    }
    return view;
  }

  private Pipeline pipeline() {
    return new Pipeline(
        Settings.load(List.of(settingsFile()), Map.of(), routes.placeholders()), routes);
  }

  private void closeView() {
    Utils.closeQuietly(view, "the test's clients");
    view = null;
  }

  @Override
  public void close() throws IOException {
    SharedStandIn.get().faults().reset();
    stop();
    Utils.closeQuietly(warehouse, "the test's session");
    closeView();
    source.close();
    Utils.delete(dir.toFile());
  }
}
