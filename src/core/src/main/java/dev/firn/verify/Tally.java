package dev.firn.verify;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.firn.buffer.format.Format;
import dev.firn.verify.RowDifference.Kind;
import dev.firn.verify.Spool.Side;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares the rows that have one key, key by key, and counts what differs. */
final class Tally {

  private static final int EXAMPLES = 10;

  private final Copy copy;
  private final List<RowDifference> examples = new ArrayList<>();

  /** Of the rows that differ, up to one more than are worth reading singly. */
  private final List<Map<String, @Nullable Object>> keys = new ArrayList<>();

  private long differences;
  private long pending;

  Tally(Copy copy) {
    this.copy = copy;
  }

  void add(List<Spool.Row> rows) {
    List<Spool.Row> source = rows.stream().filter(row -> row.side() == Side.SOURCE).toList();
    List<Spool.Row> warehouse = rows.stream().filter(row -> row.side() == Side.WAREHOUSE).toList();
    int surplus = warehouse.size() - source.size();
    List<String> columns =
        surplus == 0 && !source.isEmpty() ? differing(source.get(0), warehouse.get(0)) : List.of();
    if (surplus == 0 && columns.isEmpty()) {
      return;
    }
    if (source.size() + warehouse.size() < rows.size()) {
      pending++;
      return;
    }
    differences += Math.max(1, Math.abs(surplus));
    if (keys.size() <= CaptureOrders.MOST_KEYS) {
      keys.add(key((source.isEmpty() ? warehouse : source).get(0)));
    }
    if (examples.size() < EXAMPLES) {
      examples.add(new RowDifference(keys.get(keys.size() - 1), kind(surplus, source), columns));
    }
  }

  private Kind kind(int surplus, List<Spool.Row> source) {
    if (surplus <= 0) {
      return surplus == 0 ? Kind.CHANGED : Kind.MISSING;
    }
    return source.isEmpty() || copy.keyless() ? Kind.EXTRA : Kind.REPEATED;
  }

  /** Takes the difference of the two counts, as its real part and the part that is pending. */
  Outcome outcome(long sourceRows, long miscounted, long countPending) {
    long all = Math.max(differences, miscounted);
    Finding finding =
        new Finding(
            copy.source().id(),
            copy.target().toString(),
            all == 0 ? Finding.Result.EQUAL : Finding.Result.DIFFERENT,
            sourceRows,
            all,
            Math.max(pending, countPending),
            0,
            examples,
            miscounted > 0
                ? "The numbers of rows differ. Verify without --level to see which."
                : null,
            List.of());
    return new Outcome(finding, copy.hasPlainKey() && miscounted == 0 ? keys : List.of());
  }

  private List<String> differing(Spool.Row source, Spool.Row warehouse) {
    return IntStream.range(0, source.cells().size())
        .filter(
            i ->
                !source.cells().get(i).equals(warehouse.cells().get(i))
                    && warehouse.cells().get(i) != Spool.LEFT_OUT)
        .mapToObj(i -> copy.columns().get(i).name())
        .toList();
  }

  private static Map<String, @Nullable Object> key(Spool.Row row) {
    try {
      return Format.JSON.readValue(row.key(), new TypeReference<>() {});
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
