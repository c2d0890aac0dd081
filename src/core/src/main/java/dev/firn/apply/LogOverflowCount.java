package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.LastNullOverflow;
import dev.firn.buffer.state.Section;
import dev.firn.change.Snapshot;
import dev.firn.change.TableState;
import dev.firn.warehouse.NullOverflows;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Counts the overflows that leave a NULL in log views and dynamic tables, which no merge reads. It
 * needs a warehouse only for a table that has such an overflow, and has changed.
 */
final class LogOverflowCount {

  /** What was found up to a watermark. Part of a stored format. */
  record Counted(long watermark, long records, long baseline, long overflows) {}

  /** By {@link dev.firn.change.TableId#key}. */
  private static final Section<Counted> COUNTED = new Section<>("log-overflows", Counted.class);

  private static final Counted NEVER = new Counted(0, 0, 0, 0);

  private final Parts parts;

  LogOverflowCount(Parts parts) {
    this.parts = parts;
  }

  /** Gives the views that the round has moved their counts. */
  void update(Round round) throws SQLException {
    if (round.views.isEmpty()) {
      return;
    }
    Map<String, Long> lastByTopic = new HashMap<>();
    parts
        .board()
        .read(LastNullOverflow.SECTION)
        .values()
        .forEach(last -> lastByTopic.merge(last.topic(), last.seq(), Math::max));
    Map<String, Counted> posted = lastByTopic.isEmpty() ? Map.of() : parts.board().read(COUNTED);
    for (AppliedTable view : List.copyOf(round.views.values())) {
      TableState state = Objects.requireNonNull(round.checkpoint.tables().get(view.table()));
      Counted known = posted.getOrDefault(view.table().key(), NEVER);
      boolean mayHaveAny =
          known.overflows > 0 || lastByTopic.getOrDefault(state.topic(), 0L) > known.watermark;
      if (mayHaveAny && !parts.destinations().rule(view.table()).acceptsOverflow()) {
        round.attempt(
            state,
            table -> round.views.put(view.table(), with(view, count(round, table, view, known))));
      }
    }
  }

  private long count(Round round, TableState table, AppliedTable view, Counted known)
      throws SQLException {
    Snapshot baseline = table.baseline();
    long after = baseline == null ? round.checkpoint.epoch() : baseline.startSeq();
    if (known.records == view.records() && known.baseline == after) {
      return known.overflows;
    }
    String query =
        NullOverflows.countInLog(
            parts.destinations().log(table.table()),
            parts.schema(table).keyless(),
            after,
            view.watermark());
    long count = parts.session().query(query, row -> row.getLong(1)).get(0);
    parts
        .board()
        .post(
            COUNTED,
            table.table().key(),
            new Counted(view.watermark(), view.records(), after, count));
    return count;
  }

  private static AppliedTable with(AppliedTable view, long overflows) {
    return new AppliedTable(
        view.table(),
        view.target(),
        view.columns(),
        view.watermark(),
        view.records(),
        view.sourceTime(),
        overflows,
        view.held(),
        view.group());
  }
}
