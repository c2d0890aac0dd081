package dev.firn.verify;

import dev.firn.change.TableId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A finding, and what would mend it.
 *
 * @param keys of the rows that differ; none where only the whole table can be read again
 */
record Outcome(Finding finding, List<Map<String, @Nullable Object>> keys) {

  static Outcome of(TableId table, Finding.Result result, String note) {
    return new Outcome(Finding.of(table, result, note), List.of());
  }

  boolean differs() {
    return finding.result() == Finding.Result.DIFFERENT;
  }
}
