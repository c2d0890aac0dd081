package dev.firn.apply.progress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.RoundPhase;
import dev.firn.apply.round.TableHold;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.HoldCause;
import dev.firn.change.CaptureRequest;
import dev.firn.change.TableState;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GapRecoveryTest {
  @Test
  void aGapAsksForOneSnapshotUntilItsTableIsApplied() {
    ApplyStepFixture fixture = new ApplyStepFixture("source.shop.on-gap=snapshot");
    GapRecovery recovery = new GapRecovery(fixture.controlTopic, fixture.settings.source("shop"));
    TableState orders = fixture.table("orders", 1);
    TableState lines = fixture.table("lines", 1);
    Round round =
        fixture
            .round(orders, lines)
            .holding(List.of(TableHold.gap(orders, "Lost."), TableHold.paused(lines)));

    Round next = recovery.requestSnapshots(round);

    assertThat(new RoundPhase.SnapshotsRequested(next).holds())
        .isEqualTo(
            Map.of(
                orders.table(),
                "Lost. It is being resynced, as source.shop.on-gap = snapshot allows.",
                lines.table(),
                HoldCause.PAUSE_MESSAGE));
    Map<String, CaptureRequest> requests = fixture.controlTopic.read(ControlEntry.REQUESTS);
    assertThat(requests.values())
        .extracting(CaptureRequest::tables)
        .containsExactly(List.of(orders.table()));

    requests.keySet().forEach(key -> fixture.controlTopic.remove(ControlEntry.REQUESTS, key));
    recovery.requestSnapshots(round);
    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS)).isEmpty();

    recovery.forgetApplied(fixture.round(orders));
    recovery.requestSnapshots(round);
    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS)).hasSize(1);
  }
}
