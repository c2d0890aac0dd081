package dev.firn.bench;

import dev.firn.demo.Sandbox;
import dev.firn.kafka.SourceTopics;
import dev.firn.standin.StandIn;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One installation of Firn at its default settings, with a stand-in of its own in this process. */
final class Installation implements AutoCloseable {
  private static final String SOURCE = "src";

  private final SharedServers lab;
  private final Dataset data;
  private final Path dir;
  private final String name;
  private final StandIn standIn;
  private final Path settings;
  private final ProgressWatch progress;
  private final List<ContenderProcess> children = new ArrayList<>();
  private boolean closed;

  Installation(SharedServers lab, Dataset data) throws IOException {
    this(lab, data, Map.of());
  }

  /** In further settings, the source is called {@code src}. */
  Installation(SharedServers lab, Dataset data, Map<String, String> further) throws IOException {
    this.lab = lab;
    this.data = data;
    dir = lab.folder("firn");
    name = dir.getFileName().toString();
    standIn = StandIn.start(dir.resolve("snowflake"));
    standIn.faults().commitDelay(Duration.ZERO);
    Map<String, String> all = data.database().settings();
    all.putAll(standIn.settings());
    all.putAll(Map.of("name", name, "kafka.brokers", lab.brokers(), "http.port", "0"));
    all.putAll(further);
    settings = Sandbox.writeSettings(dir.resolve("firn.properties"), all);
    progress = new ProgressWatch(lab.brokers(), new SourceTopics(name, SOURCE));
  }

  String name() {
    return name;
  }

  StandIn standIn() {
    return standIn;
  }

  ProgressWatch progress() {
    return progress;
  }

  /** Starts {@code firn run} with these stages, or with all. */
  ContenderProcess run(String... stages) throws IOException {
    return stages.length == 0
        ? launch(lab.options().runOptions, "run")
        : launch(lab.options().runOptions, "run", "--only", String.join(",", stages));
  }

  /** Starts {@code firn verify}, which needs a {@code run} beside it. */
  ContenderProcess startVerify() throws IOException {
    return launch("", "verify", "--wait", "1h");
  }

  /** Ends a {@code run} of all stages with {@code firn verify}. A difference is an exception. */
  void verify(ContenderProcess run) throws Exception {
    startVerify().requireSuccessBeside(run);
    run.close();
  }

  /** Has what is committed applied without waiting for the interval. */
  void applyNow(ContenderProcess run) throws Exception {
    launch("", "verify", "--wait", "1h", "--level", "count").requireSuccessBeside(run);
  }

  static Path gcLog(Path log) {
    return Path.of(log + ".gc");
  }

  private ContenderProcess launch(String javaOptions, String... arguments) throws IOException {
    Path log = lab.log(name + "-" + (children.size() + 1) + "-" + arguments[0]);
    ProcessBuilder command = new ProcessBuilder(System.getenv().getOrDefault("FIRN", "./firn"));
    command.command().addAll(List.of(arguments));
    command.command().addAll(List.of("--config", settings.toString()));
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    command
        .environment()
        .put(
            "JAVA_OPTS",
            ContenderProcess.HEAP
                + " -Xlog:gc:file="
                + gcLog(log)
                + "::filecount=0 "
                + javaOptions);
    children.add(new ContenderProcess(command, log));
    return children.get(children.size() - 1);
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      children.forEach(ContenderProcess::close);
      progress.close();
      standIn.close();
      data.dropSlot(name + "_" + SOURCE);
      lab.clear(dir);
    }
  }
}
