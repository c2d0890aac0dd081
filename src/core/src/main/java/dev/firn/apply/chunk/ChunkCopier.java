package dev.firn.apply.chunk;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ChunkReaders;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.ChunkTally;
import dev.firn.change.ListPartitions;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.chunk.ChunkFile;
import dev.firn.warehouse.chunk.StagingTable;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Moves a table's chunks from the stage into its staging table. For any thread. */
public final class ChunkCopier {
  /** Some hundreds of megabytes, which a small warehouse loads in a minute or two. */
  private static final int FILES_PER_COPY = 64;

  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private final ChunkReaders readers;
  private final String reader;
  private final Map<TableId, Object> locks = new ConcurrentHashMap<>();

  public ChunkCopier(
      CaptureState capture,
      ControlTopic controlTopic,
      TargetResolver resolver,
      Optional<String> destination) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
    this.readers = new ChunkReaders(controlTopic);
    this.reader = ChunkReaders.destination(destination);
  }

  /** For each table that has chunks on the stage, what they weigh. Asks only Kafka. */
  public Map<TableState, Long> staged() {
    Map<String, ChunkTally> staged = controlTopic.read(ControlEntry.CHUNKS_STAGED);
    Checkpoint checkpoint = staged.isEmpty() ? null : capture.checkpoint().orElse(null);
    if (checkpoint == null) {
      return Map.of();
    }
    ChunkReaders.Progress copied = readers.progress(reader);
    Map<TableState, Long> waiting = new LinkedHashMap<>();
    for (TableState table : checkpoint.tables().values()) {
      ChunkTally tally = staged.get(table.table().key());
      long bytes =
          tally == null || tally.seq() < checkpoint.epoch()
              ? 0
              : tally.bytesAfter(
                  copied.of(table.topic(), table.lastSeqs().size()), checkpoint.epoch());
      if (bytes > 0) {
        waiting.put(table, bytes);
      }
    }
    return waiting;
  }

  /**
   * Copies all that are there. A file goes only once its rows are committed, and may come again.
   */
  public void copy(ApplySession session, TableState table) throws SQLException {
    TableId id = table.table();
    synchronized (locks.computeIfAbsent(id, first -> new Object())) {
      // Read first, so that the listing has all that it stands for.
      ChunkTally staged = controlTopic.get(ControlEntry.CHUNKS_STAGED, id.key());
      Map<Long, List<ChunkFile>> bySchema =
          session
              .queryUnlessAbsent("LIST " + resolver.chunkFolder(id), row -> row.getString("name"))
              .stream()
              .flatMap(path -> ChunkFile.parse(path).stream())
              .sorted(Comparator.comparingLong(ChunkFile::firstSeq))
              .collect(groupingBy(ChunkFile::schemaVersion));
      for (Map.Entry<Long, List<ChunkFile>> files : bySchema.entrySet()) {
        // Without its schema, a chunk is from before capture lost its state.
        TableSchema schema = capture.schema(id, files.getKey()).orElse(null);
        for (List<ChunkFile> some : ListPartitions.of(files.getValue(), FILES_PER_COPY)) {
          if (schema != null) {
            copy(session, schema, some);
          }
          remove(session, id, some);
        }
      }
      if (staged != null) {
        readers.finish(reader, table.topic(), IntStream.range(0, table.lastSeqs().size()), staged);
      }
    }
  }

  private void copy(ApplySession session, TableSchema schema, List<ChunkFile> files)
      throws SQLException {
    StagingTable staging = resolver.stagingTable(schema.table());
    session.execute(staging.prepare(schema, TableColumn.names(staging.name().describe(session))));
    long expected = files.stream().mapToLong(ChunkFile::rows).sum();
    session.execute("BEGIN");
    try {
      session.execute(staging.deleteRowsOf(files));
      String copy = staging.copy(resolver.chunkFolder(schema.table()), schema, files);
      long loaded =
          session.query(copy, row -> row.getLong("rows_loaded")).stream()
              .mapToLong(Long::longValue)
              .sum();
      if (loaded != expected) {
        throw new SQLException(
            "COPY loaded %s rows from chunks that have %s".formatted(loaded, expected));
      }
    } catch (SQLException e) {
      // Which rolls back, whatever state the session is in.
      session.disconnect();
      throw e;
    }
    session.execute("COMMIT");
  }

  private void remove(ApplySession session, TableId table, List<ChunkFile> files)
      throws SQLException {
    String names =
        files.stream().map(file -> file.name().replace(".", "[.]")).collect(joining("|"));
    session.execute(
        "REMOVE %s PATTERN = %s"
            .formatted(resolver.chunkFolder(table), Sql.text(".*/(" + names + ")")));
  }
}
