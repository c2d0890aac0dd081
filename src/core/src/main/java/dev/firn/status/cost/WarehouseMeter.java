package dev.firn.status.cost;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Times the statements of this process that need a warehouse. Safe for any thread. */
public final class WarehouseMeter {
  private static final Pattern NEEDS_WAREHOUSE =
      Pattern.compile(
          "(?is)\\s*(MERGE|INSERT|UPDATE|DELETE|COPY|EXECUTE|(SELECT|WITH)\\b.*?\\bFROM|CREATE[A-Z ]* TABLE\\b.*?\\bAS\\s+SELECT)\\b");

  private final InstantSource clock;
  private final ControlEntry<BilledInterval> intervalEntry;
  private final ControlEntry<AutoSuspend> autoSuspendEntry;
  private final AtomicReference<@Nullable AutoSuspend> unpostedSuspend = new AtomicReference<>();
  private final String process = UUID.randomUUID().toString().substring(0, 8);
  private final Map<String, BilledInterval> unposted = new HashMap<>();
  private @Nullable BilledInterval latest;
  private int running;

  public WarehouseMeter(InstantSource clock, Optional<String> destination) {
    this.clock = clock;
    this.intervalEntry = BilledInterval.entry(destination);
    this.autoSuspendEntry = AutoSuspend.entry(destination);
  }

  public void setAutoSuspend(AutoSuspend ofWarehouse) {
    unpostedSuspend.set(ofWarehouse);
  }

  /** The same connection, with its statements timed. */
  public Connection watch(Connection connection) {
    return watch(Connection.class, connection, "");
  }

  private <T> T watch(Class<T> type, Object target, String prepared) {
    return type.cast(
        Proxy.newProxyInstance(
            WarehouseMeter.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("equals")
                    ? arguments[0] == proxy
                    : call(target, method, arguments, prepared)));
  }

  private @Nullable Object call(
      Object target, Method method, Object @Nullable [] arguments, String prepared)
      throws Throwable {
    String sql = arguments != null && arguments[0] instanceof String text ? text : prepared;
    boolean billed = method.getName().startsWith("execute") && needsWarehouse(sql);
    if (billed) {
      countRunning(1);
    }
    try {
      Object result = method.invoke(target, arguments);
      return result != null && Statement.class.isAssignableFrom(method.getReturnType())
          ? watch(method.getReturnType(), result, sql)
          : result;
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    } finally {
      if (billed) {
        countRunning(-1);
      }
    }
  }

  static boolean needsWarehouse(String sql) {
    return NEEDS_WAREHOUSE.matcher(sql).lookingAt();
  }

  /** Takes 1 as a statement begins, and -1 as it ends. */
  private synchronized void countRunning(int change) {
    Instant now = clock.instant();
    Instant from =
        latest != null && (running > 0 || !now.isAfter(latest.to())) ? latest.from() : now;
    running += change;
    note(new BilledInterval(from, now.plusSeconds(AutoSuspend.USUAL.seconds())));
  }

  private void note(BilledInterval interval) {
    latest = interval.suspended() ? null : interval;
    unposted.put(process + "-" + interval.from().toEpochMilli(), interval);
  }

  /** The latest wake, unless a statement is running or Firn has ended it. */
  synchronized @Nullable BilledInterval idleWake() {
    return running == 0 ? latest : null;
  }

  synchronized void suspended(BilledInterval wake) {
    if (wake.equals(idleWake())) {
      note(new BilledInterval(wake.from(), clock.instant(), true));
    }
  }

  public synchronized boolean hasUnposted() {
    return !unposted.isEmpty();
  }

  /** What cannot be posted is kept for the next call. */
  public void post(ControlTopic journal) {
    Map<String, BilledInterval> intervals;
    synchronized (this) {
      intervals = Map.copyOf(unposted);
    }
    AutoSuspend suspend = unpostedSuspend.get();
    if (suspend != null) {
      journal.post(autoSuspendEntry, AutoSuspend.KEY, suspend);
      unpostedSuspend.compareAndSet(suspend, null);
    }
    journal.post(intervalEntry, intervals);
    synchronized (this) {
      intervals.forEach(unposted::remove);
    }
  }

  /** The newest of the outdated intervals stays, to show that a whole day has been observed. */
  public void forgetOld(ControlTopic journal) {
    Instant limit = clock.instant().minus(WarehouseCost.DAY);
    Map<String, BilledInterval> outdated = new HashMap<>(journal.read(intervalEntry));
    outdated.values().removeIf(interval -> !interval.to().isBefore(limit));
    outdated.entrySet().stream()
        .sorted(Map.Entry.comparingByValue(Comparator.comparing(BilledInterval::to).reversed()))
        .skip(1)
        .forEach(entry -> journal.remove(intervalEntry, entry.getKey()));
  }
}
