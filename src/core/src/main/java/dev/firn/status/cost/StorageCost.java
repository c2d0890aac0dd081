package dev.firn.status.cost;

import dev.firn.config.TableRule;
import java.util.Locale;
import java.util.Optional;

/**
 * What a table stores, with the copies that Snowflake keeps of its rewritten micro-partitions.
 *
 * @param retentionDays of Time Travel
 */
public record StorageCost(
    long bytes, long rewrittenPerDay, boolean isTransient, int retentionDays) {
  private static final int FAIL_SAFE_DAYS = 7;

  /** Old copies are worth a setting once they are this large, and ten times the table. */
  private static final long COSTLY_BYTES = 100_000_000_000L;

  private int keptDays() {
    return retentionDays + (isTransient ? 0 : FAIL_SAFE_DAYS);
  }

  public long oldBytes() {
    return rewrittenPerDay * keptDays();
  }

  /** Empty unless its old copies are costly. */
  public Optional<String> advice(TableRule rule) {
    if (oldBytes() < Math.max(COSTLY_BYTES, 10 * bytes)) {
      return Optional.empty();
    }
    String keepLess =
        (isTransient ? "" : rule.settingName("transient") + " = true and ")
            + rule.settingName("retention-days")
            + " = 0";
    return Optional.of(
        "scattered changes rewrite up to %s a day of its %s. Snowflake keeps the old copies for %s: %s, or %s credits a day. To keep none, set %s, which gives up Time Travel and Fail-safe. Or merge it less often, with %s."
            .formatted(
                size(rewrittenPerDay),
                size(bytes),
                keptDays() == 1 ? "a day" : keptDays() + " days",
                size(oldBytes()),
                DailyBill.text(DailyBill.ofStorage(oldBytes())),
                keepLess,
                rule.settingName("apply-interval")));
  }

  private static String size(long bytes) {
    return bytes < 1e12
        ? String.format(Locale.ROOT, "%.1f GB", bytes / 1e9)
        : String.format(Locale.ROOT, "%,.1f TB", bytes / 1e12);
  }
}
