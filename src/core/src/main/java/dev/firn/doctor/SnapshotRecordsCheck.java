package dev.firn.doctor;

import static java.util.Objects.requireNonNullElse;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.SnapshotRecords;
import dev.firn.config.properties.SettingKey;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Suggests chunks for the large tables that go as rows only because nobody has said otherwise. */
public final class SnapshotRecordsCheck {
  private static final long LARGE_ROWS = 1_000_000;
  private static final long LARGE_BYTES = 1_000_000_000;

  private SnapshotRecordsCheck() {}

  /** One warning for each source that has such tables, which names its largest. */
  public static List<CheckupFinding> of(Settings settings, List<PlannedTable> tables) {
    Map<String, PlannedTable> largest = new TreeMap<>();
    for (PlannedTable table : tables) {
      if (isLarge(table.source()) && goesAsRowsByDefault(settings, table.id())) {
        largest.merge(
            table.id().source(),
            table,
            BinaryOperator.maxBy(Comparator.comparingLong(each -> each.source().bytes())));
      }
    }
    return largest.values().stream()
        .map(
            table ->
                CheckupFinding.warning(
                    "%1$s is large, and would load several times faster in chunks. Set %2$s = chunks; or = rows if another program, such as Flink, reads the tables' topics."
                        .formatted(
                            table.id(),
                            SettingKey.SOURCE_SNAPSHOT_RECORDS.in(table.id().source()))))
        .toList();
  }

  private static boolean isLarge(CheckupResult.SizedTable table) {
    return requireNonNullElse(table.rows(), 0L) >= LARGE_ROWS || table.bytes() >= LARGE_BYTES;
  }

  private static boolean goesAsRowsByDefault(Settings settings, TableId table) {
    return settings.source(table.source()).snapshots().records() == SnapshotRecords.ROWS
        && settings
            .properties()
            .getOrDefault(SettingKey.SOURCE_SNAPSHOT_RECORDS.in(table.source()), "")
            .isEmpty()
        && settings.tables().ruleFor(table).snapshotRecords() == null;
  }
}
