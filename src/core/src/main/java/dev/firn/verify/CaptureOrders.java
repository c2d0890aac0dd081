package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.StageReport;
import dev.firn.change.Batches;
import dev.firn.change.Checkpoint;
import dev.firn.change.Request;
import dev.firn.change.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks a source's capture for something through Kafka, and waits for it where that is wanted. */
public final class CaptureOrders {

  /** Beyond this many rows, reading the whole table is quicker. */
  static final int MOST_KEYS = 100_000;

  private static final Logger LOG = LoggerFactory.getLogger(CaptureOrders.class);
  private static final int KEYS_PER_REQUEST = 2_000;
  private static final Duration POLL = Duration.ofMillis(50);

  private final SourceBuffer buffer;
  private final String by;
  private final Set<String> posted = new HashSet<>();

  /**
   * @param by who asks, for {@code status}
   */
  public CaptureOrders(SourceBuffer buffer, String by) {
    this.buffer = buffer;
    this.by = by;
  }

  /** No tables stand for all, which also consents to passing a gap. */
  public void snapshot(List<TableId> tables) {
    post(Request.of(Request.Kind.SNAPSHOT, tables, by));
  }

  public void reread(TableId table, List<Map<String, @Nullable Object>> keys) {
    if (keys.size() > MOST_KEYS) {
      snapshot(List.of(table));
      return;
    }
    Batches.of(keys, KEYS_PER_REQUEST).forEach(some -> post(Request.reread(table, some, by)));
  }

  public boolean isCaptureUp() {
    StageReport report = buffer.board().get(Section.STAGES, "capture");
    return report != null && report.isAlive(Instant.now()) && report.problem() == null;
  }

  /**
   * Waits until earlier requests are done, the tables' snapshots have ended, and Kafka has all that
   * is committed now. Apply then does not wait for its interval.
   *
   * @param patient whether to go on waiting
   * @return the first checkpoint seen after that
   */
  Optional<Checkpoint> catchUp(List<TableId> tables, BooleanSupplier patient)
      throws InterruptedException {
    Request request = Request.of(Request.Kind.CATCH_UP, tables, by);
    if (!await(this::allAnswered, patient) || !await(() -> post(request), patient)) {
      return Optional.empty();
    }
    try {
      return await(this::allAnswered, patient) ? buffer.state().checkpoint() : Optional.empty();
    } finally {
      if (posted.remove(request.id())) {
        buffer.board().remove(Section.REQUESTS, request.id());
      }
    }
  }

  boolean awaitApplied(Checkpoint checkpoint, BooleanSupplier patient) throws InterruptedException {
    // What came after the answer may wait for the interval.
    long seq = checkpoint.urgentSeq();
    return await(
        () ->
            buffer.board().read(Section.APPLIED).values().stream()
                .anyMatch(applied -> applied.seq() >= seq),
        patient);
  }

  private boolean post(Request request) {
    buffer.board().post(Section.REQUESTS, request.id(), request);
    posted.add(request.id());
    return true;
  }

  /** Capture removes a request once its answer is in Kafka. */
  private boolean allAnswered() {
    posted.retainAll(buffer.board().read(Section.REQUESTS).keySet());
    return posted.isEmpty();
  }

  private static boolean await(BooleanSupplier done, BooleanSupplier patient)
      throws InterruptedException {
    while (true) {
      try {
        if (done.getAsBoolean()) {
          return true;
        }
      } catch (RetriableException outage) {
        LOG.debug("Kafka is away", outage);
      }
      if (!patient.getAsBoolean()) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(POLL.toMillis());
    }
  }
}
