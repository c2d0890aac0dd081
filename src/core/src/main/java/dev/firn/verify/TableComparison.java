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
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.function.FailableSupplier;
import org.apache.kafka.common.utils.KafkaThread;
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

  void compareCells() throws SQLException, IOException, InterruptedException {
    RowDigest digest = new RowDigest(compared);
    RangeSums scanned = new RangeSums(RangeSums.MOST_RANGES);
    RangeSums atTarget =
        queryWhileScanning(() -> target.sums(digest), row -> digest.addTo(scanned, row));
    int ranges = atTarget.ranges();
    RangeSums atSource = scanned.merged(ranges);
    sourceRows = atSource.rows();
    BitSet differing = atSource.differingFrom(atTarget);
    if (differing.isEmpty()) {
      return;
    }
    boolean all = differing.cardinality() > Math.min(MOST_LISTED_RANGES, ranges - 1);
    if (all) {
      differing.set(0, ranges);
    }
    String condition =
        all
            ? "TRUE"
            : "%s IN (%s)"
                .formatted(
                    digest.rangeSql(ranges),
                    Sql.list(differing.stream().boxed().toList(), Object::toString));
    ComparisonSpool fetched =
        new ComparisonSpool(compared, atSource.rowsIn(differing) + atTarget.rowsIn(differing));
    spool = fetched;
    queryWhileScanning(
        () -> {
          target.where(condition, row -> fetched.add(Side.TARGET, row));
          return fetched;
        },
        row -> {
          if (all || differing.get(digest.range(row, ranges))) {
            fetched.add(Side.SOURCE, row);
          }
        });
  }

  /** Has both ends work at once. A query that fails ends the scan. */
  private <T> T queryWhileScanning(
      FailableSupplier<T, SQLException> query, Consumer<List<@Nullable Object>> sourceRow)
      throws SQLException, InterruptedException {
    CompletableFuture<T> result =
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return query.get();
              } catch (SQLException e) {
                throw new CompletionException(e);
              }
            },
            work -> KafkaThread.daemon("verify " + compared.target(), work).start());
    try {
      source.scan(
          compared.source(),
          row -> {
            if (result.isCompletedExceptionally()) {
              throw new CancellationException();
            }
            sourceRow.accept(row);
          });
    } catch (RuntimeException e) {
      // The next attempt needs the session, and the query's own failure comes first.
      await(result);
      throw e;
    }
    return await(result);
  }

  private static <T> T await(Future<T> query) throws SQLException, InterruptedException {
    try {
      return query.get();
    } catch (ExecutionException e) {
      throw ExceptionUtils.asRuntimeException(e.getCause());
    }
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
