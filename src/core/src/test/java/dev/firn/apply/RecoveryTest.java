package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.HoldCause;
import dev.firn.buffer.state.Section;
import dev.firn.change.Request;
import dev.firn.change.TableState;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RecoveryTest {
  @Test
  void aGapAsksForOneSnapshotUntilItsTableIsApplied() {
    StepFixture fixture = new StepFixture("source.shop.on-gap=snapshot");
    Recovery recovery = new Recovery(fixture.board, fixture.settings.source("shop"));
    TableState orders = fixture.table("orders", 1);
    TableState lines = fixture.table("lines", 1);
    Round round =
        fixture
            .round(orders, lines)
            .holding(List.of(Hold.gap(orders, "Lost."), Hold.paused(lines)));

    Round next = recovery.attend(round);

    assertThat(new RoundPhase.SnapshotsRequested(next).holds())
        .isEqualTo(
            Map.of(
                orders.table(),
                "Lost. It is being read again, as source.shop.on-gap = snapshot allows.",
                lines.table(),
                HoldCause.PAUSE_MESSAGE));
    Map<String, Request> requests = fixture.board.read(Section.REQUESTS);
    assertThat(requests.values())
        .extracting(Request::tables)
        .containsExactly(List.of(orders.table()));

    requests.keySet().forEach(key -> fixture.board.remove(Section.REQUESTS, key));
    recovery.attend(round);
    assertThat(fixture.board.read(Section.REQUESTS)).isEmpty();

    recovery.forgetApplied(fixture.round(orders));
    recovery.attend(round);
    assertThat(fixture.board.read(Section.REQUESTS)).hasSize(1);
  }
}
