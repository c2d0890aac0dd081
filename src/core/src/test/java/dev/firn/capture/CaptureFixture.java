package dev.firn.capture;

import static org.awaitility.Awaitility.await;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.OtherSources;
import dev.firn.capture.steps.CaptureSteps;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.config.Settings;
import dev.firn.config.SnapshotSettings;
import dev.firn.config.SourceSettings;
import dev.firn.config.login.SourceLogin;
import dev.firn.kafka.SourceTopics;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.transform.ActionStep;
import dev.firn.transform.KnownTable;
import dev.firn.transform.TransformHooks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.camel.CamelContext;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultExchange;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Capture between a fake database and a fake Kafka, polled on the test's own thread. */
@Timeout(30)
public abstract class CaptureFixture {

  public static final TableId ID = new TableId("shop", "public", "t");
  public static final SourceTable TABLE = table(SourceTable.RowImage.KEYS, "id", "v");

  private static final OtherSources NO_OTHERS =
      new OtherSources() {
        @Override
        public List<KnownTable> captured(Predicate<String> sources) {
          return List.of();
        }

        @Override
        public List<SourceTable> inCatalog(Predicate<String> sources) {
          return List.of();
        }
      };

  public final FakeSourceDatabase database = new FakeSourceDatabase();
  public final InMemoryCaptureStore kafka = new InMemoryCaptureStore();

  /** For the table rules. A block of topics gives them the name "shop" without an engine. */
  public final Map<String, String> settings =
      new HashMap<>(Map.of("topic.shop.match", "shop.*", "topic.shop.as", "debezium"));

  public boolean snapshotsFirst = true;
  public SnapshotSettings snapshots = SnapshotSettings.NONE;
  public int maxRecordBytes = 1 << 20;
  public final List<Processor> route =
      new ArrayList<>(List.of(step("completeRows"), step("beforeKafka"), step("commitToKafka")));

  public CamelContext camel = new DefaultCamelContext();
  private TransformHooks hooks = new TransformHooks();
  private @Nullable CaptureSession session;

  /** Those of the session that last had a batch. */
  public CaptureSteps steps;

  public CaptureFixture() {
    hooks.inspectRoutes(List.of());
  }

  @AfterEach
  void stop() {
    if (session != null) {
      session.close();
    }
    camel.stop();
  }

  /** Its first column is an integer and the key, and the others are text. */
  public static SourceTable table(SourceTable.RowImage image, String... names) {
    List<SourceColumn> columns = new ArrayList<>();
    for (String name : names) {
      columns.add(column(name, columns.isEmpty() ? ValueType.Kind.INTEGER : ValueType.Kind.TEXT));
    }
    return new SourceTable(ID, columns, List.of(names[0]), List.of(names[0]), image, null);
  }

  public static SourceColumn column(String name, ValueType.Kind kind) {
    return new SourceColumn(name, ValueType.of(kind), kind.name(), true);
  }

  public static Map<String, @Nullable Object> row(long id, String v) {
    return new TreeMap<>(Map.of("id", id, "v", v));
  }

  public static Map<String, @Nullable Object> key(long id) {
    return Map.of("id", id);
  }

  public static Processor step(String name) {
    return CaptureSteps.BEANS.get(name);
  }

  /** The step of an action's kamelet, as the name of its bean. Options go name, value. */
  public String action(String kind, String... options) {
    ActionStep step = new ActionStep();
    step.setKind(kind);
    for (int i = 0; i < options.length; i += 2) {
      step.getOptions().put(options[i], options[i + 1]);
    }
    camel.getRegistry().bind("firnAction-" + kind, step);
    return "firnAction-" + kind;
  }

  public void beforeKafka(String tables, Consumer<RouteDefinition> own) throws Exception {
    RouteBuilder.addRoutes(camel, builder -> own.accept(builder.from("before-kafka:" + tables)));
    hooks = new TransformHooks();
    hooks.install(camel, false);
    camel.start();
    hooks.inspectRoutes(List.of("shop"));
  }

  public void removeSteps() {
    camel.stop();
    camel = new DefaultCamelContext();
    hooks = new TransformHooks();
    hooks.inspectRoutes(List.of());
  }

  /** Opens a session, which takes the table's definition. */
  public void start(SourceTable table) {
    database.tables.put(table.id(), table);
    restart();
  }

  /** Also waits for the table's first load, and forgets its rows. */
  public void startStreaming(SourceTable table) {
    start(table);
    pollUntilStreaming();
    kafka.changes.clear();
  }

  public void restart() {
    if (session != null) {
      session.close();
    }

    CaptureContext context =
        new CaptureContext(
            sourceSettings(),
            Settings.of(settings).tables(),
            database,
            hooks,
            NO_OTHERS,
            new SourceTopics("firn", "shop"),
            1,
            maxRecordBytes,
            false);
    session = new CaptureSession(context, kafka, Map.of(), null);
    poll();
  }

  private SourceSettings sourceSettings() {
    return new SourceSettings(
        "shop",
        null,
        "",
        0,
        List.of(),
        null,
        "",
        SourceLogin.NONE,
        Map.of(),
        List.of(),
        List.of(),
        snapshotsFirst,
        Map.of(),
        "{table}",
        "",
        "",
        Duration.ofMinutes(1),
        null,
        false,
        false,
        snapshots,
        false,
        null,
        null,
        false,
        false);
  }

  public void poll() {
    session.poll(
        (given, batch) -> {
          steps = given;
          steps.send(
              batch,
              new DefaultExchange(camel),
              exchange -> {
                for (Processor step : route) {
                  step.process(exchange);
                }
              });
        });
  }

  public void pollUntil(BooleanSupplier condition) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              poll();
              return condition.getAsBoolean();
            });
  }

  public void pollUntilStreaming() {
    pollUntil(() -> stored().phase() == CapturePhase.STREAMING);
  }

  public void log(
      Op op,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after) {
    log("transaction", op, before, after);
  }

  public void log(
      String transaction,
      Op op,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after) {
    ChangeOrigin origin = new ChangeOrigin(Instant.EPOCH, transaction, "" + database.log.size());
    database.log.add(new SourceEvent.RowChanged(ID, op, origin, before, after));
  }

  public void request(CaptureRequest request) {
    kafka.post(ControlEntry.REQUESTS, request.id(), request);
    pollUntil(() -> kafka.read(ControlEntry.REQUESTS).isEmpty());
  }

  /** The table at the checkpoint. */
  public TableState stored() {
    return kafka.tables.get(ID).state();
  }

  /** Each like "t c {id=1, v=a}". */
  public List<String> committed() {
    return kafka.changes.stream().map(CaptureFixture::describe).toList();
  }

  public static String describe(Change change) {
    return change.schema().table().table()
        + " "
        + change.op().letter()
        + " "
        + new TreeMap<>(change.row());
  }
}
