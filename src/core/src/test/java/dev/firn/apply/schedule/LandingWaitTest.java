package dev.firn.apply.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.apply.ApplyStepFixture;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.StageReport;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableState;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class LandingWaitTest {
  private final ApplyStepFixture fixture = new ApplyStepFixture("table.all.mode=log");
  private final LandingWait wait =
      new LandingWait(
          fixture.controlTopic,
          fixture.sessions.primary(),
          fixture.resolver,
          fixture.appliedState,
          fixture.clock);
  private final TableState orders = fixture.table("orders", 5);

  @Test
  void aFirstLoadThatHasNotLandedIsLeftOut() throws SQLException {
    LandingWait.Outcome outcome = wait.poll(fixture.round(orders));

    assertThat(outcome.status()).isEqualTo(LandingWait.Status.LANDED);
    assertThat(outcome.round().members()).isEmpty();
    assertThat(outcome.round().held()).isEmpty();
  }

  @Test
  void aTableIsWaitedForUntilItsLastRecordHasLanded() throws SQLException {
    fixture.applied(fixture.table("orders", 1));
    Round round = fixture.round(orders);
    long last = orders.lastSeqs().get(0);

    fixture.controlTopic.post(
        ControlEntry.LANDED, LandedOffset.key("orders", 0), new LandedOffset("id", 3, last - 1, 0));
    assertThat(wait.poll(round).status()).isEqualTo(LandingWait.Status.WAITING);

    fixture.controlTopic.post(
        ControlEntry.LANDED, LandedOffset.key("orders", 0), new LandedOffset("id", 4, last, 0));
    assertThat(wait.poll(round))
        .isEqualTo(new LandingWait.Outcome(LandingWait.Status.LANDED, round));
  }

  @Test
  void aTableThatStandsStillUnderAHealthyLoaderHasAGap() throws SQLException {
    Round rest = waitAMinute(true, null).round();

    assertThat(rest.held().get(orders.table()).kind()).isEqualTo(TableHold.Kind.GAP);
  }

  @Test
  void timeInWhichTheLoaderIsDownDoesNotCount() throws SQLException {
    assertThat(waitAMinute(false, null).status()).isEqualTo(LandingWait.Status.WAITING);
  }

  @Test
  void aRoundOfWhichAFailingLoaderLandsNothingIsGivenUp() throws SQLException {
    assertThat(waitAMinute(true, "no grant").status()).isEqualTo(LandingWait.Status.FUTILE);
  }

  @Test
  void aTableWhoseChunksStandInLineBehindAnothersHasNoGap() throws SQLException {
    fixture.applied(fixture.table("orders", 1));
    ChunkTally chunks = ChunkTally.NONE.plus(orders.lastSeqs().get(0), 4, 100, 99);
    ObjectNode state = RecordFormat.JSON.valueToTree(orders);
    state.set("chunks", RecordFormat.JSON.valueToTree(chunks));
    Round round = fixture.round(RecordFormat.JSON.convertValue(state, TableState.class));

    for (int staged = 0; staged < 30; staged++) {
      fixture.now = fixture.now.plusSeconds(5);
      fixture.controlTopic.post(
          ControlEntry.STAGES, "load", new StageReport(fixture.now, true, 0, null, false));
      fixture.controlTopic.post(
          ControlEntry.CHUNKS_STAGED, "another", ChunkTally.NONE.plus(staged, 1, 1, staged));
      assertThat(wait.poll(round).status()).isEqualTo(LandingWait.Status.WAITING);
    }
  }

  private LandingWait.Outcome waitAMinute(boolean loaderRuns, @Nullable String problem)
      throws SQLException {
    fixture.applied(fixture.table("orders", 1));
    Round round = fixture.round(orders);
    LandingWait.Outcome outcome = wait.poll(round);
    for (int seconds = 0; seconds < 60; seconds += 5) {
      assertThat(outcome.status()).isEqualTo(LandingWait.Status.WAITING);
      fixture.now = fixture.now.plusSeconds(5);
      fixture.controlTopic.post(
          ControlEntry.STAGES, "load", new StageReport(fixture.now, loaderRuns, 0, problem, false));
      outcome = wait.poll(round);
    }
    return outcome;
  }
}
