package dev.firn.verify;

import dev.firn.change.TableId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A finding, and what would mend it.
 *
 * @param keys of the rows that differ; none where only the whole table can be read again
 */
record VerifyOutcome(TableFinding finding, List<Map<String, @Nullable Object>> keys) {

  static VerifyOutcome of(TableId table, TableFinding.Result result, String note) {
    return new VerifyOutcome(
        new TableFinding(table, null, result, 0, 0, 0, 0, List.of(), note, List.of(), false),
        List.of());
  }

  VerifyOutcome noting(@Nullable String note) {
    return new VerifyOutcome(finding.with(0, note, finding.notCompared()), keys);
  }

  VerifyOutcome omitting(Set<String> columns) {
    return new VerifyOutcome(finding.with(0, finding.note(), List.copyOf(columns)), keys);
  }

  boolean differs() {
    return finding.result() == TableFinding.Result.DIFFERENT;
  }
}
