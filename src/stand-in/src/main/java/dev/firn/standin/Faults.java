package dev.firn.standin;

import dev.firn.standin.api.HttpError;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Faults and delays of a running stand-in. Any thread may switch them at any time. */
public final class Faults {
  private static final Duration DEFAULT_COMMIT_DELAY = Duration.ofMillis(300);

  private static final Duration DEFAULT_PIPE_DELAY = Duration.ofMillis(500);

  /** The faults that strike the next few requests of their kind. */
  public enum Fault {
    THROTTLED,
    MISSED_PIPE_CALL,
    LOST_APPEND_REPLY,
    SKIPPED_ROW,
    LOST_COMMIT_REPLY,
    LOST_INSERT_FILES_REPLY
  }

  private final Runnable expireTokens;
  private final Runnable invalidateChannels;
  private final Consumer<Boolean> failNextFile;
  private final Map<Fault, Integer> armed = new ConcurrentHashMap<>();
  private volatile Instant reportsExpiredAt = Instant.EPOCH;
  private volatile Duration pipeDelay = DEFAULT_PIPE_DELAY;
  private volatile Duration tokenLife = Timing.TOKEN_LIFE;
  private volatile boolean keyPairsForbidden;
  private volatile boolean outage;
  private volatile boolean channelsLimited;
  private volatile boolean roundedFloats;
  private volatile boolean childJobsDetached;
  private volatile Duration commitDelay = DEFAULT_COMMIT_DELAY;
  private volatile Duration requestDelay = Duration.ZERO;
  private volatile Duration statementDelay = Duration.ZERO;
  private boolean hanging;

  Faults(Runnable expireTokens, Runnable invalidateChannels, Consumer<Boolean> failNextFile) {
    this.failNextFile = failNextFile;
    this.expireTokens = expireTokens;
    this.invalidateChannels = invalidateChannels;
  }

  /** While on, every request is answered with 503. */
  public void outage(boolean on) {
    outage = on;
  }

  /** While on, requests get no answer. Those that wait are served when it is switched off. */
  public synchronized void hang(boolean on) {
    hanging = on;
    notifyAll();
  }

  /** Answers the next requests, of any kind, with 429. */
  public void throttleNext(int requests) {
    armed.put(Fault.THROTTLED, requests);
  }

  /** Expires every scoped token and ends every SQL session, rolling back its transaction. */
  public void expireTokens() {
    expireTokens.run();
  }

  /** How long the scoped tokens live that are issued from now on. */
  public void tokenLife(Duration life) {
    tokenLife = life;
  }

  /** While on, an authentication policy rejects every login. */
  public void forbidKeyPairs(boolean on) {
    keyPairsForbidden = on;
  }

  /** Answers the next calls to pipes of either kind with 404, as happens while a pipe is new. */
  public void missNextPipeCalls(int calls) {
    armed.put(Fault.MISSED_PIPE_CALL, calls);
  }

  /** Discards the uncommitted rows of every channel, and makes its writer open it again. */
  public void invalidateChannels() {
    invalidateChannels.run();
  }

  /** Takes the next append, then closes its connection without an answer. */
  public void loseNextAppendReply() {
    armed.put(Fault.LOST_APPEND_REPLY, 1);
  }

  /** Skips the first row of the next append and counts it in {@code rows_error_count}. */
  public void skipRowOfNextAppend() {
    armed.put(Fault.SKIPPED_ROW, 1);
  }

  /**
   * Runs the next request that holds a COMMIT, then closes its connection and ends its session, so
   * that the client cannot learn the outcome by asking again.
   */
  public void loseNextCommitReply() {
    armed.put(Fault.LOST_COMMIT_REPLY, 1);
  }

  /** How long appended rows wait, counted from their arrival, before they commit. */
  public void commitDelay(Duration delay) {
    commitDelay = delay;
  }

  /** While on, an append gets 429 if its channel would pass 20 MB or ten requests a second. */
  public void limitChannels(boolean on) {
    channelsLimited = on;
  }

  /** Fails the next file that a COPY or pipe reads, with none of its rows. */
  public void failNextFile() {
    failNextFile.accept(true);
  }

  /** Takes the next insertFiles, then closes its connection without an answer. */
  public void loseNextInsertFilesReply() {
    armed.put(Fault.LOST_INSERT_FILES_REPLY, 1);
  }

  /** Makes insertReport forget the loads so far, as it does after ten minutes. */
  public void expireReports() {
    reportsExpiredAt = Instant.now().plusMillis(1);
  }

  /** How long a file waits in a pipe before it is loaded. */
  public void pipeDelay(Duration delay) {
    pipeDelay = delay;
  }

  /** While on, a FLOAT in a result has ten digits, as it has in Snowflake's JSON results. */
  public void roundFloats(boolean on) {
    roundedFloats = on;
  }

  /**
   * While on, each ASYNC child job commits by itself, outside its block's transaction. Snowflake
   * does not document which of the two it does.
   */
  public void detachChildJobs(boolean on) {
    childJobsDetached = on;
  }

  /** Added to every request, as a network's round trip is. */
  public void requestDelay(Duration delay) {
    requestDelay = delay;
  }

  /** Added to every statement that needs a warehouse. */
  public void statementDelay(Duration delay) {
    statementDelay = delay;
  }

  /** Switches every fault off and restores the default delays. */
  public void reset() {
    armed.clear();
    outage = false;
    channelsLimited = false;
    failNextFile.accept(false);
    roundedFloats = false;
    childJobsDetached = false;
    keyPairsForbidden = false;
    tokenLife = Timing.TOKEN_LIFE;
    pipeDelay = DEFAULT_PIPE_DELAY;
    commitDelay = DEFAULT_COMMIT_DELAY;
    requestDelay = Duration.ZERO;
    statementDelay = Duration.ZERO;
    hang(false);
  }

  /** Delays, holds or refuses a request that has just arrived. */
  void intercept() throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(requestDelay.toNanos());
    awaitEndOfHang();
    if (outage) {
      throw new HttpError(503, "390701", "The service is unavailable.");
    } else if (strikes(Fault.THROTTLED)) {
      throw new HttpError(429, "ERR_TOO_MANY_REQUESTS", "Too many requests. Retry later.");
    }
  }

  private synchronized void awaitEndOfHang() throws InterruptedException {
    while (hanging) {
      wait();
    }
  }

  /** Whether a fault strikes now, which uses up one of its times. */
  public boolean strikes(Fault fault) {
    return armed.merge(fault, -1, (left, used) -> Math.max(-1, left + used)) >= 0;
  }

  public boolean limitsChannels() {
    return channelsLimited;
  }

  public boolean forbidsKeyPairs() {
    return keyPairsForbidden;
  }

  public Duration currentTokenLife() {
    return tokenLife;
  }

  public Instant reportsExpiredAt() {
    return reportsExpiredAt;
  }

  public boolean detachesChildJobs() {
    return childJobsDetached;
  }

  public boolean roundsFloats() {
    return roundedFloats;
  }

  Duration currentPipeDelay() {
    return pipeDelay;
  }

  public Duration currentCommitDelay() {
    return commitDelay;
  }

  public Duration currentStatementDelay() {
    return statementDelay;
  }
}
