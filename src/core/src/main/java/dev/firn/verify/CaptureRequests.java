package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.StageReport;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Checkpoint;
import dev.firn.change.ListPartitions;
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
public final class CaptureRequests {

  /** Beyond this many rows, reading the whole table is quicker. */
  static final int MAX_KEYS = 100_000;

  private static final Logger LOG = LoggerFactory.getLogger(CaptureRequests.class);
  private static final int KEYS_PER_REQUEST = 2_000;
  private static final Duration POLL = Duration.ofMillis(50);

  private final SourceBuffer buffer;
  private final String requester;
  private final Set<String> posted = new HashSet<>();

  /** The requester is who {@code status} says has asked. */
  public CaptureRequests(SourceBuffer buffer, String requester) {
    this.buffer = buffer;
    this.requester = requester;
  }

  /** No tables stand for all, which also consents to passing a gap. */
  public void snapshot(List<TableId> tables) {
    post(CaptureRequest.of(CaptureRequest.Kind.SNAPSHOT, tables, requester));
  }

  public void reread(TableId table, List<Map<String, @Nullable Object>> keys) {
    if (keys.size() > MAX_KEYS) {
      snapshot(List.of(table));
      return;
    }
    ListPartitions.of(keys, KEYS_PER_REQUEST)
        .forEach(some -> post(CaptureRequest.reread(table, some, requester)));
  }

  public boolean isCaptureUp() {
    StageReport report = buffer.controlTopic().get(ControlEntry.STAGES, "capture");
    return report != null && report.isAlive(Instant.now()) && report.problem() == null;
  }

  /**
   * Waits until earlier requests are done, the tables' snapshots have ended, and Kafka has all that
   * is committed now. Apply then does not wait for its interval.
   *
   * @param keepWaiting whether to go on waiting
   * @return the first checkpoint seen after that
   */
  Optional<Checkpoint> catchUp(List<TableId> tables, BooleanSupplier keepWaiting)
      throws InterruptedException {
    CaptureRequest request = CaptureRequest.of(CaptureRequest.Kind.CATCH_UP, tables, requester);
    if (!await(this::allAnswered, keepWaiting) || !await(() -> post(request), keepWaiting)) {
      return Optional.empty();
    }
    try {
      return await(this::allAnswered, keepWaiting) ? buffer.state().checkpoint() : Optional.empty();
    } finally {
      if (posted.remove(request.id())) {
        buffer.controlTopic().remove(ControlEntry.REQUESTS, request.id());
      }
    }
  }

  boolean awaitApplied(Checkpoint checkpoint, BooleanSupplier keepWaiting)
      throws InterruptedException {
    // What came after the answer may wait for the interval.
    long seq = checkpoint.urgentSeq();
    return await(
        () ->
            buffer.controlTopic().read(ControlEntry.APPLIED).values().stream()
                .anyMatch(applied -> applied.seq() >= seq),
        keepWaiting);
  }

  private boolean post(CaptureRequest request) {
    buffer.controlTopic().post(ControlEntry.REQUESTS, request.id(), request);
    posted.add(request.id());
    return true;
  }

  /** Capture removes a request once its answer is in Kafka. */
  private boolean allAnswered() {
    posted.retainAll(buffer.controlTopic().read(ControlEntry.REQUESTS).keySet());
    return posted.isEmpty();
  }

  static boolean await(BooleanSupplier done, BooleanSupplier keepWaiting)
      throws InterruptedException {
    while (true) {
      try {
        if (done.getAsBoolean()) {
          return true;
        }
      } catch (RetriableException outage) {
        LOG.debug("Kafka is away", outage);
      }
      if (!keepWaiting.getAsBoolean()) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(POLL.toMillis());
    }
  }
}
