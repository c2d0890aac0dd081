package dev.firn.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.RowReaders;
import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.config.SnapshotRecords;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Which changes to many rows go as one record, and which have the table read. */
class BulkChangesTest extends CaptureFixture {
  private static final SourceTable WIDE = table(SourceTable.RowImage.WHOLE_ROWS, "id", "v", "w");
  private static final BulkChange REMOVAL = BulkChange.remove(new RowFilter.Equals("v", "a"));

  BulkChangesTest() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 1_000, 1, 1_000_000, 0);
  }

  @Test
  void itIsOneCountedRecordInItsPlace() {
    startStreaming(TABLE);
    log(Op.CREATE, null, row(1, "a"));
    logBulk(REMOVAL);
    log(Op.CREATE, null, row(2, "a"));
    poll();

    assertThat(committed()).containsExactly("t c {id=1, v=a}", "t b {}", "t c {id=2, v=a}");
    assertThat(kafka.changes.get(1).bulk()).isEqualTo(REMOVAL);
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
    assertThat(stored().records()).isEqualTo(3);
    assertThat(stored().lastBulkSeq()).isEqualTo(kafka.changes.get(1).seq());
  }

  @Test
  void aSnapshotGoesOnFromItsLastRangeWithoutTheRowsReadBeforeIt() {
    database.rows.addAll(List.of(row(1, "b"), row(2, "a"), row(3, "b")));
    database.lastPassableMark = 1;
    start(TABLE);
    pollUntil(() -> database.marks.get() == 3 && !committed().isEmpty());

    database.rows.set(1, row(4, "b"));
    logBulk(REMOVAL);
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();

    assertThat(committed())
        .containsExactly("t r {id=1, v=b}", "t b {}", "t r {id=4, v=b}", "t r {id=3, v=b}");
  }

  @Test
  void anExcludedColumnIsNeitherSetNorTested() {
    settings.putAll(Map.of("table.t.match", "shop.public.t", "table.t.exclude-columns", "v"));
    startStreaming(WIDE);
    logBulk(fill("v"));
    logBulk(BulkChange.redefine(RowFilter.all(), Map.of("v", "secret", "w", "x")));
    poll();
    assertThat(kafka.changes).extracting(Change::bulk).containsExactly(fill("w"));

    assertReadInstead(REMOVAL, "its column v is not copied");
  }

  @Test
  void aMaskNeedsTheRowsOnlyForItsOwnColumn() throws Exception {
    beforeKafka(
        "shop.public.t",
        steps -> steps.process(action("mask", "columns", "v", "with", "***", "keepLast", "0")));
    startStreaming(WIDE);
    logBulk(fill("w"));
    poll();
    assertThat(kafka.changes).extracting(Change::bulk).containsExactly(fill("w"));
    assertThat(kafka.changes.get(0).schema().version()).isEqualTo(stored().schemaVersion());

    assertReadInstead(fill("v"), "its steps must see each row");
  }

  @Test
  void aReaderThatNeedsRowsHasItReadUntilItSaysOtherwise() {
    startStreaming(TABLE);
    RowReaders readers = new RowReaders(kafka);
    readers.declare("a group", "shop.other.*", "of other tables");
    readers.declare("apply", List.of(ID), table -> Optional.of("it has steps"));
    assertReadInstead(REMOVAL, "it has steps");

    readers.declare("apply", List.of(ID), table -> Optional.empty());
    logBulk(REMOVAL);
    poll();
    assertThat(committed()).containsExactly("t b {}");
  }

  @Test
  void rowsInKafkaAreKeptForThoseWhoAskedForThem() {
    snapshots = SnapshotSettings.NONE;
    startStreaming(TABLE);
    assertReadInstead(REMOVAL, "snapshot-records is rows");
  }

  @Test
  void aKeyIsNeverSet() {
    startStreaming(TABLE);
    assertReadInstead(
        BulkChange.redefine(RowFilter.all(), Map.of("id", 1L)), "that changes its key");
  }

  @Test
  void aTableWithoutAKeyOnlyLosesRows() {
    startStreaming(WIDE.withKey(List.of()));
    logBulk(REMOVAL);
    poll();
    assertThat(committed()).containsExactly("t b {}");

    assertReadInstead(fill("w"), "it has no key");
    assertThat(stored().phase()).isEqualTo(CapturePhase.LOADING);
  }

  @Test
  void anOperandMustFitItsColumn() {
    startStreaming(TABLE);
    assertReadInstead(
        BulkChange.remove(new RowFilter.Range("id", "infinity", null)),
        "Snowflake may compare its column id otherwise");
  }

  private static BulkChange fill(String column) {
    return BulkChange.redefine(RowFilter.all(), Map.of(column, "x"));
  }

  private void logBulk(BulkChange change) {
    ChangeOrigin origin = new ChangeOrigin(Instant.EPOCH, "transaction", "1");
    database.log.add(new SourceEvent.BulkChanged(ID, origin, change, "it changed"));
  }

  private void assertReadInstead(BulkChange change, String reason) {
    kafka.changes.clear();
    logBulk(change);
    poll();
    assertThat(committed()).isEmpty();
    assertThat(stored().phase()).isNotEqualTo(CapturePhase.STREAMING);
    assertThat(stored().note()).contains("it changed, and " + reason);
  }
}
