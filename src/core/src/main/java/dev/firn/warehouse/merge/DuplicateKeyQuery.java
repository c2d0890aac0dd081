package dev.firn.warehouse.merge;

import dev.firn.change.TableSnapshot;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows that share a key which a table rule has chosen, and which no constraint keeps unique.
 */
public final class DuplicateKeyQuery {
  private DuplicateKeyQuery() {}

  /**
   * A query for how many records would replace another row of their key: one that is read after
   * another by the same snapshot, or created while the key is taken. A transaction that takes a key
   * before its holder gives it up ends that with an update, and does not count.
   *
   * @param snapshot the one that the range begins with, if any
   * @param againstTable whether the table's rows are those that the source had before the range
   */
  public static String count(
      ChangeLog log,
      TableLayout layout,
      ChangeLogRange range,
      @Nullable TableSnapshot snapshot,
      boolean againstTable) {
    long after =
        range.truncations().isEmpty() ? range.after() : Collections.max(range.truncations());
    MergeSource changes = MergeSource.of(log, layout, range, after, KeyStatistics.UNKNOWN);
    String keys = changes.keys("");
    String created = "s.OP = 'c' AND s.UPDATED_LATER = 0";
    String inTable =
        !againstTable || after != range.after()
            ? ""
            : "\nUNION ALL SELECT s.SEQ FROM ordered s JOIN %s t ON %s WHERE %s AND s.EARLIER IS NULL AND %s"
                .formatted(
                    layout.target().sql(),
                    changes.matchesTable("s"),
                    created,
                    layout.liveRow("t."));
    return """
        WITH %1$s,
        ordered AS (
          SELECT SEQ, OP, %2$s, LAG(OP) OVER (%3$s) AS EARLIER,
            MAX(IFF(OP = 'u', 1, 0)) OVER (PARTITION BY %2$s, TX ORDER BY SEQ DESC %4$s) AS UPDATED_LATER
          FROM (SELECT DISTINCT SEQ, OP, TX, %2$s FROM changes))
        SELECT COUNT(*) FROM (
        SELECT s.SEQ FROM ordered s
        WHERE (%5$s AND s.EARLIER <> 'd') OR (s.OP = 'r' AND s.EARLIER = 'r' AND s.SEQ <= %6$s)%7$s)"""
        .formatted(
            changes.queries(),
            keys,
            changes.byKey(),
            MergeSource.SO_FAR,
            created,
            snapshot == null ? 0 : snapshot.endSeq(),
            inTable);
  }
}
