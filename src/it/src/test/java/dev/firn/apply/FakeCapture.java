package dev.firn.apply;

import dev.firn.buffer.state.CaptureState;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers and counts changes as capture does. A checkpoint ends each transaction. */
public final class FakeCapture implements CaptureState {

  static final String SOURCE = "shop";

  public final Map<TableId, TransformState> stepped = new TreeMap<>();

  final Map<String, String> notes = new TreeMap<>();
  private final Map<String, FakeTable> tables = new LinkedHashMap<>();
  private long epoch = 1_700_000_000_000_000_000L;
  private long seq = epoch;
  private long urgentSeq;
  private long transaction;
  private Instant time = Instant.parse("2024-06-01T00:00:00Z");
  private @Nullable Checkpoint checkpoint;

  public FakeTable table(String name) {
    return tables.computeIfAbsent(
        name, key -> new FakeTable(this, new TableId(SOURCE, "public", name)));
  }

  Collection<FakeTable> tables() {
    return tables.values();
  }

  public long nextSeq() {
    return ++seq;
  }

  public Instant time() {
    return time;
  }

  ChangeOrigin origin() {
    return new ChangeOrigin(time, "tx" + transaction, "0/" + transaction);
  }

  public Checkpoint commit() {
    Map<TableId, TableState> states = new TreeMap<>();
    tables.values().forEach(table -> states.put(table.id, table.state()));
    transaction++;
    time = time.plusSeconds(1);
    checkpoint = new Checkpoint(epoch, seq, time, urgentSeq, Map.of(), states);
    return checkpoint;
  }

  /** Shows an earlier checkpoint again, so that a day can be captured before it is played. */
  public void show(Checkpoint earlier) {
    checkpoint = earlier;
  }

  public Checkpoint urge() {
    urgentSeq = nextSeq();
    return commit();
  }

  /** Starts from nothing, at an epoch this far from the last number given out. */
  public void loseState(long distance) {
    epoch = seq + distance;
    seq = epoch;
    tables.clear();
  }

  @Override
  public Map<TableId, TransformState> stepped() {
    return stepped;
  }

  @Override
  public Map<String, String> sourceState(String prefix) {
    return CaptureState.withPrefix(notes, prefix);
  }

  @Override
  public Optional<Checkpoint> checkpoint() {
    return Optional.ofNullable(checkpoint);
  }

  @Override
  public Optional<TableSchema> schema(TableId table, long version) {
    return Stream.concat(schemas(table).stream(), table(table.table()).projections.stream())
        .filter(schema -> schema.version() == version)
        .findFirst();
  }

  @Override
  public List<TableSchema> schemas(TableId table) {
    return List.copyOf(table(table.table()).schemas);
  }
}
