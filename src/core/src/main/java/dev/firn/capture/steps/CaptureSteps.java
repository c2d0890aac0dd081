package dev.firn.capture.steps;

import dev.firn.capture.steps.CaptureBatch.Committed;
import dev.firn.capture.steps.CaptureBatch.Completed;
import dev.firn.capture.steps.CaptureBatch.Sequenced;
import dev.firn.capture.steps.CaptureBatch.Transformed;
import dev.firn.change.Change;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** The three steps of a capture route, as one session has them. */
public record CaptureSteps(
    RowCompletion completion, BatchTransformer transformer, BatchCommitter committer) {

  /** By their names in the routes. All sources share them, so the exchange says whose it is. */
  public static final Map<String, Processor> BEANS =
      Map.of(
          "completeRows", step(Sequenced.class, (steps, batch) -> steps.completion.complete(batch)),
          "beforeKafka",
              step(Completed.class, (steps, batch) -> steps.transformer.transform(batch)),
          "commitToKafka",
              step(Transformed.class, (steps, batch) -> steps.committer.commit(batch)));

  private static final String PROGRESS = "FirnBatch";

  /**
   * How far a batch has come. It is kept beside the body, which a user's step may replace, and all
   * copies of the exchange share it, so that no branch of a route can commit a second time.
   */
  private static final class Progress {
    final CaptureSteps steps;
    final Exchange original;
    volatile CaptureBatch batch;
    @Nullable RuntimeException failure;

    Progress(CaptureSteps steps, Exchange original, CaptureBatch batch) {
      this.steps = steps;
      this.original = original;
      this.batch = batch;
    }

    synchronized <T extends CaptureBatch> void advance(
        Exchange exchange, Class<T> takes, BiFunction<CaptureSteps, T, CaptureBatch> work)
        throws InvalidPayloadException {
      if (failure != null) {
        // A step that failed may have used up a part of the state, so only a new session may retry.
        throw failure;
      } else if (!takes.isInstance(batch)) {
        throw new IllegalStateException(
            "The capture route must run completeRows, beforeKafka and commitToKafka once each, in that order.");
      } else if (!exchange.equals(original) && exchange.getProperty(Exchange.SPLIT_INDEX) != null) {
        throw new IllegalStateException(
            "The capture route has one of Firn's steps inside a split, where a part of a batch would pass for all of it. Move that step out.");
      }
      List<?> body = exchange.getMessage().getMandatoryBody(List.class);
      if (!takes.isInstance(body)) {
        batch.changes = body.stream().map(Change.class::cast).toList();
      }
      try {
        batch = work.apply(steps, takes.cast(batch));
      } catch (RuntimeException e) {
        failure = e;
        throw e;
      }
      exchange.getMessage().setBody(batch);
    }
  }

  /** Returns only if the route has committed the batch. */
  public void send(Sequenced batch, Exchange exchange, Processor route) {
    Progress progress = new Progress(this, exchange, batch);
    exchange.setProperty(PROGRESS, progress);
    exchange.getMessage().setBody(batch);
    try {
      route.process(exchange);
    } catch (Exception e) {
      exchange.setException(e);
    }
    Exception failure = exchange.getException();
    if (failure instanceof RuntimeException unchecked) {
      throw unchecked;
    } else if (failure != null) {
      throw new IllegalStateException("The capture route failed: " + failure.getMessage(), failure);
    } else if (!(progress.batch instanceof Committed)) {
      throw new IllegalStateException(
          "The capture route ended without commitToKafka. It must reach that step, and handle no exception.");
    }
  }

  private static <T extends CaptureBatch> Processor step(
      Class<T> takes, BiFunction<CaptureSteps, T, CaptureBatch> work) {
    return exchange ->
        exchange.getProperty(PROGRESS, Progress.class).advance(exchange, takes, work);
  }
}
