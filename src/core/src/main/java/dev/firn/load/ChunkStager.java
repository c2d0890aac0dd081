package dev.firn.load;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.ChunkTopicReader;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ChunkReaders;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.channel.ChannelEventLoop;
import dev.firn.snowflake.files.InternalStage;
import dev.firn.snowflake.files.StageName;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Puts chunks on the stage without parsing them, several at a time, and tells apply of each once
 * all before it are there too.
 */
final class ChunkStager implements AutoCloseable {

  /** One upload is mostly waiting, for Snowflake and for its storage. */
  private static final int UPLOADS = 6;

  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  /** What has been begun since the route was last started. */
  private static final class Attempt {
    final Map<StageName, InternalStage> stages = new ConcurrentHashMap<>();
    final Map<TableId, CompletableFuture<Void>> lastOfTable = new ConcurrentHashMap<>();
  }

  private final ControlTopic controlTopic;
  private final ChunkTopicReader chunks;
  private final SnowflakeSessionPool sessions;
  private final String reader;
  private final String database;
  private final @Nullable String givenStage;
  private final ExecutorService fetcher = ChannelEventLoop.pool("ChunkFetch", 1);
  private final ExecutorService uploaders = ChannelEventLoop.pool("ChunkUpload", UPLOADS);
  private final Semaphore inMemory = new Semaphore(UPLOADS);
  private volatile boolean registered;
  private volatile Attempt current = new Attempt();

  private final StageRefusals refusals =
      new StageRefusals(
          "snapshots load row by row, which is slower, since chunks cannot be staged");

  /**
   * @param database the one that has the change logs
   */
  ChunkStager(
      Settings settings, SourceBuffer buffer, SnowflakeSessionPool sessions, String database) {
    this.controlTopic = buffer.controlTopic();
    this.chunks = new ChunkTopicReader(buffer);
    this.sessions = sessions;
    this.reader = ChunkReaders.destination(settings.destination());
    this.database = database;
    this.givenStage = settings.loader().stage();
  }

  /** Has capture keep each chunk for this destination, whenever its apply stage may start. */
  void register() {
    if (!registered) {
      new ChunkReaders(controlTopic).register(reader);
      registered = true;
    }
  }

  /** False once Snowflake keeps refusing chunks, after which their rows must land as records. */
  boolean takesChunks() {
    return !refusals.persist();
  }

  /** Completes once apply has been told. A chunk that Kafka has lost is left to apply's count. */
  CompletableFuture<Void> stage(TableId table, ChangeLog log, ChunkMarker marker) {
    Attempt attempt = current;
    CompletableFuture<Void> put =
        CompletableFuture.supplyAsync(() -> fetch(attempt, marker), fetcher)
            .thenAcceptAsync(file -> upload(attempt, file, log.in(database), marker), uploaders);
    return announce(table, marker, put);
  }

  /** The same for a chunk that reaches Snowflake in some other way. */
  CompletableFuture<Void> announce(
      TableId table, ChunkMarker marker, CompletionStage<Void> arrival) {
    return current.lastOfTable.compute(
        table,
        (same, earlier) ->
            requireNonNullElse(earlier, DONE)
                .runAfterBothAsync(arrival, () -> post(table, marker.tally()), uploaders));
  }

  private Optional<byte[]> fetch(Attempt attempt, ChunkMarker marker) {
    if (attempt != current) {
      throw new CancellationException("the route was started over");
    }
    Optional<byte[]> file = chunks.file(marker);
    inMemory.acquireUninterruptibly();
    return file;
  }

  private void upload(
      Attempt attempt, Optional<byte[]> file, QualifiedName log, ChunkMarker marker) {
    try {
      if (file.isPresent()) {
        ChunkFile name =
            new ChunkFile(marker.firstSeq(), marker.rows(), marker.time(), marker.schemaVersion());
        attempt
            .stages
            .computeIfAbsent(
                StageName.of(givenStage, log), stage -> new InternalStage(sessions, stage))
            .put(file.get(), ChunkFile.folder(log), name.name());
        refusals.clear();
      }
    } catch (IngestException e) {
      refusals.note(attempt, e);
      throw e;
    } finally {
      inMemory.release();
    }
  }

  /** A marker that is read again must not take the entry back. */
  private void post(TableId table, ChunkTally tally) {
    ChunkTally posted = controlTopic.get(ControlEntry.CHUNKS_STAGED, table.key());
    if (posted == null || posted.seq() < tally.seq()) {
      controlTopic.post(ControlEntry.CHUNKS_STAGED, table.key(), tally);
    }
  }

  /** While the route is stopped. It will read the markers again that have not been finished. */
  void beginAttempt() {
    current = new Attempt();
  }

  @Override
  public void close() {
    beginAttempt();
    fetcher.execute(chunks::close);
    fetcher.execute(uploaders::shutdown);
    fetcher.shutdown();
    sessions.close();
  }
}
