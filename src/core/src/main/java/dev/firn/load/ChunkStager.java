package dev.firn.load;

import dev.firn.buffer.ChunkTopicReader;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.channel.ChannelEventLoop;
import dev.firn.snowflake.files.InternalStage;
import dev.firn.snowflake.files.StageName;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts chunks on the stage without parsing them, several at a time, and tells apply of each once
 * all before it are there too.
 */
final class ChunkStager implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkStager.class);

  /** One upload is mostly waiting, for Snowflake and for its storage. */
  private static final int UPLOADS = 6;

  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  private final ControlTopic controlTopic;
  private final ChunkTopicReader chunks;
  private final SnowflakeSessionPool sessions;
  private final Function<ChangeLog, StageName> stageName;
  private final ExecutorService fetcher = ChannelEventLoop.pool("ChunkFetch", 1);
  private final ExecutorService uploaders = ChannelEventLoop.pool("ChunkUpload", UPLOADS);
  private final Semaphore inMemory = new Semaphore(UPLOADS);
  private final Map<StageName, InternalStage> stages = new ConcurrentHashMap<>();
  private final Map<TableId, CompletableFuture<Void>> lastOfTable = new ConcurrentHashMap<>();
  private final AtomicInteger attempt = new AtomicInteger();
  private volatile boolean failed;
  private volatile boolean begunAfterFailure;
  private volatile boolean refused;

  ChunkStager(
      SourceBuffer buffer,
      SnowflakeSessionPool sessions,
      Function<ChangeLog, StageName> stageName) {
    this.controlTopic = buffer.controlTopic();
    this.chunks = new ChunkTopicReader(buffer);
    this.sessions = sessions;
    this.stageName = stageName;
  }

  /** False once Snowflake has refused a chunk, after which their rows must land as records. */
  boolean takesChunks() {
    return !refused;
  }

  /** Completes once apply has been told. A chunk that Kafka has lost is left to apply's count. */
  CompletableFuture<Void> stage(TableId table, ChangeLog log, ChunkMarker marker) {
    int begunIn = attempt.get();
    CompletableFuture<Void> put =
        CompletableFuture.supplyAsync(() -> fetch(marker, begunIn), fetcher)
            .thenAcceptAsync(file -> upload(file, log, marker), uploaders);
    return announce(table, marker, put);
  }

  /** The same for a chunk that reaches Snowflake in some other way. */
  CompletableFuture<Void> announce(
      TableId table, ChunkMarker marker, CompletionStage<Void> arrival) {
    CompletableFuture<Void> posted =
        lastOfTable
            .getOrDefault(table, DONE)
            .runAfterBothAsync(arrival, () -> post(table, marker.tally()), uploaders);
    lastOfTable.put(table, posted);
    return posted;
  }

  private Optional<byte[]> fetch(ChunkMarker marker, int begunIn) {
    if (attempt.get() != begunIn) {
      throw new CancellationException("the route was started over");
    }
    Optional<byte[]> file = chunks.file(marker);
    inMemory.acquireUninterruptibly();
    return file;
  }

  private void upload(Optional<byte[]> file, ChangeLog log, ChunkMarker marker) {
    try {
      InternalStage stage =
          stages.computeIfAbsent(stageName.apply(log), name -> new InternalStage(sessions, name));
      ChunkFile name =
          new ChunkFile(marker.firstSeq(), marker.rows(), marker.time(), marker.schemaVersion());
      file.ifPresent(content -> stage.put(content, ChunkFile.folder(log), name.name()));
    } catch (IngestException e) {
      // A stage that was dropped is made again first.
      if (e.reason() == IngestException.Reason.PERMANENT && begunAfterFailure && !refused) {
        refused = true;
        LOG.warn(
            "Snapshots will land row by row, which is slower, since chunks cannot be staged: {}",
            e.getMessage());
      }
      failed = true;
      throw e;
    } finally {
      inMemory.release();
    }
    begunAfterFailure = false;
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
    attempt.incrementAndGet();
    lastOfTable.clear();
    stages.clear();
    begunAfterFailure = failed;
    failed = false;
  }

  @Override
  public void close() {
    attempt.incrementAndGet();
    fetcher.execute(chunks::close);
    fetcher.execute(uploaders::shutdown);
    fetcher.shutdown();
    sessions.close();
  }
}
