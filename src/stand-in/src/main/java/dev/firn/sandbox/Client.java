package dev.firn.sandbox;

import static java.util.stream.Collectors.groupingBy;

import dev.firn.sandbox.engine.Session;
import dev.firn.sandbox.sql.SqlError;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** One logged-in SQL client: its tokens, its session, and the requests that it may ask about. */
final class Client {
  private static final int KEPT_REQUESTS = 100;

  private final String masterToken = UUID.randomUUID().toString();
  private final Session session;
  private final Timing timing;
  private final Executor workers;
  private final Map<String, QueryRun> runs = new LinkedHashMap<>();
  private CompletableFuture<Void> queue = CompletableFuture.completedFuture(null);
  private String token = UUID.randomUUID().toString();
  private Instant tokenIssued;
  private Instant lastActive;
  private boolean ended;

  Client(Session session, Timing timing, Executor workers) {
    this.session = session;
    this.timing = timing;
    this.workers = workers;
    this.tokenIssued = timing.now();
    this.lastActive = tokenIssued;
  }

  Session session() {
    return session;
  }

  String masterToken() {
    return masterToken;
  }

  synchronized String token() {
    return token;
  }

  synchronized boolean tokenExpired() {
    return timing.hasPassed(Timing.TOKEN_LIFE, tokenIssued);
  }

  synchronized void renewToken() {
    token = UUID.randomUUID().toString();
    tokenIssued = timing.now();
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  synchronized void touch() {
    lastActive = timing.now();
  }

  /**
   * Starts a request after those before it, unless its id is known. Empty once the session ended.
   */
  synchronized Optional<QueryRun> submit(String requestId, Supplier<QueryRun> newRun) {
    if (ended) {
      return Optional.empty();
    }
    QueryRun run = runs.get(requestId);
    if (run == null) {
      run = newRun.get();
      runs.put(requestId, run);
      queue = queue.thenRunAsync(run::run, workers).thenRun(this::touch);
      forgetOldRuns();
    }
    return Optional.of(run);
  }

  /** Small queries do not push out a large result, which the client may still be fetching. */
  private void forgetOldRuns() {
    Map<Boolean, List<QueryRun>> done =
        runs.values().stream().filter(QueryRun::isDone).collect(groupingBy(QueryRun::hasChunks));
    for (List<QueryRun> alike : done.values()) {
      List<QueryRun> old = alike.subList(0, Math.max(0, alike.size() - KEPT_REQUESTS));
      runs.values().removeAll(old);
      old.forEach(QueryRun::discard);
    }
  }

  synchronized Optional<QueryRun> byRequestId(String requestId) {
    return Optional.ofNullable(runs.get(requestId));
  }

  synchronized Optional<QueryRun> byQueryId(String queryId) {
    return runs.values().stream().filter(run -> run.answers(queryId)).findFirst();
  }

  synchronized List<QueryRun> unfinished() {
    return runs.values().stream().filter(run -> !run.isDone()).toList();
  }

  /** Whether it has been idle for so long that its client is taken to be gone. */
  synchronized boolean isAbandoned() {
    return queue.isDone()
        && timing.hasPassed(
            session.blocksAnother() ? Timing.IDLE_BLOCKER_LIFE : Timing.IDLE_SESSION_LIFE,
            lastActive);
  }

  /** Cancels what runs, then rolls the transaction back. */
  synchronized CompletableFuture<Void> end() {
    if (!ended) {
      ended = true;
      unfinished().forEach(run -> run.cancel(SqlError.canceled()));
      List<QueryRun> all = List.copyOf(runs.values());
      queue = queue.thenRun(session::close).thenRun(() -> all.forEach(QueryRun::discard));
    }
    return queue;
  }
}
