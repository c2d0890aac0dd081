package dev.firn.apply.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.apply.rename.RenameHistory;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.change.TableState;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RoundSchedulerTest {
  private final ApplyStepFixture fixture =
      new ApplyStepFixture("table.all.mode=log", "apply.interval=1m");
  private final RoundScheduler scheduler =
      new RoundScheduler(
          fixture,
          fixture.controlTopic,
          fixture.sessions,
          fixture.store,
          fixture.resolver,
          fixture.appliedState,
          new IntervalTimer(fixture.settings.apply().intervals(), Duration.ZERO),
          new RenameHistory(fixture, fixture.controlTopic, fixture.resolver));
  private final TableState orders = fixture.table("orders", 1);

  @Test
  void newsWaitsForTheEndOfItsInterval() throws SQLException {
    fixture.capture(2_000, orders);

    Round early = scheduler.next(ApplyStepFixture.START);
    Round due = scheduler.next(ApplyStepFixture.START.plusSeconds(60));

    assertThat(early.members()).isEmpty();
    assertThat(early.schedule().behind()).containsExactly(fixture.resolver.group(orders.table()));
    assertThat(due.members()).containsExactly(orders);
    assertThat(fixture.statements).isEmpty();
  }

  @Test
  void aPausedTableIsHeldAndMovesAtOnceWhenThePauseEnds() throws SQLException {
    fixture.capture(2_000, orders);
    fixture.controlTopic.post(
        ControlEntry.PAUSED_TABLES, orders.table().key(), new IssuedCommand("a test", fixture.now));
    var unused = scheduler.next(ApplyStepFixture.START);
    Instant due = ApplyStepFixture.START.plusSeconds(60);

    Round paused = scheduler.next(due);
    fixture.appliedState.publish(paused, due);
    scheduler.finished(paused, due);

    assertThat(paused.held().get(orders.table()).kind()).isEqualTo(TableHold.Kind.PAUSE);
    assertThat(fixture.restoredState().paused()).containsExactly(orders.table());
    assertThat(scheduler.next(due.plusSeconds(1))).isNull();

    fixture.controlTopic.remove(ControlEntry.PAUSED_TABLES, orders.table().key());

    assertThat(scheduler.next(due.plusSeconds(1)).members()).containsExactly(orders);
  }
}
