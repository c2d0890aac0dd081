package dev.firn.verify;

import dev.firn.change.Change;
import dev.firn.change.ListPartitions;
import dev.firn.change.Op;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.SourceInspector;
import dev.firn.source.TableReader;
import dev.firn.verify.ComparisonSpool.Side;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One reading of a source table and its target. Rows are fetched only from the ranges whose digests
 * differ.
 */
final class TableComparison implements AutoCloseable {
  private static final int SAMPLE_ROWS = 1_000;

  /** A longer list is slower than reading every row. */
  private static final int MOST_LISTED_RANGES = 10_000;

  private final ComparedTable compared;
  private final SourceInspector source;
  private final TargetTableReader target;
  private @Nullable ComparisonSpool spool;
  private long sourceRows;

  /** By how much the counts differ, at a level that does not find out which rows. */
  private long countDifference;

  private long pendingChanges;
  private boolean truncated;

  TableComparison(ComparedTable compared, SourceInspector source, TargetTableReader target) {
    this.compared = compared;
    this.source = source;
    this.target = target;
  }

  void compareCells() throws SQLException, IOException {
    RowDigest digest = new RowDigest(compared, target.count());
    Map<Integer, RowDigest.Sum> atTarget = target.sums(digest);
    Map<Integer, RowDigest.Sum> atSource = new HashMap<>();
    source.scan(
        compared.source(),
        row ->
            atSource.merge(
                digest.range(row), new RowDigest.Sum(1, digest.hash(row)), RowDigest.Sum::plus));
    sourceRows = atSource.values().stream().mapToLong(RowDigest.Sum::rows).sum();
    Set<Integer> ranges = new HashSet<>(atSource.keySet());
    ranges.addAll(atTarget.keySet());
    ranges.removeIf(range -> Objects.equals(atSource.get(range), atTarget.get(range)));
    if (ranges.isEmpty()) {
      return;
    }
    boolean all = ranges.size() > MOST_LISTED_RANGES;
    long rows =
        Stream.concat(atSource.entrySet().stream(), atTarget.entrySet().stream())
            .filter(sum -> all || ranges.contains(sum.getKey()))
            .mapToLong(sum -> sum.getValue().rows())
            .sum();
    ComparisonSpool fetched = new ComparisonSpool(compared, rows);
    spool = fetched;
    target.where(
        all
            ? "TRUE"
            : "%s IN (%s)".formatted(digest.rangeSql(), Sql.list(ranges, Object::toString)),
        row -> fetched.add(Side.TARGET, row));
    source.scan(
        compared.source(),
        row -> {
          if (all || ranges.contains(digest.range(row))) {
            fetched.add(Side.SOURCE, row);
          }
        });
  }

  void compareCounts() throws SQLException {
    sourceRows = source.count(compared.source());
    countDifference = Math.abs(sourceRows - target.count());
  }

  /** A row can only be looked up by a key. */
  void compareSample(Supplier<TableReader> readers) throws SQLException, IOException {
    if (!compared.hasPlainKey()) {
      return;
    }
    ComparisonSpool fetched = new ComparisonSpool(compared, SAMPLE_ROWS);
    spool = fetched;
    List<Map<String, @Nullable Object>> keys = new ArrayList<>();
    target.sample(
        SAMPLE_ROWS,
        row -> {
          fetched.add(Side.TARGET, row);
          keys.add(compared.keyOf(row));
        });
    try (TableReader reader = readers.get()) {
      for (List<Map<String, @Nullable Object>> some : ListPartitions.of(keys, 50)) {
        reader
            .readByKey(compared.source(), some)
            .forEach(row -> fetched.add(Side.SOURCE, compared.inOrder(row)));
      }
    }
  }

  /** A change that the target may not have had when it was read, or that the source had not. */
  void addPending(Change change) {
    truncated |= change.op() == Op.TRUNCATE;
    pendingChanges += change.op() == Op.UPDATE ? 0 : 1;
    if (spool != null) {
      spool.add(Side.PENDING, compared.inOrder(change.row()));
    }
  }

  boolean hasPendingTruncation() {
    return truncated;
  }

  VerifyOutcome outcome() throws IOException {
    RowDifferenceCounter counter = new RowDifferenceCounter(compared);
    if (spool != null) {
      spool.forEachKey(counter::add);
    }
    long miscounted = Math.max(0, countDifference - pendingChanges);
    return counter.outcome(sourceRows, miscounted, countDifference - miscounted);
  }

  @Override
  public void close() throws IOException {
    if (spool != null) {
      spool.close();
    }
  }
}
