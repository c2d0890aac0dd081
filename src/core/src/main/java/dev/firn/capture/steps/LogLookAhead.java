package dev.firn.capture.steps;

import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Polls a stream, and on request shows what follows the batch in hand, in bounded memory. */
public final class LogLookAhead {

  /**
   * @param events from the start of the batch in hand
   * @param reachesNow whether they include all that the source has committed so far
   */
  record View(List<SourceEvent> events, boolean reachesNow) {}

  private static final long MOST_BYTES =
      Math.min(16 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 32);
  private static final int BYTES_PER_EVENT = 400;
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

  private final ChangeStream stream;
  private final Deque<LogBatch> ahead = new ArrayDeque<>();
  private LogBatch current = new LogBatch(List.of(), Map.of(), true, null, 0);
  private long bytesAhead;

  /** A gap or a refusal that lies ahead, which must not keep back the batches before it. */
  private @Nullable SourceException deferredFailure;

  public LogLookAhead(ChangeStream stream) {
    this.stream = stream;
  }

  /**
   * Whole transactions that were seen ahead come as one batch, or each look would add to the lag.
   */
  public LogBatch poll() {
    if (ahead.isEmpty()) {
      if (deferredFailure != null) {
        throw deferredFailure;
      }
      current = stream.poll();
      return current;
    }
    current = ahead.remove();
    while (!ahead.isEmpty() && ahead.getFirst().betweenTransactions()) {
      current = join(current, ahead.remove());
    }
    bytesAhead -= estimateBytes(current);
    return current;
  }

  /** Says that Kafka has the batch in hand. */
  public void confirm() {
    if (ahead.isEmpty()) {
      stream.confirm();
    } else {
      stream.confirmThrough(current);
    }
  }

  /** Reads on to the present end of the log, unless that is too far. */
  View look() {
    long mark = stream.mark();
    Instant deadline = Instant.now().plus(LONGEST_WAIT);
    boolean reached = false;
    while (!reached
        && deferredFailure == null
        && bytesAhead < MOST_BYTES
        && Instant.now().isBefore(deadline)) {
      try {
        LogBatch next = stream.poll();
        ahead.add(next);
        bytesAhead += estimateBytes(next);
        reached = next.passedMark() >= mark;
      } catch (SourceException e) {
        if (e.kind() == SourceException.Kind.OUTAGE) {
          throw e;
        }
        deferredFailure = e;
      }
    }
    List<SourceEvent> events = new ArrayList<>(current.events());
    ahead.forEach(batch -> events.addAll(batch.events()));
    return new View(events, reached);
  }

  private static LogBatch join(LogBatch first, LogBatch second) {
    List<SourceEvent> events = new ArrayList<>(first.events());
    events.addAll(second.events());
    Map<String, @Nullable String> sourceState = new HashMap<>(first.sourceState());
    sourceState.putAll(second.sourceState());
    return new LogBatch(
        events,
        sourceState,
        second.betweenTransactions(),
        ObjectUtils.max(first.sourceTime(), second.sourceTime()),
        Math.max(first.passedMark(), second.passedMark()));
  }

  private static long estimateBytes(LogBatch batch) {
    long bytes = (long) BYTES_PER_EVENT * batch.events().size();
    for (SourceEvent event : batch.events()) {
      if (event instanceof SourceEvent.RowChanged change) {
        bytes += estimateBytes(change.before()) + estimateBytes(change.after());
      }
    }
    return bytes;
  }

  private static long estimateBytes(@Nullable Map<String, @Nullable Object> row) {
    return row == null
        ? 0
        : row.values().stream()
            .mapToLong(value -> value instanceof String text ? text.length() : 0)
            .sum();
  }
}
