package dev.firn.standin.api;

import static java.util.stream.Collectors.groupingBy;

import dev.firn.standin.Timing;
import dev.firn.standin.engine.EngineSession;
import dev.firn.standin.sql.SqlError;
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
final class JdbcClient {
  private static final int KEPT_REQUESTS = 100;

  private final String masterToken = UUID.randomUUID().toString();
  private final EngineSession session;
  private final Timing timing;
  private final Executor workers;
  private final Map<String, QueryRequest> requests = new LinkedHashMap<>();
  private CompletableFuture<Void> queue = CompletableFuture.completedFuture(null);
  private String token = UUID.randomUUID().toString();
  private Instant tokenIssued;
  private Instant lastActive;
  private boolean ended;

  JdbcClient(EngineSession session, Timing timing, Executor workers) {
    this.session = session;
    this.timing = timing;
    this.workers = workers;
    this.tokenIssued = timing.now();
    this.lastActive = tokenIssued;
  }

  EngineSession session() {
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
  synchronized Optional<QueryRequest> submit(String requestId, Supplier<QueryRequest> newRequest) {
    if (ended) {
      return Optional.empty();
    }
    QueryRequest run = requests.get(requestId);
    if (run == null) {
      run = newRequest.get();
      requests.put(requestId, run);
      queue = queue.thenRunAsync(run::run, workers).thenRun(this::touch);
      forgetOldRequests();
    }
    return Optional.of(run);
  }

  /** Small queries do not push out a large result, which the client may still be fetching. */
  private void forgetOldRequests() {
    Map<Boolean, List<QueryRequest>> done =
        requests.values().stream()
            .filter(QueryRequest::isDone)
            .collect(groupingBy(QueryRequest::hasChunks));
    for (List<QueryRequest> alike : done.values()) {
      List<QueryRequest> old = alike.subList(0, Math.max(0, alike.size() - KEPT_REQUESTS));
      requests.values().removeAll(old);
      old.forEach(QueryRequest::discard);
    }
  }

  synchronized Optional<QueryRequest> byRequestId(String requestId) {
    return Optional.ofNullable(requests.get(requestId));
  }

  synchronized Optional<QueryRequest> byQueryId(String queryId) {
    return requests.values().stream().filter(run -> run.answers(queryId)).findFirst();
  }

  synchronized List<QueryRequest> unfinished() {
    return requests.values().stream().filter(run -> !run.isDone()).toList();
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
      List<QueryRequest> all = List.copyOf(requests.values());
      queue = queue.thenRun(session::close).thenRun(() -> all.forEach(QueryRequest::discard));
    }
    return queue;
  }
}
