package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the command line says about the work. */
final class BenchOptions {
  /** The checkout. */
  static final Path ROOT = Path.of(System.getProperty("firn.root", "."));

  enum Width {
    NARROW,
    WIDE
  }

  @Option(
      names = "--rows",
      paramLabel = "N",
      description =
          "Rows of the narrow table, and changes in its backlog. The other sizes follow, but for interfaces. Default: ${DEFAULT-VALUE}.")
  int rows = 2_000_000;

  @Option(
      names = "--passes",
      paramLabel = "N",
      description = "How often each contender runs. Default: ${DEFAULT-VALUE}.")
  int passes = 1;

  @Option(
      names = "--contenders",
      split = ",",
      paramLabel = "NAME",
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
  Set<Contender> contenders = EnumSet.allOf(Contender.class);

  @Option(
      names = "--source",
      split = ",",
      paramLabel = "postgres|mysql",
      description = "Default: postgres, and both for staged.")
  List<LocalEngine> sources = List.of();

  @Option(
      names = "--table",
      split = ",",
      paramLabel = "narrow|wide",
      description = "The wide table has a tenth of the rows. Default: both.")
  List<Width> tables = List.of(Width.values());

  @Option(
      names = "--table-count",
      paramLabel = "N",
      description = "For tables. Default: ${DEFAULT-VALUE}.")
  int tableCount = 500;

  @Option(
      names = "--items",
      split = ",",
      paramLabel = "NAME",
      description = "For interfaces: any of ${COMPLETION-CANDIDATES}. Default: all.")
  Set<InterfacesScenario.Item> items = EnumSet.allOf(InterfacesScenario.Item.class);

  @Option(
      names = "--sizes",
      split = ",",
      paramLabel = "N",
      description = "For interfaces: the rows of each input. Default: 3001,300007.")
  List<Integer> sizes = List.of(3_001, 300_007);

  @Option(
      names = "--rate",
      paramLabel = "N",
      description =
          "For latency and live: changes a second. Default: half of top speed, which is measured first.")
  int rate;

  @Option(
      names = "--release-one",
      paramLabel = "LAUNCHER",
      description = "The firn script of release 0.1.0. By default it is built from git's history.")
  @Nullable Path releaseOne;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A further setting for the Firn that is measured. Its source is called src.")
  Map<String, String> settings = new HashMap<>();

  @Option(
      names = "--run-options",
      paramLabel = "TEXT",
      description = "Further Java options for each `firn run`, such as a profiler's.")
  String runOptions = "";

  @Option(
      names = "--builds",
      paramLabel = "DIR",
      description = "Keeps release one and the peers' class paths. Default: target/bench-build.")
  Path builds = ROOT.resolve("target/bench-build");

  @Option(
      names = "--logs",
      paramLabel = "DIR",
      description = "Gets the log of each process. Default: ${DEFAULT-VALUE}.")
  Path logs = Path.of("target", "bench");

  /** Those of the contenders that were asked for. */
  List<Contender> among(Contender... candidates) {
    return Stream.of(candidates).filter(contenders::contains).toList();
  }
}
