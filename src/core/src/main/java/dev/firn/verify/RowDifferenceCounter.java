package dev.firn.verify;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.verify.ComparisonSpool.Row;
import dev.firn.verify.ComparisonSpool.Side;
import dev.firn.verify.RowDifference.Kind;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares the rows that have one key, key by key, and counts what differs. */
final class RowDifferenceCounter {

  private static final int EXAMPLES = 10;

  private final ComparedTable compared;
  private final List<RowDifference> examples = new ArrayList<>();

  /** Of the rows that differ, up to one more than are worth reading singly. */
  private final List<Map<String, @Nullable Object>> keys = new ArrayList<>();

  private long differences;
  private long pending;

  RowDifferenceCounter(ComparedTable compared) {
    this.compared = compared;
  }

  void add(List<Row> rows) {
    List<Row> source = rows.stream().filter(row -> row.side() == Side.SOURCE).toList();
    List<Row> target = rows.stream().filter(row -> row.side() == Side.TARGET).toList();
    int surplus = target.size() - source.size();
    List<String> columns =
        surplus == 0 && !source.isEmpty() ? differing(source.get(0), target.get(0)) : List.of();
    if (surplus == 0 && columns.isEmpty()) {
      return;
    }
    if (source.size() + target.size() < rows.size()) {
      pending++;
      return;
    }
    differences += Math.max(1, Math.abs(surplus));
    if (keys.size() <= CaptureRequests.MAX_KEYS) {
      keys.add(key((source.isEmpty() ? target : source).get(0)));
    }
    if (examples.size() < EXAMPLES) {
      examples.add(new RowDifference(keys.get(keys.size() - 1), kind(surplus, source), columns));
    }
  }

  private Kind kind(int surplus, List<Row> source) {
    if (surplus <= 0) {
      return surplus == 0 ? Kind.CHANGED : Kind.MISSING;
    }
    return source.isEmpty() || compared.keyless() ? Kind.EXTRA : Kind.REPEATED;
  }

  /** Takes the difference of the two counts, as its real part and the part that is pending. */
  VerifyOutcome outcome(long sourceRows, long miscounted, long countPending) {
    long all = Math.max(differences, miscounted);
    TableFinding finding =
        new TableFinding(
            compared.source().id(),
            compared.target().toString(),
            all == 0 ? TableFinding.Result.EQUAL : TableFinding.Result.DIFFERENT,
            sourceRows,
            all,
            Math.max(pending, countPending),
            0,
            examples,
            miscounted > 0
                ? "The numbers of rows differ. Verify without --level to see which."
                : null,
            List.of(),
            !compared.keyless());
    return new VerifyOutcome(finding, compared.hasPlainKey() && miscounted == 0 ? keys : List.of());
  }

  private List<String> differing(Row source, Row target) {
    return IntStream.range(0, source.cells().size())
        .filter(i -> !source.cells().get(i).equals(target.cells().get(i)))
        .filter(i -> target.cells().get(i) != ComparisonSpool.LEFT_OUT)
        .mapToObj(i -> compared.columns().get(i).name())
        .toList();
  }

  private static Map<String, @Nullable Object> key(Row row) {
    try {
      return RecordFormat.JSON.readValue(row.key(), new TypeReference<>() {});
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
