package dev.firn.apply.chunk;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.StatementFailures;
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
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.SnowflakeSession;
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
import org.apache.commons.lang3.ObjectUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves a table's chunks from the stage into its staging table. For any thread. */
public final class ChunkCopier {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkCopier.class);

  /** Some hundreds of megabytes, which a small warehouse loads in a minute or two. */
  private static final int FILES_PER_COPY = 64;

  private static final String DATA_EXCEPTION = "22000";

  /**
   * What the files of one COPY share.
   *
   * @param superseded whether a later snapshot has begun
   */
  private record FileGroup(long schemaVersion, boolean superseded) {}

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
      TableSnapshot newest = ObjectUtils.firstNonNull(table.running(), table.baseline());
      long start = newest == null ? 0 : newest.startSeq();
      Map<FileGroup, List<ChunkFile>> groups =
          session
              .queryUnlessAbsent("LIST " + resolver.chunkFolder(id), row -> row.getString("name"))
              .stream()
              .flatMap(path -> ChunkFile.parse(path).stream())
              .sorted(Comparator.comparingLong(ChunkFile::firstSeq))
              .collect(
                  groupingBy(file -> new FileGroup(file.schemaVersion(), file.firstSeq() < start)));
      for (Map.Entry<FileGroup, List<ChunkFile>> group : groups.entrySet()) {
        for (List<ChunkFile> some : ListPartitions.of(group.getValue(), FILES_PER_COPY)) {
          copyOrGiveUp(session, id, group.getKey(), some);
          remove(session, id, some);
        }
      }
      if (staged != null) {
        readers.finish(reader, table.topic(), IntStream.range(0, table.lastSeqs().size()), staged);
      }
    }
  }

  /** A file that cannot be loaded must not keep a new snapshot from repairing its table. */
  private void copyOrGiveUp(
      ApplySession session, TableId table, FileGroup group, List<ChunkFile> files)
      throws SQLException {
    // Without its schema, a chunk is from before capture lost its state.
    TableSchema schema = capture.schema(table, group.schemaVersion).orElse(null);
    if (schema == null) {
      return;
    }
    try {
      copy(session, schema, files);
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      boolean isLasting = SnowflakeSession.isDataError(e) || DATA_EXCEPTION.equals(e.getSQLState());
      if (!group.superseded || !(isLasting || resolver.rule(table).mode() == TableMode.REPLICA)) {
        throw e;
      }
      LOG.warn(
          "{} goes on without chunks of an earlier snapshot: {}", table, SnowflakeFault.quote(e));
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
            "COPY loaded %s rows from chunks that have %s. Run `firn snapshot %s`"
                .formatted(loaded, expected, ShellQuoting.quote(schema.table())),
            DATA_EXCEPTION);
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
