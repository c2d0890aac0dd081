package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.admin.PostgresCheckup;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresSlotIT {

  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final String first = db.name() + "_src";
  private final String second = db.name() + "_second";

  @BeforeEach
  void createTable() {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
  }

  @AfterEach
  void dropSlots() {
    db.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRenamedSlotTakesOverWithoutAGapAndTheFormerGoes(boolean notedByTheFirstRelease) {
    try (PostgresStreamFixture renamed = new PostgresStreamFixture(db, "slot", second)) {
      renamed.sourceState.putAll(notesOfARun());
      if (notedByTheFirstRelease) {
        renamed
            .sourceState
            .keySet()
            .removeAll(List.of(PostgresSourceState.SLOT, PostgresSourceState.PUBLICATION));
      }
      db.execute("INSERT INTO t VALUES (1)");

      assertThat(PostgresStreamFixture.only(RowChanged.class, renamed.open().drain())).hasSize(1);
      assertThat(slots()).containsExactly(second);
      assertThat(new PostgresSourceState(renamed.sourceState).madeSlot(second)).isTrue();
    }
  }

  @Test
  void aRenamingThatNeverReachedKafkaCanBeTakenBack() {
    Map<String, String> sourceState = notesOfARun();
    db.execute("INSERT INTO t VALUES (1)");
    try (PostgresStreamFixture renamed = new PostgresStreamFixture(db, "slot", second)) {
      renamed.sourceState.putAll(sourceState);
      renamed.confirms = false;
      renamed.open().poll();
    }

    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.sourceState.putAll(sourceState);
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain())).hasSize(1);
    }
  }

  @Test
  void theFormerSlotGoesWithAGapToo() {
    try (PostgresStreamFixture renamed = new PostgresStreamFixture(db, "slot", second)) {
      renamed.sourceState.putAll(notesOfARun());
      db.execute("INSERT INTO t VALUES (1)", create(second));

      assertGap(renamed, "past what Kafka has");
      assertThat(slots()).containsExactly(second, first);
      renamed.openAfterGap().drain();
      assertThat(slots()).containsExactly(second);
    }
  }

  @Test
  void aFormerSlotThatFirnDidNotMakeIsKeptAndNamed() {
    db.execute("CREATE PUBLICATION " + first, create(first));
    try (PostgresStreamFixture renamed = new PostgresStreamFixture(db, "slot", second)) {
      renamed.sourceState.putAll(notesOfARun());
      renamed.open().drain();
    }

    assertThat(slots()).containsExactly(second, first);
    SourceSettings renamed = settings(second);
    assertThat(PostgresCheckup.of(renamed, List.of(renamed)).findings())
        .flatExtracting(CheckupFinding::steps)
        .contains(ReplicationSlot.drop(first));
    assertThat(PostgresCheckup.of(renamed, List.of(renamed, settings(first))).findings())
        .flatExtracting(CheckupFinding::steps)
        .doesNotContain(ReplicationSlot.drop(first));
  }

  @Test
  void aFirstStartThatFailsLeavesNoSlot() {
    db.execute("CREATE PUBLICATION %s WITH (publish = 'insert')".formatted(first));
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      assertThatExceptionOfType(SourceException.class)
          .isThrownBy(fixture::open)
          .withMessageContaining("leaves out some kinds of change");
      assertThat(slots()).isEmpty();
    }
  }

  /** Either sign is enough: Firn cannot mark another's publication, and a crash ends statistics. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSlotThatWasReadIsAGapWithoutItsState(boolean statisticsLost) {
    if (!statisticsLost) {
      db.execute("CREATE PUBLICATION %s FOR TABLE t".formatted(first));
    }
    Map<String, String> sourceState = notesOfARun();
    if (statisticsLost) {
      db.execute("SELECT pg_stat_reset_replication_slot('%s')".formatted(first));
    }
    db.execute("INSERT INTO t VALUES (1)");

    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      assertGap(fixture, "data.dir");
      fixture.sourceState.putAll(sourceState);
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.open().drain())).hasSize(1);

      fixture.sourceState.clear();
      assertGap(fixture, "has been read before");
      fixture.openAfterGap().drain();
      db.execute("INSERT INTO t VALUES (2)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  @Test
  void aFirstStartThatCrashedBeforeItsFirstCommitIsNoGap() {
    notesOfARun();
    db.dropSlots();
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.confirms = false;
      fixture.open().poll();
      db.execute("INSERT INTO t VALUES (1)");
      fixture.sourceState.clear();

      fixture.open().drain();
      db.execute("INSERT INTO t VALUES (2)");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
    }
  }

  private Map<String, String> notesOfARun() {
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      Rig.eventually(
          () ->
              assertThat(
                      db.query(
                          "SELECT total_txns > 0 FROM pg_stat_replication_slots WHERE slot_name = '%s'"
                              .formatted(first)))
                  .containsExactly("t"));
      return fixture.sourceState;
    }
  }

  private static void assertGap(PostgresStreamFixture fixture, String message) {
    assertThatExceptionOfType(SourceException.class)
        .isThrownBy(fixture::open)
        .withMessageContaining(message)
        .returns(SourceException.Kind.GAP, SourceException::kind);
  }

  private SourceSettings settings(String slot) {
    Map<String, String> settings = db.settings();
    settings.put("source.src.slot", slot);
    return Settings.of(settings).source("src");
  }

  private static String create(String slot) {
    return "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(slot);
  }

  private List<String> slots() {
    return db.query(
        "SELECT slot_name FROM pg_replication_slots WHERE database = current_database() ORDER BY 1");
  }
}
