package dev.firn.apply;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.progress.IncompleteTables;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.RoundSchedule;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.ChunkTally;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TableState.PartialReadProgress;
import dev.firn.change.TableState.RecentBulkChanges;
import dev.firn.change.TransformState;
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
public final class ApplyStepFixture implements CaptureState {
  public static final long EPOCH = 1_000;
  public static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

  public final InMemoryControlTopic controlTopic = new InMemoryControlTopic();
  public final List<TableSchema> schemas = new ArrayList<>();
  public final List<String> statements = new ArrayList<>();
  public Instant now = START;
  public final InstantSource clock = () -> now;
  public final ApplySessionPool sessions = new ApplySessionPool(this::connect, clock);
  public final Settings settings;
  public final TargetResolver resolver;
  public final ApplyStateStore store;
  public final AppliedStateCache appliedState;
  private @Nullable Checkpoint checkpoint;

  /**
   * @param lines settings, each as {@code key=value}
   */
  public ApplyStepFixture(String... lines) {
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
    resolver = new TargetResolver(settings, "shop", "DB");
    store = new ApplyStateStore(sessions.primary(), "DB", settings.name(), "shop");
    appliedState = restoredState();
  }

  /** As after a restart. */
  public AppliedStateCache restoredState() {
    AppliedStateCache restored =
        new AppliedStateCache(
            controlTopic, store, resolver, new IncompleteTables(this, controlTopic, List::of));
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
              id,
              version,
              version,
              List.of(column),
              List.of("id"),
              List.of("id"),
              ColumnErasure.NONE));
    }
    long newest = schemas(id).get(schemas(id).size() - 1).version();
    return new TableState(
        id,
        name,
        CapturePhase.STREAMING,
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
        null,
        ChunkTally.NONE,
        PartialReadProgress.NONE,
        RecentBulkChanges.NONE);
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
            Set.of(resolver.interval()),
            Set.of(),
            false,
            controlTopic.read(ControlEntry.RESUMES).keySet(),
            Set.of(),
            appliedState.holds());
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
    appliedState.publish(round(table).withDerived(Map.of(table.table(), applied)), now);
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
  public Map<TableId, TransformState> stepped() {
    return Map.of();
  }

  @Override
  public Map<String, String> sourceState(String prefix) {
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
        Proxy.newProxyInstance(
            ApplyStepFixture.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
