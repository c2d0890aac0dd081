package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.InMemoryControlTopic;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Column;
import dev.firn.change.Erasure;
import dev.firn.change.Phase;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.config.Settings;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a step of apply works with, in memory. Its Snowflake accepts any statement without rows. */
public final class StepFixture implements CaptureState {
  public static final long EPOCH = 1_000;
  public static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

  public final InMemoryControlTopic board = new InMemoryControlTopic();
  public final List<TableSchema> schemas = new ArrayList<>();
  public final List<String> statements = new ArrayList<>();
  public Instant now = START;
  public final InstantSource clock = () -> now;
  public final Lanes lanes = new Lanes(this::connect, clock);
  public final Settings settings;
  public final Destinations destinations;
  public final StateStore store;
  public final Mirror mirror;
  private @Nullable Checkpoint checkpoint;

  /**
   * @param lines settings, each as {@code key=value}
   */
  public StepFixture(String... lines) {
    Map<String, String> values =
        new HashMap<>(
            Map.of(
                "source.shop.url",
                "postgresql://firn@localhost/shop",
                "table.all.match",
                "shop.*"));
    for (String line : lines) {
      String[] parts = line.split("=", 2);
      values.put(parts[0], parts[1]);
    }
    settings = Settings.of(values);
    destinations = new Destinations(settings, "shop", "DB");
    store = new StateStore(lanes.first(), "DB", settings.name(), "shop");
    mirror = newMirror();
  }

  /** As after a restart. */
  public Mirror newMirror() {
    Mirror restored =
        new Mirror(board, store, destinations, new IncompleteTables(this, board, List::of));
    restored.restore();
    return restored;
  }

  /** A table of one partition, whose records follow its schema. */
  public TableState table(String name, long records) {
    TableId id = new TableId("shop", "public", name);
    long version = EPOCH + 1;
    Column column = new Column(1, "id", ValueType.of(ValueType.Kind.INTEGER), "int");
    if (schemas(id).isEmpty()) {
      schemas.add(
          new TableSchema(
              id, version, version, List.of(column), List.of("id"), List.of("id"), Erasure.NONE));
    }
    long newest = schemas(id).get(schemas(id).size() - 1).version();
    return new TableState(
        id,
        name,
        Phase.STREAMING,
        null,
        newest,
        1,
        records,
        List.of(version + records),
        null,
        null,
        true,
        List.of(),
        null,
        null);
  }

  /** Makes a checkpoint of the tables capture's newest. */
  public Checkpoint capture(long seq, TableState... tables) {
    Map<TableId, TableState> states = new TreeMap<>();
    Arrays.stream(tables).forEach(table -> states.put(table.table(), table));
    checkpoint = new Checkpoint(EPOCH, seq, now, 0, Map.of(), states);
    return checkpoint;
  }

  /** One in which all of the tables move, with the resumes that the control topic has. */
  public Round round(TableState... tables) {
    RoundSchedule schedule =
        new RoundSchedule(
            now,
            Set.of(destinations.interval()),
            Set.of(),
            false,
            board.read(Section.RESUMES).keySet(),
            Set.of(),
            mirror.holds());
    return Round.of(capture(EPOCH + 100, tables), schedule, List.of(tables));
  }

  /** Reports a table in log mode as applied. */
  public void applied(TableState table) {
    AppliedTable applied =
        AppliedTable.unjudged(
            table.table(),
            List.of("DB", "S", "T"),
            Map.of(),
            table.lastSeqs().get(0),
            table.records(),
            now,
            0);
    mirror.publish(round(table).withDerived(Map.of(table.table(), applied)), now);
  }

  @Override
  public Optional<Checkpoint> checkpoint() {
    return Optional.ofNullable(checkpoint);
  }

  @Override
  public Optional<TableSchema> schema(TableId table, long version) {
    return schemas(table).stream().filter(schema -> schema.version() == version).findFirst();
  }

  @Override
  public List<TableSchema> schemas(TableId table) {
    return schemas.stream().filter(schema -> schema.table().equals(table)).toList();
  }

  @Override
  public Map<TableId, Stepped> stepped() {
    return Map.of();
  }

  @Override
  public Map<String, String> notes(String prefix) {
    return Map.of();
  }

  private Connection connect() {
    Statement statement =
        stub(
            Statement.class,
            (proxy, method, arguments) ->
                method.getName().equals("execute") ? statements.add((String) arguments[0]) : null);
    return stub(Connection.class, (proxy, method, arguments) -> statement);
  }

  private static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(StepFixture.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
