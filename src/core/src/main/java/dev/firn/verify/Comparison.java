package dev.firn.verify;

import static java.util.stream.Collectors.toSet;

import dev.firn.change.Batches;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.TableReader;
import dev.firn.verify.Spool.Side;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One reading of both ends of a copy. Rows are fetched only from the ranges whose digests differ.
 */
final class Comparison implements AutoCloseable {

  private static final int SAMPLE_ROWS = 1_000;

  private final Copy copy;
  private @Nullable Spool spool;
  private long sourceRows;

  /** By how much the counts differ, at a level that does not find out which rows. */
  private long unexplained;

  private long pendingChanges;
  private boolean truncated;

  Comparison(Copy copy) {
    this.copy = copy;
  }

  void compareCells(Inspector source, Warehouse warehouse) throws SQLException, IOException {
    RowDigest digest = new RowDigest(copy, warehouse.count(copy));
    Map<Integer, RowDigest.Sum> theirs = warehouse.sums(copy, digest);
    Map<Integer, RowDigest.Sum> ours = new HashMap<>();
    source.scan(
        copy.source(),
        row ->
            ours.merge(
                digest.range(row), new RowDigest.Sum(1, digest.hash(row)), RowDigest.Sum::plus));
    sourceRows = ours.values().stream().mapToLong(RowDigest.Sum::rows).sum();
    Set<Integer> ranges =
        Stream.concat(ours.keySet().stream(), theirs.keySet().stream())
            .filter(range -> !Objects.equals(ours.get(range), theirs.get(range)))
            .collect(toSet());
    if (ranges.isEmpty()) {
      return;
    }
    boolean all = Warehouse.fetchesAll(ranges);
    long rows =
        Stream.concat(ours.entrySet().stream(), theirs.entrySet().stream())
            .filter(sum -> all || ranges.contains(sum.getKey()))
            .mapToLong(sum -> sum.getValue().rows())
            .sum();
    Spool fetched = new Spool(copy, rows);
    spool = fetched;
    warehouse.ranges(copy, digest, ranges, row -> fetched.add(Side.WAREHOUSE, row));
    source.scan(
        copy.source(),
        row -> {
          if (all || ranges.contains(digest.range(row))) {
            fetched.add(Side.SOURCE, row);
          }
        });
  }

  void compareCounts(Inspector source, Warehouse warehouse) throws SQLException {
    sourceRows = source.count(copy.source());
    unexplained = Math.abs(sourceRows - warehouse.count(copy));
  }

  /** A row can only be looked up by a key. */
  void compareSample(Source source, Warehouse warehouse) throws SQLException, IOException {
    if (!copy.hasPlainKey()) {
      return;
    }
    Spool fetched = new Spool(copy, SAMPLE_ROWS);
    spool = fetched;
    List<Map<String, @Nullable Object>> keys = new ArrayList<>();
    warehouse.sample(
        copy,
        SAMPLE_ROWS,
        row -> {
          fetched.add(Side.WAREHOUSE, row);
          keys.add(copy.keyOf(row));
        });
    try (TableReader reader = source.reader()) {
      for (List<Map<String, @Nullable Object>> some : Batches.of(keys, 50)) {
        reader
            .readByKey(copy.source(), some)
            .forEach(row -> fetched.add(Side.SOURCE, copy.inOrder(row)));
      }
    }
  }

  /** A change that the warehouse may not have had when it was read, or that the source had not. */
  void excuse(Change change) {
    truncated |= change.op() == Op.TRUNCATE;
    pendingChanges += change.op() == Op.UPDATE ? 0 : 1;
    if (spool != null) {
      spool.add(Side.PENDING, copy.inOrder(change.row()));
    }
  }

  /** Whether a truncation is among the excused changes. */
  boolean wasTruncated() {
    return truncated;
  }

  Outcome outcome() throws IOException {
    Tally tally = new Tally(copy);
    if (spool != null) {
      spool.forEachKey(tally);
    }
    long miscounted = unexplained > pendingChanges ? unexplained - pendingChanges : 0;
    long differences = Math.max(tally.differences(), miscounted);
    Finding finding =
        new Finding(
            copy.source().id(),
            copy.target().toString(),
            differences == 0 ? Finding.Result.EQUAL : Finding.Result.DIFFERENT,
            sourceRows,
            differences,
            Math.max(tally.pending(), unexplained - miscounted),
            0,
            tally.examples(),
            miscounted > 0
                ? "The numbers of rows differ. Verify without --level to see which."
                : null,
            List.of());
    return new Outcome(finding, copy.hasPlainKey() && miscounted == 0 ? tally.keys() : List.of());
  }

  @Override
  public void close() throws IOException {
    if (spool != null) {
      spool.close();
    }
  }
}
