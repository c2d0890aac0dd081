package dev.firn.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.state.RenameNotes;
import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.ChunkTally;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.TableState.PartialReadProgress;
import dev.firn.change.TableState.RecentBulkChanges;
import dev.firn.change.ValueType;
import dev.firn.change.rename.TableRename;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.changelog.ChangeLogEntry;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.ChunkFile;
import dev.firn.warehouse.chunk.ChunkWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A source table, and the records that capture writes for it. Rows are lists in column order. */
public final class FakeTable {

  public static final ValueType INTEGER = ValueType.of(ValueType.Kind.INTEGER);
  public static final ValueType TEXT = ValueType.of(ValueType.Kind.TEXT);
  static final ValueType DATE = ValueType.of(ValueType.Kind.DATE);

  /** In an update, stands for a value that the source does not send. */
  public static final Object UNCHANGED = new Object();

  private static final int PARTITIONS = 2;

  /** What Kafka holds. A chunk's marker has no row. */
  record Sent(int partition, long seq, @Nullable String logRow) {}

  /** A chunk, with the table's tally up to it. */
  record SentChunk(ChunkFile file, Chunk content, ChunkTally tally) {}

  public final TableId id;
  final List<TableSchema> schemas = new ArrayList<>();
  final List<TableSchema> projections = new ArrayList<>();
  final List<Sent> topic = new ArrayList<>();

  final List<SentChunk> chunks = new ArrayList<>();
  private final FakeCapture capture;
  private final List<Column> columns = new ArrayList<>();
  private final List<Long> lastSeqs = new ArrayList<>(Collections.nCopies(PARTITIONS, 0L));
  private List<String> key = List.of();
  private int lastColumnId;
  private long records;
  private long stubs;
  private RecentBulkChanges bulkChanges = RecentBulkChanges.NONE;
  private ChunkTally tally = ChunkTally.NONE;
  private CapturePhase phase = CapturePhase.STREAMING;
  private @Nullable String note;
  private @Nullable TableSnapshot running;
  private @Nullable TableSnapshot baseline;
  private @Nullable Instant staleSince;

  /** While only some columns are read. */
  private @Nullable Set<Integer> readIds;

  private PartialReadProgress partialReads = PartialReadProgress.NONE;

  FakeTable(FakeCapture capture, TableId id) {
    this.capture = capture;
    this.id = id;
  }

  public TableState state() {
    return new TableState(
        id,
        id.key(),
        phase,
        note,
        schema().version(),
        lastColumnId,
        records,
        List.copyOf(lastSeqs),
        running,
        baseline,
        true,
        List.of(),
        staleSince,
        null,
        tally,
        partialReads,
        bulkChanges);
  }

  TableSchema schema() {
    return schemas.get(schemas.size() - 1);
  }

  public FakeTable add(String name, ValueType type) {
    columns.add(new Column(++lastColumnId, name, type, type.kind().name()));
    return this;
  }

  FakeTable drop(String name) {
    columns.remove(place(name));
    return this;
  }

  FakeTable rename(String from, String to) {
    Column column = columns.get(place(from));
    columns.set(place(from), new Column(column.id(), to, column.type(), column.sourceType()));
    key = key.stream().map(name -> name.equals(from) ? to : name).toList();
    return this;
  }

  FakeTable retype(String name, ValueType type) {
    Column column = columns.get(place(name));
    int columnId = column.type().widensTo(type) ? column.id() : ++lastColumnId;
    columns.set(place(name), new Column(columnId, name, type, type.kind().name()));
    return this;
  }

  /** As capture does where the warehouse can convert the values. */
  FakeTable convert(String name, ValueType type) {
    int id = columns.get(place(name)).id();
    columns.set(place(name), new Column(id, name, type, type.kind().name()));
    return this;
  }

  public FakeTable key(String... names) {
    key = List.of(names);
    return this;
  }

  /** Makes the edits since the last call a new schema version. */
  public FakeTable define() {
    long version = capture.nextSeq();
    schemas.add(
        new TableSchema(
            id,
            version,
            schemas.isEmpty() ? version : schema().lineage(),
            columns,
            key,
            key,
            ColumnErasure.NONE));
    return this;
  }

  public void insert(@Nullable Object... row) {
    send(Op.CREATE, capture.origin(), row);
  }

  public void update(@Nullable Object... row) {
    send(Op.UPDATE, capture.origin(), row);
  }

  /** Takes the leading columns, which must include the key. */
  public void delete(@Nullable Object... row) {
    send(Op.DELETE, capture.origin(), row);
  }

  void truncate() {
    send(Op.TRUNCATE, capture.origin());
  }

  public void bulk(BulkChange bulk) {
    Change change = Change.of(schema(), noteBulk(bulk), capture.origin(), bulk);
    count(change.seq(), new ChangeLogRow(ChangeLogEntry.bulk(change)).json(json -> true));
  }

  private long noteBulk(BulkChange bulk) {
    long seq = capture.nextSeq();
    bulkChanges = bulkChanges.plus(BulkShape.outline(bulk, schema(), seq));
    return seq;
  }

  /** As a loader with steps lands one. */
  void bulkWithoutContents() {
    long seq = noteBulk(BulkChange.remove(RowFilter.all()));
    count(seq, ChangeLogRow.withoutContents(seq, Op.BULK.letter()));
  }

