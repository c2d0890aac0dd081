package dev.firn.bench;

import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.CaptureRequest;
import dev.firn.demo.Sandbox;
import dev.firn.kafka.SourceTopics;
import dev.firn.snowflake.sql.Sql;
import dev.firn.standin.StandIn;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.jspecify.annotations.Nullable;

/** One installation of Firn, with a stand-in of its own in this process. */
final class Installation implements AutoCloseable {
  /** What settings call the source, or the block of topics. */
  private static final String SOURCE = "src";

  private final SharedServers lab;
  private final String launcher;
  private final @Nullable Dataset data;
  private final Path dir;
  private final SourceTopics topics;
  private final StandIn standIn;
  private final Path settings;
  private final ProgressWatch progress;
  private final List<ContenderProcess> children = new ArrayList<>();

  Installation(SharedServers lab, Dataset data) throws IOException {
    this(lab, Contender.FIRN, data, Map.of());
  }

  /**
   * @param data null if it has no database
   * @param further settings, in which the source is called {@code src}
   */
  Installation(
      SharedServers lab, Contender firn, @Nullable Dataset data, Map<String, String> further)
      throws IOException {
    this.lab = lab;
    this.data = data;
    launcher = lab.builds().of(firn);
    dir = lab.folder(firn == Contender.FIRN ? "firn" : "one");
    topics = new SourceTopics(dir.getFileName().toString(), SOURCE);
    standIn = StandIn.start(dir.resolve("snowflake"));
    standIn.faults().commitDelay(Duration.ZERO);
    Map<String, String> all = data == null ? new HashMap<>() : data.database().settings();
    all.putAll(standIn.settings());
    all.put("name", topics.pipelineName());
    all.put("kafka.brokers", lab.brokers());
    all.put("http.port", "0");
    // Rounds go by the clock, and would fall into some timings and not into others.
    all.put("apply.interval", "1d");
    all.putAll(further);
    if (firn == Contender.FIRN) {
      all.putAll(lab.options().settings);
    }
    settings = Sandbox.writeSettings(dir.resolve("firn.properties"), all);
    progress = new ProgressWatch(lab.brokers(), topics);
  }

  StandIn standIn() {
    return standIn;
  }

  /** Firn's own schema, as SQL spells it. */
  String ownSchema() {
    return Sql.name(ChangeLog.schemaOf(topics.pipelineName()));
  }

  ProgressWatch progress() {
    return progress;
  }

  /** Starts {@code firn run} with these stages, or with all. */
  ContenderProcess run(String... stages) throws IOException {
    return stages.length == 0 ? command("run") : command("run", "--only", String.join(",", stages));
  }

  /** Starts {@code firn run} with a user's route. */
  ContenderProcess runWith(String yaml) throws IOException {
    Path routes = Files.createDirectories(dir.resolve("routes"));
    Files.writeString(routes.resolve("route.yaml"), yaml);
    return command("run", "--routes", routes.toString());
  }

  /** From when the snapshots begin until the tables have so many rows. */
  TimedWork timeFirstLoad(ContenderProcess run, long rows) throws Exception {
    return Stopwatch.startWhen(run, progress::hasTables)
        .stopWhen(() -> progress.hasRead(rows) && progress.isApplied(), rows);
  }

  /** Asks for an apply of all that the source has now, as {@code verify --wait} does. */
  Stopwatch.Condition askToCatchUp() throws Exception {
    CaptureRequest request = CaptureRequest.of(CaptureRequest.Kind.CATCH_UP, List.of(), "bench");
    String key = ControlEntry.REQUESTS.name() + "/" + request.id();
    lab.producer().send(RecordFormat.entry(topics.control(), key, request)).get();
    return () -> progress.hasAnswered(request.id()) && progress.isApplied();
  }

  /** Holds once a loader that starts after this call has been given its partitions. */
  Stopwatch.Condition hasNewLoader() throws Exception {
    Set<String> earlier = loaders();
    return () -> !earlier.containsAll(loaders());
  }

  private Set<String> loaders() throws Exception {
    String group = topics.loaderGroup();
    try {
      return lab
          .admin()
          .describeConsumerGroups(List.of(group))
          .all()
          .get()
          .get(group)
          .members()
          .stream()
          .filter(member -> !member.assignment().topicPartitions().isEmpty())
          .map(MemberDescription::consumerId)
          .collect(toSet());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return Set.of();
      }
      throw e;
    }
  }

  /** Waits for the stages, and compares. A difference is an exception. */
  void verify(ContenderProcess run) throws Exception {
    command("verify", "--wait", "1h").requireSuccessBeside(run);
  }

  /** The same where all is applied already, so that only the comparison is timed. */
  TimedWork timeVerify(ContenderProcess run, long rows) throws Exception {
    return Stopwatch.command(command("verify"), run, rows);
  }

  static Path gcLog(Path log) {
    return Path.of(log + ".gc");
  }

  ContenderProcess command(String... arguments) throws IOException {
    Path log = lab.log(topics.pipelineName() + "-" + (children.size() + 1) + "-" + arguments[0]);
    ProcessBuilder command = new ProcessBuilder(launcher);
    command.command().addAll(List.of(arguments));
    command.command().addAll(List.of("--config", settings.toString()));
    Map<String, String> environment = command.environment();
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put(
        "JAVA_OPTS",
        "%s -Xlog:gc:file=%s::filecount=0 %s"
            .formatted(
                ContenderProcess.HEAP,
                gcLog(log),
                arguments[0].equals("run") ? lab.options().runOptions : ""));
    if (data != null) {
      // As `firn setup` writes. Release one refuses the key in a file, and ignores the variable.
      environment.put(
          "FIRN_SOURCE_SRC_SNAPSHOT_RECORDS",
          lab.options().settings.getOrDefault("source.src.snapshot-records", "chunks"));
    }
    children.add(new ContenderProcess(command, log));
    return children.get(children.size() - 1);
  }

  @Override
  public void close() throws IOException {
    children.forEach(ContenderProcess::close);
    progress.close();
    standIn.close();
    if (data != null) {
      data.dropSlot(topics.pipelineName() + "_" + SOURCE);
    }
    lab.clear(dir);
  }
}
