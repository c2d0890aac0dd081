package dev.firn.status.cost;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Keeps in the journal what the bill needs beside the warehouse's time: its rate, and the bytes
 * that this process has streamed. Safe for any thread.
 */
public final class CreditMeter {
  private static final String RATE_KEY = "warehouse";

  /** What one process has streamed from then until the full hour. Stored. */
  record StreamedBytes(Instant from, long bytes) {}

  private final InstantSource clock;
  private final ControlEntry<StreamedBytes> streamedEntry;
  private final ControlEntry<WarehouseRate> rateEntry;
  private final String process = UUID.randomUUID().toString().substring(0, 8);
  private final LongAdder unposted = new LongAdder();
  private volatile @Nullable WarehouseRate rate;

  public CreditMeter(InstantSource clock, Optional<String> destination) {
    String suffix = destination.map(name -> "@" + name).orElse("");
    this.clock = clock;
    this.streamedEntry = new ControlEntry<>("streamed" + suffix, StreamedBytes.class);
    this.rateEntry = new ControlEntry<>("warehouse-rate" + suffix, WarehouseRate.class);
  }

  public void setRate(WarehouseRate ofWarehouse) {
    rate = ofWarehouse;
  }

  public void streamed(long bytes) {
    unposted.add(bytes);
  }

  /** What cannot be posted is kept for the next call. */
  public synchronized void post(ControlTopic journal) {
    WarehouseRate known = rate;
    if (known != null && !known.equals(rate(journal))) {
      journal.post(rateEntry, RATE_KEY, known);
    }
    long bytes = unposted.sum();
    if (bytes == 0) {
      return;
    }
    Instant now = clock.instant();
    Map<String, StreamedBytes> posted = journal.read(streamedEntry);
    String key = process + "-" + now.truncatedTo(ChronoUnit.HOURS).toEpochMilli();
    StreamedBytes before = posted.getOrDefault(key, new StreamedBytes(now, 0));
    journal.post(streamedEntry, key, new StreamedBytes(before.from, before.bytes + bytes));
    unposted.add(-bytes);
    // The day before the last only shows that a whole day has been observed.
    Instant limit = now.minus(WarehouseCost.DAY.multipliedBy(2));
    List.copyOf(posted.entrySet()).stream()
        .filter(entry -> entry.getValue().from.isBefore(limit))
        .forEach(entry -> journal.remove(streamedEntry, entry.getKey()));
  }

  WarehouseRate rate(ControlTopic journal) {
    return journal.read(rateEntry).getOrDefault(RATE_KEY, WarehouseRate.X_SMALL);
  }

  /** Of all processes, at the rate of the last day; in the first quarter of an hour, so far. */
  long streamedPerDay(ControlTopic journal) {
    Instant now = clock.instant();
    Instant dayAgo = now.minus(WarehouseCost.DAY);
    Collection<StreamedBytes> all = journal.read(streamedEntry).values();
    long bytes =
        all.stream()
            .filter(each -> each.from.isAfter(dayAgo))
            .mapToLong(StreamedBytes::bytes)
            .sum();
    Instant first =
        all.stream().map(StreamedBytes::from).min(Comparator.naturalOrder()).orElse(now);
    Duration observed = Duration.between(first, now);
    return first.isBefore(dayAgo) || observed.compareTo(WarehouseCost.MIN_OBSERVATION) < 0
        ? bytes
        : Math.round((double) bytes / observed.toSeconds() * WarehouseCost.DAY.toSeconds());
  }
}