  public void read(@Nullable Object... row) {
    send(Op.READ, ChangeOrigin.readAt(capture.time()), row);
  }

  /** Rows that a snapshot has read, as one chunk. */
  public void readChunk(List<? extends List<?>> rows) {
    TableSchema schema = schemaOfReads();
    try (ChunkWriter writer = new ChunkWriter(schema, Integer.MAX_VALUE)) {
      rows.forEach(row -> writer.row(schema.columnNames(), asMap(row.toArray())));
      for (Chunk chunk : writer.takeChunks()) {
        long[] seqs = LongStream.generate(capture::nextSeq).limit(chunk.rows()).toArray();
        tally =
            tally.plus(
                seqs[seqs.length - 1], chunk.rows(), chunk.file().length, tally.offset() + 1);
        ChunkFile file = new ChunkFile(seqs[0], chunk.rows(), capture.time(), schema.version());
        chunks.add(new SentChunk(file, chunk, tally));
        records += chunk.rows();
        for (int partition = 0; partition < PARTITIONS; partition++) {
          lastSeqs.set(partition, tally.seq());
          topic.add(new Sent(partition, tally.seq(), null));
        }
      }
    }
  }

  /** A record that the loader filters out. */
  public void filtered() {
    stubs++;
    long seq = capture.nextSeq();
    count(seq, ChangeLogRow.stub(seq));
  }

  public void beginSnapshot(CapturePhase during) {
    phase = during;
    readIds = null;
    running = new TableSnapshot(capture.nextSeq(), records, 0, null, 0, 0, capture.time(), 0, 0);
  }

  void endSnapshot() {
    TableSnapshot done = Objects.requireNonNull(running);
    baseline =
        new TableSnapshot(
            done.startSeq(),
            done.recordsBefore(),
            capture.nextSeq(),
            null,
            0,
            0,
            capture.time(),
            0,
            0);
    running = null;
    staleSince = null;
    phase = CapturePhase.STREAMING;
  }

  /** The rows that are read from now on keep only their key and the columns with these ids. */
  void beginColumnRead(Set<Integer> ids) {
    phase = CapturePhase.REPAIRING;
    staleSince = capture.time();
    readIds = Set.copyOf(ids);
  }

  void endColumnRead() {
    long seq = capture.nextSeq();
    partialReads = new PartialReadProgress(null, seq, seq);
    readIds = null;
    staleSince = null;
    phase = CapturePhase.STREAMING;
  }

  private TableSchema schemaOfReads() {
    if (readIds == null) {
      return schema();
    }
    Set<String> names = new HashSet<>(key);
    columns.stream()
        .filter(column -> readIds.contains(column.id()))
        .forEach(column -> names.add(column.name()));
    TableSchema projection = schema().projected(capture.nextSeq(), names);
    projections.add(projection);
    return projection;
  }

  public FakeTable snapshot(List<?>... rows) {
    beginSnapshot(CapturePhase.LOADING);
    Arrays.stream(rows).forEach(row -> read(row.toArray()));
    endSnapshot();
    return this;
  }

  void note(String text) {
    note = text;
  }

  void leave() {
    phase = CapturePhase.GONE;
  }

  /** Returns the table as it goes on under the new name. */
  FakeTable renameTo(String name) {
    FakeTable next = capture.table(name);
    leave();
    capture.notes.putAll(RenameNotes.of(new TableRename(capture.nextSeq(), state(), next.id)));
    next.schemas.add(schema().as(next.id, capture.nextSeq()));
    next.columns.clear();
    next.columns.addAll(columns);
    next.key = key;
    next.lastColumnId = lastColumnId;
    next.records = records;
    next.baseline = baseline;
    next.phase = CapturePhase.STREAMING;
    return next;
  }

  long changes() {
    return records - stubs;
  }

  public long lastSeq() {
    return Collections.max(lastSeqs);
  }

  private Map<String, @Nullable Object> asMap(@Nullable Object... values) {
    Map<String, @Nullable Object> row = new HashMap<>();
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (!UNCHANGED.equals(value)) {
        row.put(
            columns.get(i).name(), value instanceof Integer number ? Long.valueOf(number) : value);
      }
    }
    return row;
  }

  private void send(Op op, ChangeOrigin origin, @Nullable Object... values) {
    Map<String, @Nullable Object> row = asMap(values);
    Change change =
        new Change(
            op == Op.READ ? schemaOfReads() : schema(),
            capture.nextSeq(),
            op,
            origin,
            op == Op.DELETE ? row : null,
            op == Op.DELETE ? null : row);
    ChangeLogEntry entry =
        switch (op) {
          case UPDATE -> ChangeLogEntry.presentColumns(change, row, Map.of());
          case DELETE -> ChangeLogEntry.deletion(change, row, row);
          default -> ChangeLogEntry.wholeRow(change, row, Map.of());
        };
    count(change.seq(), new ChangeLogRow(entry).json(json -> true));
  }

  private void count(long seq, byte[] logRow) {
    int partition = (int) (records++ % PARTITIONS);
    lastSeqs.set(partition, seq);
    topic.add(new Sent(partition, seq, new String(logRow, UTF_8)));
  }

  private int place(String name) {
    return columns.stream().map(Column::name).toList().indexOf(name);
  }
}
