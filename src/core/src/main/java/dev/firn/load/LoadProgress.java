package dev.firn.load;

import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * What a loading route has sent since it was last started: how much Snowflake has committed, and
 * the first failure.
 */
public abstract class LoadProgress {
  private final LongAdder rows = new LongAdder();
  private volatile AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  /** Posts what Snowflake has committed. */
  public abstract void publish();

  /** Whether the route must start over, although nothing has failed. */
  public abstract boolean restartRequested();

  /** Counts an append's rows once they are committed, or takes its failure as the attempt's. */
  protected final CompletionStage<Void> follow(CompletionStage<Void> committed, int rowCount) {
    // Appends that a restart cuts short must not count against the attempt after it.
    AtomicReference<@Nullable Throwable> attempt = failure;
    return committed.whenComplete(
        (done, error) -> {
          if (error == null) {
            rows.add(rowCount);
          } else {
            attempt.compareAndSet(
                null, error instanceof CompletionException ? error.getCause() : error);
          }
        });
  }

  final @Nullable Throwable failure() {
    return failure.get();
  }

  public void fail(@Nullable Throwable cause) {
    failure.compareAndSet(null, cause);
  }

  /** Called only while the route is stopped. */
  public void beginAttempt() {
    failure = new AtomicReference<>();
  }

  /** How many rows Snowflake has committed since the process started. */
  public final long rows() {
    return rows.sum();
  }
}
