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
import org.apache.camel.Processor;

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

  private static final String STEPS = "FirnCaptureSteps";

  /** The batch as Firn's last step left it, since a step of the user's may replace the body. */
  private static final String BATCH = "FirnBatch";

  /** Returns only if the route has committed the batch. */
  public void send(Sequenced batch, Exchange exchange, Processor route) {
    exchange.setProperty(STEPS, this);
    carry(batch, exchange);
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
    } else if (!(exchange.getProperty(BATCH) instanceof Committed)) {
      throw new IllegalStateException(
          "The capture route ended without commitToKafka. It must reach that step, and handle no exception.");
    }
  }

  private static <T extends CaptureBatch> Processor step(
      Class<T> takes, BiFunction<CaptureSteps, T, CaptureBatch> work) {
    return exchange -> {
      CaptureBatch batch = exchange.getProperty(BATCH, CaptureBatch.class);
      if (!takes.isInstance(batch)) {
        throw new IllegalStateException(
            "The capture route must run completeRows, beforeKafka and commitToKafka once each, in that order.");
      }
      List<?> body = exchange.getMessage().getMandatoryBody(List.class);
      if (!takes.isInstance(body)) {
        batch.changes = body.stream().map(Change.class::cast).toList();
      }
      carry(
          work.apply(exchange.getProperty(STEPS, CaptureSteps.class), takes.cast(batch)), exchange);
    };
  }

  private static void carry(CaptureBatch batch, Exchange exchange) {
    exchange.setProperty(BATCH, batch);
    exchange.getMessage().setBody(batch);
  }
}
