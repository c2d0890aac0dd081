package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Renames;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PurgerTest {
  private final StepFixture fixture = new StepFixture();
  private final TableState orders = fixture.table("orders", 1);
  private final Map<TableId, Long> purges = new HashMap<>();

  @Test
  void aLogLosesWhatHadBeenAppliedOneRetentionAgo() {
    Purger purger = purger(Duration.ofHours(1));

    Standing.Mark first = schedule(purger, 10, Standing.NONE.purgeable());
    fixture.now = fixture.now.plus(Duration.ofMinutes(59));
    assertThat(schedule(purger, 20, first)).isEqualTo(first);
    assertThat(purges).isEmpty();

    fixture.now = fixture.now.plus(Duration.ofMinutes(1));
    assertThat(schedule(purger, 30, first)).isEqualTo(new Standing.Mark(30, fixture.now, 10));
    assertThat(purges).isEqualTo(Map.of(orders.table(), 10L));
  }

  @Test
  void withoutRetentionTheRoundsOwnRecordsAreDeleted() throws SQLException {
    Purger purger = purger(Duration.ZERO);

    schedule(purger, 10, Standing.NONE.purgeable());
    purger.purge(fixture.round(orders).withPurges(purges));

    assertThat(fixture.statements)
        .last()
        .isEqualTo(
            "DELETE FROM "
                + fixture.destinations.log(orders.table()).sqlName()
                + " WHERE SEQ <= 10");
  }

  private Purger purger(Duration retention) {
    return new Purger(fixture.lanes, fixture.store, fixture.destinations, retention, fixture.clock);
  }

  private Standing.Mark schedule(Purger purger, long watermark, Standing.Mark mark) {
    Standing reached = new Standing(null, Renames.NONE, 1, watermark, 1, 0, null, 0, mark);
    return purger.schedule(fixture.round(orders), orders.table(), reached, purges).purgeable();
  }
}
