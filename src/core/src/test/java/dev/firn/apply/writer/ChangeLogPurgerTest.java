package dev.firn.apply.writer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.apply.state.TableWatermark;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.layout.ColumnRenames;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ChangeLogPurgerTest {
  private final ApplyStepFixture fixture = new ApplyStepFixture();
  private final TableState orders = fixture.table("orders", 1);
  private final Map<TableId, Long> purges = new HashMap<>();

  @Test
  void aLogLosesWhatHadBeenAppliedOneRetentionAgo() {
    ChangeLogPurger purger = purger(Duration.ofHours(1));

    TableWatermark.PurgeMark first = schedule(purger, 10, TableWatermark.NONE.purgeable());
    fixture.now = fixture.now.plus(Duration.ofMinutes(59));
    assertThat(schedule(purger, 20, first)).isEqualTo(first);
    assertThat(purges).isEmpty();

    fixture.now = fixture.now.plus(Duration.ofMinutes(1));
    assertThat(schedule(purger, 30, first))
        .isEqualTo(new TableWatermark.PurgeMark(30, fixture.now, 10));
    assertThat(purges).isEqualTo(Map.of(orders.table(), 10L));
  }

  @Test
  void withoutRetentionTheRoundsOwnRecordsAreDeleted() throws SQLException {
    ChangeLogPurger purger = purger(Duration.ZERO);

    schedule(purger, 10, TableWatermark.NONE.purgeable());
    purger.purge(fixture.round(orders).withPurges(purges));

    assertThat(fixture.statements)
        .last()
        .isEqualTo(
            "DELETE FROM " + fixture.resolver.log(orders.table()).sqlName() + " WHERE SEQ <= 10");
  }

  private ChangeLogPurger purger(Duration retention) {
    return new ChangeLogPurger(
        fixture.sessions, fixture.store, fixture.resolver, retention, fixture.clock);
  }

  private TableWatermark.PurgeMark schedule(
      ChangeLogPurger purger, long watermark, TableWatermark.PurgeMark mark) {
    TableWatermark reached =
        new TableWatermark(null, ColumnRenames.NONE, 1, watermark, 1, 0, null, 0, mark);
    return purger.schedule(fixture.round(orders), orders.table(), reached, purges).purgeable();
  }
}
