package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.CountedOverflows;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.merge.NullOverflowQuery;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Counts the overflows that leave a NULL in log views and dynamic tables, which no merge reads. It
 * needs a warehouse only for a table that has such an overflow, and has changed.
 */
public record LogOverflowCount(
    ControlTopic controlTopic,
    ApplySession session,
    CaptureState capture,
    TargetResolver resolver) {
  private static final CountedOverflows NEVER = new CountedOverflows(0, 0, 0, 0);

  /** Gives those that the round has moved their counts. */
  public Round update(Round round) throws SQLException {
    if (round.derived().isEmpty()) {
      return round;
    }
    Map<String, Long> lastByTopic = new HashMap<>();
    controlTopic
        .read(ControlEntry.LAST_NULL_OVERFLOWS)
        .values()
        .forEach(last -> lastByTopic.merge(last.topic(), last.seq(), Math::max));
    Map<String, CountedOverflows> posted =
        lastByTopic.isEmpty() ? Map.of() : controlTopic.read(ControlEntry.LOG_OVERFLOWS);
    TableAttempts attempts = new TableAttempts(round);
    Map<TableId, AppliedTable> counted = new HashMap<>();
    for (AppliedTable view : round.derived().values()) {
      TableId id = view.table();
      TableState table = Objects.requireNonNull(round.checkpoint().tables().get(id));
      CountedOverflows known = posted.getOrDefault(id.key(), NEVER);
      boolean mayHaveAny =
          known.overflows() > 0 || lastByTopic.getOrDefault(table.topic(), 0L) > known.watermark();
      if (mayHaveAny && !resolver.rule(id).acceptsOverflow()) {
        attempts.run(
            table, () -> counted.put(id, view.withOverflows(count(round, table, view, known))));
      }
    }
    return attempts.round().withDerived(counted);
  }

  private long count(Round round, TableState table, AppliedTable view, CountedOverflows known)
      throws SQLException {
    long after = round.baselineSeq(table);
    if (known.records() == view.records() && known.baseline() == after) {
      return known.overflows();
    }
    String query =
        NullOverflowQuery.countInLog(
            resolver.log(table.table()), capture.schema(table).keyless(), after, view.watermark());
    long count = session.queryOne(query, row -> row.getLong(1));
    controlTopic.post(
        ControlEntry.LOG_OVERFLOWS,
        table.table().key(),
        new CountedOverflows(view.watermark(), view.records(), after, count));
    return count;
  }
}
