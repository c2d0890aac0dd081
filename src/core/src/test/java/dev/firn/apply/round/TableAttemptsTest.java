package dev.firn.apply.round;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.change.TableState;
import dev.firn.warehouse.TargetMismatchException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TableAttemptsTest {
  private final ApplyStepFixture fixture = new ApplyStepFixture();
  private final TableState orders = fixture.table("orders", 1);
  private final TableState lines = fixture.table("lines", 1);
  private final Round round = fixture.round(orders, lines);
  private final TableAttempts attempts = new TableAttempts(round);

  @Test
  void aTablesOwnFailureHoldsItInTheNextRoundAndLeavesTheGivenOneAsItWas() throws SQLException {
    attempts.run(
        orders,
        () -> {
          throw new TargetMismatchException("It does not fit.");
        });

    assertThat(attempts.round().members()).containsExactly(lines);
    assertThat(new RoundPhase.TablesPlanned(attempts.round()).holds())
        .isEqualTo(Map.of(orders.table(), "It does not fit."));
    assertThat(round.members()).containsExactly(orders, lines);
    assertThat(round.held()).isEmpty();
  }

  @Test
  void anOutageEndsTheRoundAndHoldsNoTable() {
    SQLException outage = new SQLException("no route", "08006");

    assertThatThrownBy(
            () ->
                attempts.run(
                    orders,
                    () -> {
                      throw outage;
                    }))
        .isSameAs(outage);
    assertThat(attempts.round().held()).isEmpty();
  }

  @Test
  void aStatementThatFailsAgainIsRetriedAfterTwiceTheDelay() throws SQLException {
    for (int seconds : new int[] {1, 2, 4}) {
      TableAttempts next = new TableAttempts(fixture.round(orders));
      next.run(
          orders,
          () -> {
            throw new SQLException("syntax error", "42000", 1003);
          });
      fixture.appliedState.publish(next.round(), fixture.now);

      Instant due = fixture.now.plusSeconds(seconds);
      assertThat(fixture.appliedState.isRetryDue(orders.table(), due.minusMillis(1))).isFalse();
      assertThat(fixture.appliedState.isRetryDue(orders.table(), due)).isTrue();
    }
  }

  @Test
  void aLoggedRoundShowsOnlyItsTimeAndTables() {
    assertThat(round)
        .hasToString("round to 2025-01-01T00:00:00Z of [shop.public.orders, shop.public.lines]");
  }
}
