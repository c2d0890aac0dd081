package dev.firn.bench;

import dev.firn.standin.Meter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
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
  private Instant cycleStart;
  private volatile Instant now;

  /** Passes once the next request has reached the warehouse, which is then billed for it. */
  private volatile Duration coming = Duration.ZERO;

  private volatile long statementsBefore;

  BillClock(Meter meter, Instant start) {
    this.meter = meter;
    this.cycleStart = start;
    this.now = start;
    meter.follow(this);
  }

  void startCycle(Duration afterTheLast) {
    cycleStart = cycleStart.plus(afterTheLast);
    now = cycleStart;
    coming = Duration.ZERO;
  }

  void expectSideBySide(int statements) {
    expectInTurn(turns(statements));
  }

  private static int turns(int sideBySide) {
    return (sideBySide + AT_ONCE - 1) / AT_ONCE;
  }

  private void expectInTurn(int statements) {
    now = instant();
    statementsBefore = meter.warehouseStatements();
    coming = STATEMENT.multipliedBy(statements);
  }

  /** Takes one of Firn's requests, whose statements run in turn unless they are child jobs. */
  void note(String sql) {
    int inTurn = sql.startsWith("SELECT") ? 1 : 0;
    int jobs = 0;
    for (String line : sql.lines().toList()) {
      if (line.endsWith(":= ASYNC (")) {
        jobs++;
      } else if (line.contains("AWAIT JOB")) {
        inTurn += turns(jobs);
        jobs = 0;
      } else if (jobs == 0 && WRITE_OR_CHECK.matcher(line).lookingAt()) {
        inTurn++;
      }
    }
    expectInTurn(inTurn);
  }

  /** Lets time pass after the cycle's statements, and polls every second. */
  void idleUntil(Duration intoTheCycle, Runnable poll) {
    for (; instant().isBefore(cycleStart.plus(intoTheCycle)); now = now.plusSeconds(1)) {
      poll.run();
    }
  }

  @Override
  public Instant instant() {
    return meter.warehouseStatements() == statementsBefore ? now : now.plus(coming);
  }
}
