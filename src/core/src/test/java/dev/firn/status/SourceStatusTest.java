package dev.firn.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.TableId;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SourceStatusTest {

  private static AppliedCheckpoint at(long second) {
    return new AppliedCheckpoint(1, Instant.ofEpochSecond(second), Instant.EPOCH);
  }

  @Test
  void applyLagsAsItsSlowestGroupThatHasTables() {
    Map<String, AppliedCheckpoint> groups =
        Map.of(
            AppliedCheckpoint.KEY,
            at(30),
            AppliedCheckpoint.keyOf("slow"),
            at(20),
            AppliedCheckpoint.keyOf("former"),
            at(10));
    AppliedTable table =
        new AppliedTable(
            new TableId("shop", "public", "orders"),
            List.of(),
            Map.of(),
            1,
            1,
            null,
            0,
            null,
            "slow",
            false,
            false,
            null,
            null);
    assertThat(SourceStatus.appliedTo(groups, List.of(table))).isEqualTo(Instant.ofEpochSecond(20));
  }
}
