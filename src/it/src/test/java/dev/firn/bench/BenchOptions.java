package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Option;

/** What the command line says about the work. */
final class BenchOptions {
  enum Width {
    NARROW,
    WIDE
  }

  @Option(
      names = "--rows",
      paramLabel = "N",
      description =
          "Rows of the narrow table, and changes in its backlog. All other sizes follow. Default: 2000000.")
  int rows = 2_000_000;

  @Option(
      names = "--passes",
      paramLabel = "N",
      description = "How often each contender runs. Default: 3.")
  int passes = 3;

  @Option(names = "--source", paramLabel = "postgres|mysql", description = "Default: both.")
  List<LocalEngine> sources = List.of(LocalEngine.POSTGRES, LocalEngine.MYSQL);

  @Option(
      names = "--table",
      paramLabel = "narrow|wide",
      description =
          "For first-load and backlog. The wide table has a tenth of the rows. Default: both.")
  List<Width> tables = List.of(Width.values());

  @Option(
      names = "--targets-only",
      description = "Leave out the limits and the peer at its defaults.")
  boolean targetsOnly;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description =
          "Changes a second for latency. Default: half of top speed, which is measured first.")
  int rate;

  @Option(
      names = "--run-options",
      paramLabel = "TEXT",
      description = "Further Java options for each `firn run`, such as a profiler's.")
  String runOptions = "";

  @Option(
      names = "--logs",
      paramLabel = "DIR",
      description = "Gets the log of each process. Default: target/bench.")
  Path logs = Path.of("target", "bench");
}
