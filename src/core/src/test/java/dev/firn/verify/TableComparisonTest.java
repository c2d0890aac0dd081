package dev.firn.verify;

import static dev.firn.verify.ComparisonFixtures.TABLE;
import static dev.firn.verify.ComparisonFixtures.people;
import static dev.firn.verify.ComparisonFixtures.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.ColumnErasure;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.verify.RowDifference.Kind;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.FailableRunnable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TableComparisonTest {
  private final List<List<@Nullable Object>> source = new ArrayList<>();
  private final List<List<@Nullable Object>> target = new ArrayList<>();
  private ComparedTable compared = people(true);
  private List<SourceInspector.Part> parts = List.of();
  private int fetched;
  private FailableRunnable<SQLException> beforeQuery = () -> {};
  private Consumer<Consumer<List<@Nullable Object>>> scan = source::forEach;

  private VerifyOutcome compare(VerifyLevel level, Change... pending) throws Exception {
    try (TableComparison comparison =
        new TableComparison(compared, new FakeInspector(), new FakeTarget())) {
      if (level == VerifyLevel.CELLS) {
        comparison.compareCells(2);
      } else {
        comparison.compareCounts();
      }
      Stream.of(pending).forEach(comparison::addPending);
      return comparison.outcome();
    }
  }

  private void both(long rows) {
    LongStream.rangeClosed(1, rows).mapToObj(id -> row(id, "Ada")).forEach(source::add);
    target.addAll(source);
  }

  private static Change pending(Op op, long id) {
    TableSchema schema =
        new TableSchema(TABLE, 1, 1, List.of(), List.of(), List.of(), ColumnErasure.NONE);
    return new Change(
        schema, 2, op, ChangeOrigin.readAt(Instant.EPOCH), Map.of("id", id), Map.of("id", id));
  }

  @Test
  void equalTablesFetchNoRow() throws Exception {
    both(1000);

    TableFinding finding = compare(VerifyLevel.CELLS).finding();

    assertThat(finding.result()).isEqualTo(TableFinding.Result.EQUAL);
    assertThat(finding.rows()).isEqualTo(1000);
    assertThat(fetched).isZero();
  }

  @Test
  void onlyTheRangeThatDiffersIsFetched() throws Exception {
    both(2000);
    target.set(6, row(7L, null));

    assertThat(compare(VerifyLevel.CELLS).keys()).containsExactly(Map.of("id", 7));
    assertThat(fetched).isBetween(200, 300);
  }

  @Test
  void theSourceIsScannedWhileTheWarehouseSums() throws Exception {
    CompletableFuture<Void> querying = new CompletableFuture<>();
    CompletableFuture<Void> scanning = new CompletableFuture<>();
    beforeQuery =
        () -> {
          querying.complete(null);
          scanning.orTimeout(1, TimeUnit.MINUTES).join();
        };
    scan =
        rows -> {
          querying.orTimeout(1, TimeUnit.MINUTES).join();
          scanning.complete(null);
        };

    assertThat(compare(VerifyLevel.CELLS).differs()).isFalse();
  }

  @Test
  void aQueryThatFailsEndsAScanThatWouldNot() {
    SQLException failure = new SQLException("no such column");
    beforeQuery =
        () -> {
          throw failure;
        };
    scan = rows -> Stream.generate(() -> row(1L, "Ada")).forEach(rows);

    assertThatThrownBy(() -> compare(VerifyLevel.CELLS)).isSameAs(failure);
  }

  @Test
  void theSumsOfPartsAddUp() throws Exception {
    both(1000);
    parts = List.of(source.subList(0, 300)::forEach, source.subList(300, 1000)::forEach);
    scan = rows -> fail("It was scanned whole");

    assertThat(compare(VerifyLevel.CELLS).finding().rows()).isEqualTo(1000);
  }

  @Test
  void aRowThatMovedBetweenPartsIsNoDifference() throws Exception {
    both(1000);
    parts = List.of(source.subList(0, 300)::forEach, source.subList(299, 1000)::forEach);

    assertThat(compare(VerifyLevel.CELLS).differs()).isFalse();
  }

  @Test
  void aPartThatGetsNoConnectionLeavesTheTableToOneScan() throws Exception {
    both(1000);
    parts =
        List.of(
            source.subList(0, 300)::forEach,
            rows -> {
              throw SourceException.outage("too many connections");
            });

    assertThat(compare(VerifyLevel.CELLS).finding().rows()).isEqualTo(1000);
    assertThat(fetched).isZero();
  }

  @Test
  void eachKindOfDifferenceIsNamedWithItsKey() throws Exception {
    both(4);
    target.set(0, row(1L, "Eve"));
    target.set(1, row(3L, "Ada"));
    target.add(row(5L, "Ada"));

    VerifyOutcome outcome = compare(VerifyLevel.CELLS);

    assertThat(outcome.finding().differences()).isEqualTo(4);
    assertThat(outcome.finding().examples())
        .containsExactlyInAnyOrder(
            new RowDifference(Map.of("id", 1), Kind.CHANGED, List.of("name")),
            new RowDifference(Map.of("id", 2), Kind.MISSING, List.of()),
            new RowDifference(Map.of("id", 3), Kind.REPEATED, List.of()),
            new RowDifference(Map.of("id", 5), Kind.EXTRA, List.of()));
    assertThat(outcome.keys()).map(key -> key.get("id")).containsExactlyInAnyOrder(1, 2, 3, 5);
  }

  @Test
  void aRowWithAChangeOnItsWayIsPendingAndHidesNoOther() throws Exception {
    both(2);
    target.replaceAll(old -> row(old.get(0), "Eve"));

    VerifyOutcome outcome = compare(VerifyLevel.CELLS, pending(Op.UPDATE, 1));

    assertThat(outcome.finding().pending()).isEqualTo(1);
    assertThat(outcome.finding().differences()).isEqualTo(1);
    assertThat(outcome.keys()).containsExactly(Map.of("id", 2));
  }

  @Test
  void onlyAValueThatWasTooLargeToLandEqualsAny() throws Exception {
    both(2);
    target.set(0, row(1L, MissingValue.tooLarge(9, "Kafka")));
    target.set(1, row(2L, new MissingValue("lost")));

    assertThat(compare(VerifyLevel.CELLS).keys()).containsExactly(Map.of("id", 2));
  }

  @Test
  void aTableWithoutAKeyCountsItsCopiesAndIsRepairedWhole() throws Exception {
    compared = people(false);
    both(1);
    target.addAll(List.of(row(1L, "Ada"), row(1L, "Ada")));

    VerifyOutcome outcome = compare(VerifyLevel.CELLS);

    assertThat(outcome.finding().differences()).isEqualTo(2);
    assertThat(outcome.finding().examples()).map(RowDifference::kind).containsExactly(Kind.EXTRA);
    assertThat(outcome.keys()).isEmpty();
  }

  @Test
  void countsMayDifferOnlyByTheInsertsAndDeletesOnTheirWay() throws Exception {
    both(5);
    target.subList(0, 2).clear();

    TableFinding explained =
        compare(VerifyLevel.COUNT, pending(Op.CREATE, 1), pending(Op.CREATE, 2)).finding();
    TableFinding unexplained =
        compare(VerifyLevel.COUNT, pending(Op.CREATE, 1), pending(Op.UPDATE, 2)).finding();

    assertThat(explained.result()).isEqualTo(TableFinding.Result.EQUAL);
    assertThat(explained.pending()).isEqualTo(2);
    assertThat(unexplained.differences()).isEqualTo(1);
    assertThat(unexplained.note()).startsWith("The numbers of rows differ");
  }

  @Test
  void aFindingIsPrintedUnderItsDocumentedNames() throws Exception {
    both(1);
    target.clear();

    TableFinding finding =
        compare(VerifyLevel.CELLS).omitting(Set.of("phone")).noting("It is held").finding();

    assertThat(RecordFormat.JSON.readTree(RecordFormat.JSON.writeValueAsString(finding)))
        .isEqualTo(
            RecordFormat.JSON.readTree(
                """
            {"table": "shop.public.people", "target": "DB.PUBLIC.PEOPLE", "result": "different",
             "rows": 1, "differences": 1, "pending": 0, "repaired": 0, "note": "It is held",
             "examples": [{"key": {"id": 1}, "kind": "missing", "columns": []}],
             "notCompared": ["phone"]}"""));
  }

  private final class FakeInspector implements SourceInspector {
    @Override
    public List<SourceTable> tables() {
      return List.of(compared.source());
    }

    @Override
    public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
      scan.accept(rows);
    }

    @Override
    public List<Part> parts(SourceTable table, int most, int leastBytes) {
      return parts;
    }

    @Override
    public long count(SourceTable table) {
      return source.size();
    }

    @Override
    public void close() {}
  }

  /** Computes in Java what Snowflake does in SQL. */
  private final class FakeTarget extends TargetTableReader {
    FakeTarget() {
      super(null, compared);
    }

    @Override
    long count() {
      return target.size();
    }

    @Override
    RangeSums sums(RowDigest unused) throws SQLException {
      beforeQuery.run();
      RowDigest digest = new RowDigest(compared);
      RangeSums sums = RangeSums.forRows(count());
      target.forEach(row -> digest.addTo(sums, row));
      return sums;
    }

    @Override
    void where(String condition, Consumer<List<@Nullable Object>> rows) {
      RowDigest digest = new RowDigest(compared);
      int count = RangeSums.forRows(count()).ranges();
      List<String> ranges = List.of(condition.replaceAll(".* IN \\((.*)\\)", "$1").split(", ?"));
      List<List<@Nullable Object>> found =
          target.stream()
              .filter(
                  row ->
                      condition.equals("TRUE")
                          || ranges.contains(String.valueOf(digest.range(row, count))))
              .toList();
      fetched += found.size();
      found.forEach(rows);
    }
  }
}
