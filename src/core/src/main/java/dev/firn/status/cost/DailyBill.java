package dev.firn.status.cost;

import dev.firn.buffer.control.AppliedStorage;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.TableFootprint;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * An estimate of what a day of the pipeline costs in Snowflake, in credits.
 *
 * @param early whether it is too early for a rate, so that the warehouse and streaming are so far
 * @param notes on tables that are costly, or whose settings are not in effect, each with the fix
 */
public record DailyBill(
    double credits,
    double warehouse,
    double streaming,
    double storage,
    boolean early,
    List<String> notes) {
  private static final double CREDITS_PER_STREAMED_GB = 0.0037;

  /** Storage is billed in money: 23 dollars for a terabyte and month, at 3 dollars a credit. */
  private static final double CREDITS_PER_STORED_TB = 23.0 / 30 / 3;

  public static DailyBill of(
      double warehouseSeconds,
      WarehouseRate rate,
      long streamedBytes,
      long storedBytes,
      boolean early,
      List<String> notes) {
    double warehouse = warehouseSeconds / 3600 * rate.creditsPerHour();
    double streaming = streamedBytes / 1e9 * CREDITS_PER_STREAMED_GB;
    double storage = ofStorage(storedBytes);
    return new DailyBill(
        warehouse + streaming + storage, warehouse, streaming, storage, early, notes);
  }

  static double ofStorage(long bytes) {
    return bytes / 1e12 * CREDITS_PER_STORED_TB;
  }

  /**
   * From what the stages have posted.
   *
   * @param tables those that are being copied, by their source's control topic
   */
  public static DailyBill read(
      Settings settings,
      WarehouseCost cost,
      ControlTopic journal,
      Map<ControlTopic, List<TableId>> tables,
      Instant now) {
    List<String> notes = new ArrayList<>();
    // Shards share a target.
    Map<String, Long> liveBytes = new HashMap<>();
    long oldBytes = 0;
    for (var source : tables.entrySet()) {
      Map<String, TableFootprint> footprints = source.getKey().read(ControlEntry.FOOTPRINTS);
      Map<String, AppliedStorage> applied = source.getKey().read(ControlEntry.APPLIED_STORAGE);
      for (TableId id : source.getValue()) {
        applied
            .getOrDefault(id.key(), AppliedStorage.NONE)
            .warnings()
            .forEach(warning -> notes.add(id + ": " + warning));
        TableFootprint table = footprints.get(id.key());
        if (table != null) {
          StorageCost storage =
              new StorageCost(
                  table.bytes(),
                  table.rewrittenPerDay(now),
                  table.isTransient(),
                  table.retentionDays());
          liveBytes.put(table.target(), table.bytes());
          oldBytes += storage.oldBytes();
          storage
              .advice(settings.tables().ruleFor(id))
              .ifPresent(advice -> notes.add(id + ": " + advice));
        }
      }
    }
    CreditMeter meter = new CreditMeter(InstantSource.fixed(now), settings.destination());
    return of(
        (double) Objects.requireNonNullElse(cost.secondsPerDay(), cost.warehouseSeconds()),
        meter.rate(journal),
        meter.streamedPerDay(journal),
        oldBytes + liveBytes.values().stream().mapToLong(Long::longValue).sum(),
        cost.secondsPerDay() == null,
        notes.stream().sorted().toList());
  }

  public String summary() {
    return "%s %s credits a day: warehouse %s, streaming %s, storage %s"
        .formatted(
            early ? "so far at least" : "about",
            text(credits),
            text(warehouse),
            text(streaming),
            text(storage));
  }

  static String text(double credits) {
    return credits > 0 && credits < 0.005 ? "<0.01" : String.format(Locale.ROOT, "%,.2f", credits);
  }
}
