package dev.firn.verify;

import dev.firn.change.Change;
import dev.firn.change.ListPartitions;
import dev.firn.change.Op;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceInspector.Part;
import dev.firn.source.TableReader;
import dev.firn.verify.ComparisonSpool.Side;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One reading of a source table and its target. Rows are fetched only from the ranges whose digests
 * differ.
 */
final class TableComparison implements AutoCloseable {

  private record Sums(RangeSums atSource, RangeSums atTarget) {}

  private static final Logger LOG = LoggerFactory.getLogger(TableComparison.class);
  private static final int SAMPLE_ROWS = 1_000;
  private static final int LEAST_PART_BYTES = 64 * 1024 * 1024;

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

  /**
   * @param readers the most connections that may scan the source's table
   */
  void compareCells(int readers) throws SQLException, IOException, InterruptedException {
    Sums sums = sum(readers);
    sourceRows = sums.atSource().rows();
    BitSet differing = sums.atSource().differingFrom(sums.atTarget());
    if (!differing.isEmpty()) {
      fetch(differing, sums);
    }
  }

  private Sums sum(int readers) throws SQLException, InterruptedException {
    List<Part> parts =
        readers > 1 ? source.parts(compared.source(), readers, LEAST_PART_BYTES) : List.of();
    if (!parts.isEmpty()) {
      try {
        return sum(parts);
      } catch (SourceException e) {
        if (e.kind() == SourceException.Kind.GAVE_WAY) {
          throw e;
        }
        // The server may have no connections to spare. Any other cause will show again.
        LOG.debug("{} could not be scanned in parts", compared.source().id(), e);
      }
    }
    return sum(List.of(rows -> source.scan(compared.source(), rows)));
  }

  private Sums sum(List<Part> parts) throws SQLException, InterruptedException {
    ConcurrentReads reads = new ConcurrentReads("verify " + compared.source().id());
    AtomicReference<RangeSums> queried = new AtomicReference<>();
    reads.start(() -> queried.set(target.sums(new RowDigest(compared))));
    List<RangeSums> scanned = new ArrayList<>();
    for (Part part : parts) {
      RowDigest digest = new RowDigest(compared);
      RangeSums sums = new RangeSums(RangeSums.MOST_RANGES);
      scanned.add(sums);
      reads.start(() -> part.scan(reads.untilFailure(row -> digest.addTo(sums, row))));
    }
    reads.await();
    RangeSums atTarget = Objects.requireNonNull(queried.get());
    RangeSums atSource = new RangeSums(atTarget.ranges());
    scanned.forEach(atSource::add);
    return new Sums(atSource, atTarget);
  }

  /** This decides what is reported, so it sees the source's table at one moment. */
  private void fetch(BitSet differing, Sums sums)
      throws SQLException, IOException, InterruptedException {
    RowDigest digest = new RowDigest(compared);
    int ranges = sums.atTarget().ranges();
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
        new ComparisonSpool(
            compared, sums.atSource().rowsIn(differing) + sums.atTarget().rowsIn(differing));
    spool = fetched;
    Consumer<List<@Nullable Object>> sourceRow =
        row -> {
          if (all || differing.get(digest.range(row, ranges))) {
            fetched.add(Side.SOURCE, row);
          }
        };
    ConcurrentReads reads = new ConcurrentReads("verify " + compared.source().id());
    reads.start(
        () -> target.where(condition, reads.untilFailure(row -> fetched.add(Side.TARGET, row))));
    reads.start(() -> source.scan(compared.source(), reads.untilFailure(sourceRow)));
    reads.await();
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

  /**
   * Compares the rows for which a condition holds at the source, which the target is asked for by
   * key. Snowflake may understand the condition otherwise, so the rows that it adds are looked up
   * at the source in turn.
   *
   * @param lookUp the source's rows by key; null where it cannot be asked for them
   * @return what was left out, in words; null if too many rows match
   */
  @Nullable String compareWhere(
      String condition, @Nullable UnaryOperator<List<Map<String, @Nullable Object>>> lookUp)
      throws SQLException, IOException {
    ComparisonSpool fetched = new ComparisonSpool(compared, CaptureRequests.MAX_KEYS);
    spool = fetched;
    Map<Object, Map<String, @Nullable Object>> keys = new LinkedHashMap<>();
    Consumer<List<@Nullable Object>> collect =
        row -> {
          keys.putIfAbsent(compared.identityOf(compared.keyOf(row)), compared.keyOf(row));
          if (keys.size() > CaptureRequests.MAX_KEYS) {
            throw new CancellationException();
          }
        };
    boolean bothEnds;
    int atSource;
    try {
      source.scan(compared.source(), condition, collect.andThen(row -> addSource(fetched, row)));
      atSource = keys.size();
      bothEnds = lookUp != null && target.tryWhere(condition, collect);
    } catch (CancellationException tooMany) {
      return null;
    }
    List<Map<String, @Nullable Object>> all = List.copyOf(keys.values());
    if (lookUp != null && all.size() > atSource) {
      List<Map<String, @Nullable Object>> added = all.subList(atSource, all.size());
      Set<Object> wanted = new HashSet<>(added.stream().map(compared::identityOf).toList());
      lookUp.apply(added).stream()
          .filter(row -> wanted.contains(compared.identityOf(row)))
          .forEach(row -> addSource(fetched, compared.inOrder(row)));
    }
    target.withKeys(all, row -> fetched.add(Side.TARGET, row));
    return bothEnds
        ? "Only the rows for which the condition holds at the source or in Snowflake were compared."
        : "Only the rows for which the condition holds at the source were compared. Rows that only Snowflake has were not looked for, since "
            + (lookUp == null ? "steps make its key." : "it does not take the condition.");
  }

  private void addSource(ComparisonSpool fetched, List<@Nullable Object> row) {
    sourceRows++;
    fetched.add(Side.SOURCE, row);
  }

  /** A change that the target may not have had when it was read, or that the source had not. */
  void addPending(Change change) {
    truncated |= change.isOfManyRows();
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
