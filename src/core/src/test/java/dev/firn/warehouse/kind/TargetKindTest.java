package dev.firn.warehouse.kind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.ApplyMethod;
import dev.firn.config.TableMode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetKindTest {
  @ParameterizedTest
  @CsvSource({
    "MERGE, REPLICA, MERGED_TABLE, CREATE TABLE, true, true, false",
    "TASK, HISTORY, TASK_TABLE, CREATE TABLE, true, true, false",
    "DYNAMIC_TABLE, REPLICA, DYNAMIC_TABLE, CREATE DYNAMIC TABLE, false, true, true",
    "TASK, LOG, LOG_VIEW, CREATE VIEW, false, false, false",
    "DYNAMIC_TABLE, LOG, LOG_VIEW, CREATE VIEW, false, false, false"
  })
  void theApplyMethodAndTheModeGiveTheKind(
      ApplyMethod method,
      TableMode mode,
      TargetKind kind,
      String privilege,
      boolean merged,
      boolean storesRows,
      boolean refreshed) {
    assertThat(TargetKind.of(method, mode)).isEqualTo(kind);
    assertThat(kind.createPrivilege()).isEqualTo(privilege);
    assertThat(List.of(kind.isMerged(), kind.storesRows(), kind.isRefreshed()))
        .containsExactly(merged, storesRows, refreshed);
  }

  @ParameterizedTest
  @CsvSource({
    "MERGED_TABLE, ' in fast'",
    "TASK_TABLE, ' in fast'",
    "DYNAMIC_TABLE, ' query 2 PT1M LOADING dynamic'",
    "LOG_VIEW, ' query 2'"
  })
  void theStoredFingerprintEndsWithTheKindsOwnSettings(TargetKind kind, String end) {

    assertThat(kind.fingerprint("fast", Duration.ofMinutes(1), () -> "LOADING")).isEqualTo(end);
    assertThat(TargetKind.wasRefreshed(end)).isEqualTo(kind.isRefreshed());
  }
}
