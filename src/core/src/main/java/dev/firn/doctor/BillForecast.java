package dev.firn.doctor;

import dev.firn.config.Settings;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.status.cost.AutoSuspend;
import dev.firn.status.cost.DailyBill;
import dev.firn.status.cost.DedicatedWarehouse;
import dev.firn.status.cost.StorageCost;
import dev.firn.status.cost.WarehouseRate;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.storage.KeySpread;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The daily bill before there is anything to measure, from the tables' sizes and the settings. */
public record BillForecast(Settings settings, List<PlannedTable> tables) {
  public static final String ASSUMPTION =
      "That is if 1% of each table's rows change a day, scattered and around the clock, and a statement takes 2 s. Quiet intervals cost nothing, and a longer apply.interval costs less. `firn status` has the estimate from what really changes.";

  private static final double CHANGED_SHARE = 0.01;

  /** A table's bytes at the source, against those in Snowflake and those as JSON. */
  private static final double STORED = 1 / 3.0;

  private static final double STREAMED = 2;

  /** For a table that has not been analysed. */
  private static final long ROW_BYTES = 200;

  private static final int STATEMENT_SECONDS = 2;
  private static final int STATEMENTS_BESIDE_MERGES = 3;
  private static final int SIDE_BY_SIDE = 8;
  private static final int MIN_BILLED_SECONDS = 60;
  private static final double DAY_SECONDS = 86_400;

  public DailyBill in(SnowflakeSession session, String warehouse) throws SQLException {
    return at(
        WarehouseRate.read(session, warehouse),
        AutoSuspend.read(session, warehouse).map(AutoSuspend::seconds).orElse(MIN_BILLED_SECONDS),
        settings.snowflake().suspends()
            && new DedicatedWarehouse(session, warehouse).otherUsers().isEmpty());
  }

  /**
   * @param autoSuspend in seconds; 0 for never
   * @param suspends whether Firn suspends the warehouse after a round
   */
  DailyBill at(WarehouseRate rate, int autoSuspend, boolean suspends) {
    List<String> notes = new ArrayList<>();
    long stored = 0;
    for (PlannedTable table : tables) {
      StorageCost storage = storage(table);
      stored += storage.bytes() + storage.oldBytes();
      storage.advice(rule(table)).ifPresent(advice -> notes.add(table.id() + ": " + advice));
    }
    double sourceBytes =
        tables.stream().mapToDouble(table -> (double) table.source().bytes()).sum();
    long streamed =
        settings.loader().name().equals("copy")
            ? 0
            : Math.round(sourceBytes * CHANGED_SHARE * STREAMED);
    return DailyBill.of(
        warehouseSeconds(autoSuspend, suspends), rate, streamed, stored, false, notes);
  }

  /**
   * Intervals end by the clock, so the rounds of the longer ones share a wake with the shortest.
   */
  private double warehouseSeconds(int autoSuspend, boolean suspends) {
    List<PlannedTable> waking =
        tables.stream().filter(table -> TargetKind.of(settings, table.id()).storesRows()).toList();
    if (waking.isEmpty()) {
      return 0;
    }
    double wakes = waking.stream().mapToDouble(this::roundsPerDay).max().orElse(0);
    double merges = waking.stream().mapToDouble(this::roundsPerDay).sum() / wakes;
    double turns = settings.apply().mayUseAsync() ? Math.ceil(merges / SIDE_BY_SIDE) : merges;
    double busy = (STATEMENTS_BESIDE_MERGES + turns) * STATEMENT_SECONDS;
    // Firn leaves the warehouse up for a round that is due within a minute.
    boolean suspended = suspends && DAY_SECONDS / wakes - busy > MIN_BILLED_SECONDS;
    double idle = autoSuspend == 0 ? DAY_SECONDS : autoSuspend;
    double wake = suspended ? busy : busy + idle;
    return Math.min(DAY_SECONDS, wakes * Math.max(MIN_BILLED_SECONDS, wake));
  }

  private StorageCost storage(PlannedTable table) {
    long sourceBytes = table.source().bytes();
    long rows = Objects.requireNonNullElse(table.source().rows(), sourceBytes / ROW_BYTES);
    long bytes = Math.round(sourceBytes * STORED);
    double rounds = roundsPerDay(table);
    long perRound = KeySpread.anywhere(rows * CHANGED_SHARE / rounds).rewrittenBytes(rows, bytes);
    StorageSettings wanted = rule(table).storage();
    boolean merged = TargetKind.of(settings, table.id()).isMerged();
    return new StorageCost(
        bytes,
        merged ? Math.round(perRound * rounds) : 0,
        wanted.isTransient(),
        Objects.requireNonNullElse(wanted.retentionDays(), 1));
  }

  private double roundsPerDay(PlannedTable table) {
    Duration interval =
        Objects.requireNonNullElse(
            rule(table).applyInterval(), settings.apply().intervalOf(table.id().source()));
    return DAY_SECONDS * 1000 / Math.max(1, interval.toMillis());
  }

  private TableRule rule(PlannedTable table) {
    return settings.tables().ruleFor(table.id());
  }
}
