package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Section;
import dev.firn.change.TableState;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class AgendaTest {
  private final StepFixture fixture = new StepFixture("table.all.mode=log", "apply.interval=1m");
  private final Agenda agenda =
      new Agenda(
          fixture,
          fixture.board,
          fixture.lanes,
          fixture.store,
          fixture.destinations,
          fixture.mirror,
          new Timetable(fixture.settings.apply().intervals(), Duration.ZERO));
  private final TableState orders = fixture.table("orders", 1);

  @Test
  void newsWaitsForTheEndOfItsInterval() throws SQLException {
    fixture.capture(2_000, orders);

    Round early = agenda.next(StepFixture.START);
    Round due = agenda.next(StepFixture.START.plusSeconds(60));

    assertThat(early.members()).isEmpty();
    assertThat(early.schedule().behind())
        .containsExactly(fixture.destinations.group(orders.table()));
    assertThat(due.members()).containsExactly(orders);
    assertThat(fixture.statements).isEmpty();
  }

  @Test
  void aPausedTableIsHeldAndMovesAtOnceWhenThePauseEnds() throws SQLException {
    fixture.capture(2_000, orders);
    fixture.board.post(
        Section.PAUSED_TABLES, orders.table().key(), new Order("a test", fixture.now));
    var unused = agenda.next(StepFixture.START);
    Instant due = StepFixture.START.plusSeconds(60);

    Round paused = agenda.next(due);
    fixture.mirror.publish(paused, due);
    agenda.finished(paused, due);

    assertThat(paused.held().get(orders.table()).kind()).isEqualTo(Hold.Kind.PAUSE);
    assertThat(fixture.newMirror().paused()).containsExactly(orders.table());
    assertThat(agenda.next(due.plusSeconds(1))).isNull();

    fixture.board.remove(Section.PAUSED_TABLES, orders.table().key());

    assertThat(agenda.next(due.plusSeconds(1)).members()).containsExactly(orders);
  }
}
