package dev.firn.capture.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.CaptureFixture;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.change.TableSnapshot;
import dev.firn.config.SnapshotRecords;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PartialReadsTest extends CaptureFixture {
  private static final SourceTable WIDE = table(SourceTable.RowImage.KEYS, "id", "v", "w", "x");
  private static final RowFilter FROM_THREE = new RowFilter.Range("id", 3L, null);
  private static final ReadExtent HIGH_PART = new ReadExtent.Part(FROM_THREE, "high");

  private TableSnapshot firstLoad;

  @BeforeEach
  void threeRows() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 100, 1, 1_000_000, 0);
    database.rows.addAll(List.of(wide(1, "v1"), wide(2, "v2"), wide(3, "v3")));
    database.parts.put("high", row -> (Long) row.get("id") >= 3);
    startStreaming(WIDE);
    firstLoad = stored().baseline();
  }

  @Test
  void aColumnIsReadWithItsKeyWhileChangesFlow() {
    stall();
    need(columns("v"));
    awaitRanges(3);
    log(Op.UPDATE, null, wide(2, "newer"));
    poll();

    assertThat(committed()).containsExactly("t u {id=2, v=newer, w=w, x=x}");
    assertThat(stored().phase()).isEqualTo(CapturePhase.REPAIRING);
    assertThat(stored().note()).isEqualTo("reading only the column v: a cause");
    assertThat(stored().staleSince()).isNotNull();
    finish();

    assertThat(committed().subList(1, kafka.changes.size()))
        .containsExactly("t r {id=1, v=v1}", "t r {id=3, v=v3}");
    assertThat(kafka.changes.get(1).schema().projectionOf()).isEqualTo(stored().schemaVersion());
    assertThat(stored().baseline()).isEqualTo(firstLoad);
    assertThat(stored().staleSince()).isNull();
    assertThat(stored().lostVersions()).isNull();
  }

  @Test
  void aLargeTablesColumnGoesInChunks() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 1, 1_000_000, 0);
    restart();
    need(columns("v"));
    finish();

    assertThat(kafka.chunks).hasSize(3);
    assertThat(committed())
        .containsExactlyInAnyOrder("t r {id=1, v=v1}", "t r {id=2, v=v2}", "t r {id=3, v=v3}");
  }

  @Test
  void aPartIsReadAloneAndThenSweptWithoutARest() {
    need(HIGH_PART);
    finish();

    assertThat(committed().get(0)).isEqualTo("t r {id=3, v=v3, w=w, x=x}");
    assertThat(kafka.changes).hasSize(2);
    assertThat(sweptBefore(FROM_THREE))
        .isStrictlyBetween(firstLoad.endSeq(), kafka.changes.get(0).seq());
    assertThat(stored().baseline()).isEqualTo(firstLoad);
  }

  @Test
  void aDroppedPartNeedsNoRead() {
    need(new ReadExtent.Part(FROM_THREE, null));

    assertThat(kafka.changes)
        .singleElement()
        .extracting(PartialReadsTest::filter)
        .isEqualTo(FROM_THREE);
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
  }

  @Test
  void keysAreReadWhereTheWarehouseCannotFollowAFilter() {
    need(new ReadExtent.Part(new RowFilter.Equals("excluded", 1L), null));
    finish();

    assertThat(committed()).hasSize(4).startsWith("t r {id=1}", "t r {id=2}", "t r {id=3}");
    assertThat(sweptBefore(RowFilter.all())).isLessThan(kafka.changes.get(0).seq());
  }

  @Test
  void aRestartGoesOnWithTheRunningReadAndKeepsThoseThatAreDue() throws IOException {
    stall();
    need(columns("v"));
    letOneRangePass();
    need(HIGH_PART);
    need(new ReadExtent.Keys());
    StoredTable entry = kafka.tables.get(ID);
    kafka.tables.put(
        ID, RecordFormat.read(RecordFormat.JSON.writeValueAsBytes(entry), StoredTable.class));
    restart();
    finish();

    assertThat(reads())
        .containsExactly(
            "t r {id=1, v=v1}",
            "t r {id=3, v=v3, w=w, x=x}",
            "t r {id=2, v=v2}",
            "t r {id=3, v=v3}",
            "t r {id=1}",
            "t r {id=2}",
            "t r {id=3}");
    assertThat(kafka.changes).hasSize(7 + 2);
  }

  @Test
  void aFurtherColumnJoinsTheReadWhichStartsOver() {
    stall();
    need(columns("v"));
    letOneRangePass();
    need(new ReadExtent.Keys());
    need(columns("w"));
    finish();

    assertThat(reads())
        .containsExactly(
            "t r {id=1, v=v1}",
            "t r {id=1, v=v1, w=w}",
            "t r {id=2, v=v2, w=w}",
            "t r {id=3, v=v3, w=w}");
    assertThat(sweptBefore(RowFilter.all())).isGreaterThan(kafka.changes.get(0).seq());
  }

  @Test
  void aColumnIsFollowedThroughARename() {
    stall();
    need(columns("v"));
    database.rows.forEach(row -> row.put("u", row.remove("v")));
    redefine(Map.of("id", "id", "u", "v", "w", "w", "x", "x"), "id", "u", "w", "x");
    finish();

    assertThat(committed())
        .containsExactly("t r {id=1, u=v1}", "t r {id=2, u=v2}", "t r {id=3, u=v3}");
  }

  @Test
  void aColumnThatIsDroppedIsNoLongerRead() {
    stall();
    need(columns("v"));
    redefine(Map.of("id", "id", "w", "w", "x", "x"), "id", "w", "x");
    finish();

    assertThat(committed()).isEmpty();
    assertThat(stored().staleSince()).isNull();
  }

  @Test
  void aSnapshotTakesOver() {
    stall();
    need(columns("v"));
    awaitRanges(3);
    need(new ReadExtent.Whole());
    finish();

    assertThat(kafka.changes).hasSize(3).allMatch(change -> change.row().size() == 4);
    assertThat(stored().baseline().startSeq()).isGreaterThan(firstLoad.endSeq());
  }

  @Test
  void aPartWaitsForASnapshotThatHasBegun() {
    restart();
    stall();
    need(new ReadExtent.Whole());
    letOneRangePass();
    need(HIGH_PART);
    finish();

    assertThat(reads()).hasSize(4);
    assertThat(sweptBefore(FROM_THREE)).isGreaterThan(kafka.changes.get(0).seq());
  }

  @Test
  void aPartsSweepSparesRowsThatCameWhileItWaited() {
    stall();
    need(new ReadExtent.Part(null, "high"));
    need(HIGH_PART);
    log(Op.CREATE, null, wide(4, "before its second truncation"));
    need(HIGH_PART);
    log(Op.CREATE, null, wide(5, "in a new partition"));
    poll();
    finish();

    assertThat(sweptBefore(FROM_THREE))
        .isStrictlyBetween(kafka.changes.get(0).seq(), kafka.changes.get(1).seq());
  }

  @Test
  void rowsThatWereReadBeforeAPartWasEmptiedDoNotFollowThat() {
    restart();
    stall();
    need(new ReadExtent.Whole());
    awaitRanges(3);
    database.rows.remove(2);
    need(HIGH_PART);
    finish();

    assertThat(reads()).noneMatch(row -> row.contains("id=3"));
  }

  @Test
  void theTableIsStaleSinceTheCauseOfTheOldestReadThatIsLeft() {
    stall();
    need(HIGH_PART);
    Instant first = stored().staleSince();
    awaitRanges(1);
    need(columns("v"));
    database.lastPassableMark++;
    pollUntil(() -> stored().partialReads().endSeq() > 0);

    assertThat(stored().staleSince()).isAfter(first);
  }

  @Test
  void readersOfRowsGetTheWholeTableWhileChangesFlow() {
    snapshots = SnapshotSettings.NONE;
    restart();
    stall();
    need(columns("v"));

    assertThat(stored().phase()).isEqualTo(CapturePhase.REPAIRING);
    assertThat(stored().note())
        .isEqualTo("reading all of it: a cause, and snapshot-records is rows");
    finish();
    assertThat(kafka.changes).hasSize(3).allMatch(change -> change.row().size() == 4);
  }

  @Test
  void aTableWaitsWhileItsKeyIsRead() {
    stall();
    need(columns("id"));

    assertThat(stored().phase()).isEqualTo(CapturePhase.LOADING);
    finish();
    assertThat(kafka.changes).hasSize(3).allMatch(change -> change.row().size() == 4);
  }

  private static Map<String, @Nullable Object> wide(long id, String v) {
    return new TreeMap<>(Map.of("id", id, "v", v, "w", "w", "x", "x"));
  }

  private static ReadExtent columns(String... names) {
    return new ReadExtent.Columns(Set.of(names));
  }

  private void need(ReadExtent extent) {
    database.log.add(new SourceEvent.SnapshotNeeded(ID, "a cause", extent));
    poll();
  }

  private void redefine(Map<String, String> formerNames, String... names) {
    SourceTable next = table(SourceTable.RowImage.KEYS, names);
    database.log.add(new SourceEvent.TableDefined(next, formerNames, null));
    poll();
  }

  private void stall() {
    database.lastPassableMark = database.marks.get();
  }

  private void awaitRanges(int count) {
    pollUntil(() -> database.marks.get() >= database.lastPassableMark + count);
  }

  private void letOneRangePass() {
    awaitRanges(3);
    database.lastPassableMark++;
    pollUntil(() -> !kafka.changes.isEmpty());
  }

  private void finish() {
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();
  }

  private List<String> reads() {
    return kafka.changes.stream()
        .filter(change -> change.op() == Op.READ)
        .map(CaptureFixture::describe)
        .toList();
  }

  /** Of the last record, which must remove the untouched rows that the filter picks. */
  private long sweptBefore(RowFilter gone) {
    List<RowFilter> parts = filter(kafka.changes.get(kafka.changes.size() - 1)).parts();
    assertThat(parts).hasSize(2).startsWith(gone);
    return ((RowFilter.UntouchedSince) parts.get(1)).seq();
  }

  private static RowFilter filter(Change removal) {
    return removal.bulk().filter();
  }
}
