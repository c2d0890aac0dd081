package dev.firn.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.CheckupResult;
import dev.firn.source.SourceTable;
import dev.firn.status.cost.DailyBill;
import dev.firn.status.cost.WarehouseRate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BillForecastTest {
  private static final TableId ORDERS = new TableId("shop", "public", "orders");

  /** Of a table that has 10 GB in Snowflake. */
  private static DailyBill bill(Map<String, String> more, int autoSuspend) {
    return forecast(more).at(WarehouseRate.X_SMALL, autoSuspend, false);
  }

  private static BillForecast forecast(Map<String, String> more) {
    Map<String, String> settings = new HashMap<>(more);
    settings.put("source.shop.url", "postgresql://firn@localhost/shop");
    settings.put("table.all.match", "*");
    SourceTable definition =
        new SourceTable(
            ORDERS, List.of(), List.of(), List.of(), SourceTable.RowImage.WHOLE_ROWS, null);
    PlannedTable table =
        new PlannedTable(
            new CheckupResult.SizedTable(definition, 150_000_000L, 30_000_000_000L),
            ORDERS,
            TableMode.REPLICA,
            new QualifiedName("D", "S", "T"));
    return new BillForecast(Settings.of(settings), List.of(table));
  }

  @Test
  void aLargeTableCostsAsMuchInOldCopiesAsInWarehouseTime() {
    DailyBill bill = bill(Map.of(), 60);
    assertThat(bill.summary())
        .isEqualTo("about 11.33 credits a day: warehouse 5.44, streaming <0.01, storage 5.89");
    assertThat(bill.notes()).singleElement().asString().contains("shop.public.orders", "23.0 TB");
  }

  @Test
  void theSettingsThatTheNoteNamesLowerIt() {
    DailyBill keepingNone =
        bill(Map.of("table.all.transient", "true", "table.all.retention-days", "0"), 60);
    assertThat(keepingNone.notes()).isEmpty();
    assertThat(keepingNone.storage()).isLessThan(0.01);
    assertThat(bill(Map.of("table.all.apply-interval", "1h"), 60).credits()).isLessThan(1);
  }

  @Test
  void aWarehouseThatFirnSuspendsCostsAMinuteARound() {
    assertThat(forecast(Map.of()).at(new WarehouseRate(2), 600, true).warehouse()).isEqualTo(9.6);
    assertThat(
            forecast(Map.of("apply.interval", "1m"))
                .at(WarehouseRate.X_SMALL, 600, true)
                .warehouse())
        .isEqualTo(24);
  }

  @Test
  void onlyMergesKeepAWarehouseAwake() {
    assertThat(bill(Map.of(), 0).warehouse()).isEqualTo(24);
    assertThat(bill(Map.of("table.all.mode", "log"), 0).warehouse()).isZero();
  }
}
