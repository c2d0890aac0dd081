package dev.firn.status.cost;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarehouseCostTest {
  private static final Instant NOON = Instant.parse("2025-06-01T12:00:00Z");

  private static BilledInterval billed(long from, long to) {
    return new BilledInterval(NOON.plusSeconds(from), NOON.plusSeconds(to));
  }

  @Test
  void processesThatOverlapShareOneResume() {
    assertThat(
            WarehouseCost.of(
                List.of(billed(30, 95), billed(0, 61), billed(10, 70), billed(300, 360)),
                AutoSuspend.USUAL,
                NOON.plusSeconds(310)))
        .isEqualTo(new WarehouseCost(310, 2, 155, null, 60));
  }

  @Test
  void aStatementInEveryFiveMinutesCostsWhatAutoSuspendSays() {
    List<BilledInterval> hour =
        IntStream.range(0, 12).mapToObj(i -> billed(i * 300L, i * 300L + 60)).toList();
    assertThat(List.of(60, 1, 120, 600, 0))
        .map(
            idle ->
                WarehouseCost.of(hour, new AutoSuspend(idle), NOON.plusSeconds(3600))
                    .secondsPerDay())
        .containsExactly(17_280L, 17_280L, 34_560L, 86_400L, 86_400L);
  }

  @Test
  void aWakeThatFirnEndedCostsItsMinuteWhateverAutoSuspendSays() {
    BilledInterval ended = new BilledInterval(NOON, NOON.plusSeconds(55), true);
    assertThat(List.of(60, 600, 0))
        .map(idle -> WarehouseCost.of(List.of(ended), new AutoSuspend(idle), NOON.plusSeconds(900)))
        .map(WarehouseCost::warehouseSeconds)
        .containsOnly(60L);
  }

  @Test
  void whatIsOlderThanADayOnlyShowsThatADayWasSeen() {
    assertThat(
            WarehouseCost.of(
                List.of(billed(-200_000, -199_000), billed(-100, -40)), AutoSuspend.USUAL, NOON))
        .isEqualTo(new WarehouseCost(86_400, 1, 60, 60L, 60));
  }

  @Test
  void onlyStatementsThatReadOrWriteRowsCount() {
    assertThat(
            List.of(
                "MERGE INTO t",
                " copy into t",
                "SELECT a\nFROM t",
                "CREATE OR REPLACE TABLE t AS SELECT 1"))
        .allMatch(WarehouseMeter::needsWarehouse);
    assertThat(
            List.of(
                "SHOW TABLES",
                "SELECT CURRENT_WAREHOUSE()",
                "CREATE TABLE t (a INT)",
                "CREATE VIEW v AS SELECT a FROM t",
                "PUT x",
                "COMMIT"))
        .noneMatch(WarehouseMeter::needsWarehouse);
  }
}
