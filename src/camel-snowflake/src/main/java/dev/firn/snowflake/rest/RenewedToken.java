package dev.firn.snowflake.rest;

import dev.firn.snowflake.IngestException;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps one host's token, and logs in again before it expires or when it is refused. */
final class RenewedToken {
  private static final int MOST_RENEWALS = 2;

  private final Supplier<ScopedToken> login;
  private final InstantSource clock;
  private final AtomicReference<@Nullable CompletableFuture<ScopedToken>> scopedToken =
      new AtomicReference<>();

  RenewedToken(Supplier<ScopedToken> login, InstantSource clock) {
    this.login = login;
    this.clock = clock;
  }

  /** The answer is a 401 only if new tokens are refused too. */
  RestResponse use(Function<ScopedToken, RestResponse> call) {
    for (int renewals = 0; ; renewals++) {
      CompletableFuture<ScopedToken> attempt = freshToken();
      RestResponse response = call.apply(outcomeOf(attempt));
      if (response.status() != 401) {
        return response;
      }
      scopedToken.compareAndSet(attempt, null);
      if (renewals == MOST_RENEWALS) {
        return response;
      }
    }
  }

  private CompletableFuture<ScopedToken> freshToken() {
    CompletableFuture<ScopedToken> attempt = sharedToken();
    if (clock.instant().isAfter(outcomeOf(attempt).renewAt())) {
      scopedToken.compareAndSet(attempt, null);
      return sharedToken();
    }
    return attempt;
  }

  /**
   * Callers that arrive during a login share its outcome, so that a slow one is waited for once.
   */
  private CompletableFuture<ScopedToken> sharedToken() {
    CompletableFuture<ScopedToken> mine = new CompletableFuture<>();
    CompletableFuture<ScopedToken> theirs = scopedToken.compareAndExchange(null, mine);
    if (theirs != null) {
      return theirs;
    }
    try {
      mine.complete(login.get());
    } catch (RuntimeException e) {
      scopedToken.set(null);
      mine.completeExceptionally(e);
    }
    return mine;
  }

  private static ScopedToken outcomeOf(CompletableFuture<ScopedToken> attempt) {
    try {
      return attempt.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IngestException known ? known : e;
    }
  }
}
