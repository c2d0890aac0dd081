package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.registry.LocalRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The scenario interfaces: each way to use Firn, against the plain table and release one. */
final class InterfacesScenario {
  enum Item {
    PLAIN,
    UUID_KEY,
    KEYLESS,
    HISTORY,
    SOFT_DELETE,
    MASKED,
    AVRO,
    RAW_TOPIC,
    DEBEZIUM_TOPIC,
    /** Both kinds of topic with the same rows in each format, for this release only. */
    TOPIC_FORMATS,
    ENDPOINT,
    INGEST,
    /** The start of {@code status} and of {@code sql}, on the smallest size only. */
    COMMANDS;

    @Override
    public String toString() {
      return Scenario.spelling(this);
    }
  }

  private static final String FIRST_LOAD = "first load";
  private static final String CHANGES = "changes";
  private static final String RECORDS = "records";

  private static final String MASK =
      """
      - from:
          uri: "before-kafka:*.orders"
          steps:
            - kamelet:
                name: firn-mask-action
                parameters:
                  columns: name,reference
                  keepLast: 4
      """;

  /** A row of the report. */
  private record Line(Item item, int size, String work) {
    String of(Contender firn) {
      return Report.text("%s, %s, %,d rows, %s", firn, item, size, work);
    }
  }

  private final SharedServers lab;
  private final RotatingPasses race = new RotatingPasses();
  private final List<Line> lines = new ArrayList<>();

  InterfacesScenario(SharedServers lab) {
    this.lab = lab;
  }

  void run() throws Exception {
    try {
      measureAll();
    } finally {
      report();
    }
  }

  private void measureAll() throws Exception {
    BenchOptions options = lab.options();
    int smallest = options.sizes.stream().min(Integer::compare).orElseThrow();
    for (int size : options.sizes) {
      for (Item item : options.items) {
        if (item != Item.COMMANDS || size == smallest) {
          for (Contender firn : options.among(Contender.RELEASE_ONE, Contender.FIRN)) {
            if (item == Item.TOPIC_FORMATS && firn != Contender.FIRN) {
              continue;
            }
            race.enter(
                pass ->
                    measure(firn, item, size)
                        .forEach((work, span) -> note(firn, new Line(item, size, work), span)));
          }
          race.run(options.passes);
        }
      }
    }
  }

  private void note(Contender firn, Line line, TimedWork span) {
    race.note(line.of(firn), span);
    if (firn == Contender.FIRN && !lines.contains(line)) {
      lines.add(line);
    }
  }

  private Map<String, TimedWork> measure(Contender firn, Item item, int size) throws Exception {
    TableProfile narrow = TableProfile.NARROW;
    RecordInputs inputs = new RecordInputs(lab, firn, size);
    return switch (item) {
      case PLAIN -> table(firn, narrow, size, Map.of(), null);
      case UUID_KEY -> table(firn, TableProfile.UUID_KEY, size, Map.of(), null);
      case KEYLESS -> table(firn, TableProfile.KEYLESS, size, Map.of(), null);
      case HISTORY, SOFT_DELETE ->
          table(
              firn,
              narrow,
              size,
              Map.of("table.all.match", "*", "table.all.mode", "" + item),
              null);
      case MASKED -> table(firn, narrow, size, Map.of(), MASK);
      case AVRO -> {
        try (LocalRegistry registry = LocalRegistry.start(lab.folder("registry"), null)) {
          Map<String, String> avro =
              Map.of("kafka.format", "avro", "kafka.schema-registry", registry.url());
          yield table(firn, narrow, size, avro, null);
        }
      }
      case RAW_TOPIC -> Map.of(RECORDS, inputs.rawTopic(TopicFormat.JSON));
      case DEBEZIUM_TOPIC -> Map.of(RECORDS, inputs.debeziumTopic(TopicFormat.JSON));
      case TOPIC_FORMATS -> {
        Map<String, TimedWork> times = new LinkedHashMap<>();
        for (TopicFormat format : TopicFormat.values()) {
          times.put("raw " + Scenario.spelling(format), inputs.rawTopic(format));
          times.put("debezium " + Scenario.spelling(format), inputs.debeziumTopic(format));
        }
        yield times;
      }
      case ENDPOINT -> Map.of(RECORDS, inputs.endpoint());
      case INGEST -> Map.of(RECORDS, inputs.ingest());
      case COMMANDS -> commands(firn, size);
    };
  }

  /** The changes come in one transaction, which makes a backlog at once and needs no restart. */
  private Map<String, TimedWork> table(
      Contender contender,
      TableProfile shape,
      int size,
      Map<String, String> settings,
      @Nullable String route)
      throws Exception {
    try (Dataset data = lab.dataset(LocalEngine.POSTGRES, shape, size);
        Installation firn = new Installation(lab, contender, data, settings)) {
      Map<String, TimedWork> times = new LinkedHashMap<>();
      ContenderProcess run = route == null ? firn.run() : firn.runWith(route);
      times.put(FIRST_LOAD, firn.timeFirstLoad(run, size));
      long changes = data.changeAtOnce(size / 2);
      times.put(CHANGES, Stopwatch.startNow(run).stopWhen(firn.askToCatchUp(), changes));
      times.put("verify", firn.timeVerify(run, size));
      return times;
    }
  }

  private Map<String, TimedWork> commands(Contender contender, int size) throws Exception {
    try (Dataset data = lab.dataset(LocalEngine.POSTGRES, TableProfile.NARROW, size);
        Installation firn = new Installation(lab, contender, data, Map.of())) {
      Map<String, TimedWork> times = new LinkedHashMap<>();
      ContenderProcess run = firn.run();
      firn.timeFirstLoad(run, size);
      firn.verify(run);
      times.put("status", Stopwatch.command(firn.command("status"), run, 1));
      times.put("sql", Stopwatch.command(firn.command("sql", "SELECT 1"), run, 1));
      return times;
    }
  }

  private void report() {
    Report.table(
        "Item",
        "Rows",
        "Work",
        "Rows a second",
        "Seconds",
        "CPU µs a row",
        "Rate against the plain table",
        "Rate against release one");
    for (Line line : lines) {
      String timed = line.of(Contender.FIRN);
      Line plain =
          new Line(Item.PLAIN, line.size(), line.work().equals(RECORDS) ? CHANGES : line.work());
      Report.row(
          line.item().toString(),
          Report.text("%,d", line.size()),
          line.work(),
          line.item() == Item.COMMANDS
              ? ""
              : race.figure(timed, TimedWork::rate).orElseThrow().text("%,.0f"),
          race.figure(timed, TimedWork::seconds).orElseThrow().text("%.2f"),
          race.figure(timed, TimedWork::cpuMicros).orElseThrow().text("%,.1f"),
          Report.ratio(race.ratio(timed, plain.of(Contender.FIRN), TimedWork::rate)),
          Report.ratio(race.ratio(timed, line.of(Contender.RELEASE_ONE), TimedWork::rate)));
    }
  }
}
