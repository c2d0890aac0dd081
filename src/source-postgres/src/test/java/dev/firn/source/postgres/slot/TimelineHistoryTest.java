package dev.firn.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.postgres.slot.WalOffset.Timeline;
import org.junit.jupiter.api.Test;

class TimelineHistoryTest {
  private final TimelineHistory history =
      TimelineHistory.parse(
          4,
          "# a comment\n1\t0/100\tno recovery target specified\n\n3\t1/0\tat restore point \"a b\"\n");

  @Test
  void anAncestorIsSharedUpToWhereItWasLeft() {
    assertThat(history.sharedWith(new Timeline(1, 0))).hasValue(0x100);
    assertThat(history.sharedWith(new Timeline(3, 0x100))).hasValue(1L << 32);
    assertThat(history.sharedWith(new Timeline(4, 1L << 32))).hasValue(Long.MAX_VALUE);
  }

  @Test
  void anotherBranchIsNotEvenUnderTheSameId() {
    assertThat(history.sharedWith(new Timeline(2, 0x100))).isEmpty();
    assertThat(history.sharedWith(new Timeline(3, 0x200))).isEmpty();
    assertThat(history.sharedWith(new Timeline(5, 0))).isEmpty();
  }
}
