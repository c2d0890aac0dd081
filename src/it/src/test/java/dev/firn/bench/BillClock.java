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

  private static final Pattern WRITE = Pattern.compile("(?m)^(MERGE|INSERT|UPDATE|DELETE) ");

  private final Meter meter;

  private final AtomicLong inTurn = new AtomicLong();
  private volatile Instant start = Instant.EPOCH;
  private volatile long statementsBefore;

  BillClock(Meter meter) {
    this.meter = meter;
    meter.follow(this);
  }

  void startCycle(Duration afterTheLast) {
    start = start.plus(afterTheLast);
    statementsBefore = meter.warehouseStatements();

    inTurn.set(0);
  }

  void add(long statements) {
    inTurn.addAndGet(statements);
  }

  /** Takes one of Firn's requests, whose statements run in turn. */
  void note(String sql) {
    add(sql.startsWith("SELECT") ? 1 : WRITE.matcher(sql).results().count());
  }

  @Override
  public Instant instant() {

    return meter.warehouseStatements() == statementsBefore
        ? start
        : start.plus(STATEMENT.multipliedBy(inTurn.get()));
  }
}
