package dev.firn.standin;

import dev.firn.standin.catalog.WarehouseState;
import dev.firn.standin.engine.StatementListener;
import dev.firn.standin.translate.StatementTranslator;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Counts warehouse use as Snowflake bills it: by the second from a resume until the warehouse is
 * suspended or has been idle for 60 s, and at least 60 s for each resume.
 */
public final class Meter implements WarehouseState {
  private static final long LEAST_SECONDS = 60;
  private static final Duration AUTO_SUSPEND = StatementTranslator.AUTO_SUSPEND;
  private static final int KEPT_STATEMENTS = 2_000;
  private static final int LONGEST_TEXT = 1_000_000;
  private static final int KEPT_CHARACTERS = 40_000_000;

  /**
   * A statement that a client sent, without its bound values and cut at 1 MB, as Snowflake's query
   * history keeps it.
   */
  public record Statement(String text, boolean neededWarehouse) {}

  private InstantSource clock;
  private final Deque<Statement> recent = new ArrayDeque<>();
  private long recentCharacters;
  private long requests;
  private long streamedRows;
  private long limitedAppends;
  private long warehouseStatements;
  private long secondsOfEarlierResumes;
  private int running;
  private @Nullable Instant resumedAt;

  /** Unless a statement comes first. */
  private Instant suspendsAt = Instant.EPOCH;

  private boolean quiescing;

  Meter(InstantSource clock) {
    this.clock = clock;
  }

  /** Bills by another clock from here on, so that a day can pass in minutes. */
  public synchronized void follow(InstantSource simulated) {
    clock = simulated;
    reset();
  }

  /** How many requests have come, of any kind. */
  public synchronized long requests() {
    return requests;
  }

  synchronized void requested() {
    requests++;
  }

  /** How many rows appends have brought, committed or not. */
  public synchronized long streamedRows() {
    return streamedRows;
  }

  public synchronized void streamed(int rows) {
    streamedRows += rows;
  }

  /** How many appends got 429 under {@link Faults#limitChannels}. */
  public synchronized long limitedAppends() {
    return limitedAppends;
  }

  public synchronized void limited() {
    limitedAppends++;
  }

  /** How many statements needed a warehouse. */
  public synchronized long warehouseStatements() {
    return warehouseStatements;
  }

  /** The bill if no further statement comes, the wait for auto-suspend included. */
  public synchronized long billedSeconds() {
    if (resumedAt == null) {
      return secondsOfEarlierResumes;
    }
    Instant end = running > 0 ? clock.instant().plus(AUTO_SUSPEND) : suspendsAt;
    long millis = Duration.between(resumedAt, end).toMillis();
    return secondsOfEarlierResumes + Math.max(LEAST_SECONDS, (millis + 999) / 1000);
  }

  @Override
  public synchronized boolean isStarted() {
    return resumedAt != null && (running > 0 || clock.instant().isBefore(suspendsAt));
  }

  @Override
  public synchronized int runningStatements() {
    return running;
  }

  @Override
  public synchronized boolean suspend() {
    if (!isStarted()) {
      return false;
    }
    quiescing = running > 0;
    suspendsAt = clock.instant();
    return true;
  }

  /** The last 2,000 statements of all sessions, oldest first. */
  public synchronized List<Statement> recentStatements() {
    return List.copyOf(recent);
  }

  /** Starts counting from nothing. */
  public synchronized void reset() {
    recent.clear();
    recentCharacters = 0;
    requests = 0;
    streamedRows = 0;
    limitedAppends = 0;
    warehouseStatements = 0;
    secondsOfEarlierResumes = 0;
    resumedAt = running > 0 ? clock.instant() : null;
  }

  /** Counts what Snowflake runs by itself, whose rows go nowhere. */
  void bill(String statement, Consumer<StatementListener> work) {
    AtomicBoolean used = new AtomicBoolean();
    try {
      work.accept(
          new StatementListener() {
            @Override
            public void useWarehouse() {
              if (!used.getAndSet(true)) {
                warehouseStarted();
              }
            }

            @Override
            public void row(List<@Nullable String> cells) {}
          });
    } finally {
      if (used.get()) {
        received(statement, true);
        warehouseFinished();
      }
    }
  }

  public synchronized void received(String text, boolean neededWarehouse) {
    String kept = text.substring(0, Math.min(text.length(), LONGEST_TEXT));
    recent.addLast(new Statement(kept, neededWarehouse));
    recentCharacters += kept.length();
    while (recent.size() > KEPT_STATEMENTS || recentCharacters > KEPT_CHARACTERS) {
      recentCharacters -= recent.removeFirst().text().length();
    }
  }

  public synchronized void warehouseStarted() {
    Instant now = clock.instant();
    if (!isStarted()) {
      secondsOfEarlierResumes = billedSeconds();
      resumedAt = now;
    }
    quiescing = false;
    running++;
    warehouseStatements++;
  }

  public synchronized void warehouseFinished() {
    running--;
    suspendsAt = clock.instant().plus(quiescing ? Duration.ZERO : AUTO_SUSPEND);
  }
}
