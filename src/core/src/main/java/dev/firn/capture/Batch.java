package dev.firn.capture;

import dev.firn.change.Change;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.camel.Exchange;

/** What one exchange of the capture route stands for. */
final class Batch {

  static final String PROPERTY = "FirnBatch";

  private final List<Change> changes;
  private final Runnable completion;
  private final UnaryOperator<List<Change>> steps;
  private final Consumer<List<Change>> commit;
  private boolean committed;

  Batch(
      List<Change> changes,
      Runnable completion,
      UnaryOperator<List<Change>> steps,
      Consumer<List<Change>> commit) {
    this.steps = steps;
    this.changes = changes;
    this.completion = completion;
    this.commit = commit;
  }

  static Batch of(Exchange exchange) {
    return exchange.getProperty(PROPERTY, Batch.class);
  }

  List<Change> changes() {
    return changes;
  }

  void completeRows() {
    completion.run();
  }

  List<Change> runSteps(List<?> body) {
    completeRows();
    return steps.apply(body.stream().map(Change.class::cast).toList());
  }

  /** Takes the changes as the route has left them. */
  void commit(List<?> body) {
    if (committed) {
      throw new IllegalStateException("The capture route must have commitToKafka only once.");
    }
    commit.accept(body.stream().map(Change.class::cast).toList());
    committed = true;
  }

  boolean isCommitted() {
    return committed;
  }
}
