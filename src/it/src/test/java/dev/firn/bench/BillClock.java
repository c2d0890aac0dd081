package dev.firn.bench;

import dev.firn.standin.Meter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * The meter's clock. A cycle starts when it is told to, and takes two seconds for each statement in
 * its longest chain, however long the stand-in really needs.
 */
final class BillClock implements InstantSource {
  static final Duration STATEMENT = Duration.ofSeconds(2);

  /** A warehouse's default MAX_CONCURRENCY_LEVEL, for tasks and child jobs alike. */
  static final int AT_ONCE = 8;

  private static final Pattern WRITE_OR_CHECK =
      Pattern.compile("(MERGE|INSERT|UPDATE|DELETE) |IF \\(NOT ");

  private final Meter meter;
  private final AtomicLong inTurn = new AtomicLong();
  private volatile Instant start;
  private volatile Duration idle = Duration.ZERO;
  private volatile long statementsBefore;

  BillClock(Meter meter, Instant start) {
    this.meter = meter;
    this.start = start;
    meter.follow(this);
  }

  void startCycle(Duration afterTheLast) {
    start = start.plus(afterTheLast);
    statementsBefore = meter.warehouseStatements();
    inTurn.set(0);
    idle = Duration.ZERO;
  }

  void addSideBySide(int statements) {
    inTurn.addAndGet((statements + AT_ONCE - 1) / AT_ONCE);
  }

  /** Takes one of Firn's requests, whose statements run in turn unless they are child jobs. */
  void note(String sql) {
    if (sql.startsWith("SELECT")) {
      inTurn.incrementAndGet();
      return;
    }
    int jobs = 0;
    for (String line : sql.lines().toList()) {
      if (line.endsWith(":= ASYNC (")) {
        jobs++;
      } else if (line.contains("AWAIT JOB")) {
        addSideBySide(jobs);
        jobs = 0;
      } else if (jobs == 0 && WRITE_OR_CHECK.matcher(line).lookingAt()) {
        inTurn.incrementAndGet();
      }
    }
  }

  /** Lets time pass after the cycle's statements, and polls every second. */
  void idleUntil(Duration intoTheCycle, Runnable poll) {
    for (; instant().isBefore(start.plus(intoTheCycle)); idle = idle.plusSeconds(1)) {
      poll.run();
    }
  }

  @Override
  public Instant instant() {
    long statements = meter.warehouseStatements() == statementsBefore ? 0 : inTurn.get();
    return start.plus(STATEMENT.multipliedBy(statements)).plus(idle);
  }
}
