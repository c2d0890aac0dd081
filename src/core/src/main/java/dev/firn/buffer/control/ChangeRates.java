package dev.firn.buffer.control;

import dev.firn.change.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** How many changes a second capture has lately written, by the key of each table that had any. */
public record ChangeRates(Instant at, Map<String, Double> perSecond) {

  public static final String KEY = "tables";

  private static final Duration LIFE = Duration.ofSeconds(30);

  public double of(TableId table, Instant now) {
    return at.plus(LIFE).isAfter(now) ? perSecond.getOrDefault(table.key(), 0.0) : 0;
  }
}
