package dev.firn.apply;

import dev.firn.buffer.state.Rewind;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.StageReport;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Mode;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A round's wait for the loaders. A table that stands still is left behind, but only for time in
 * which the load stage was up and Snowflake answered: an outage must not split the tables.
 */
final class LandingWait {

  /** What a look has found. */
  enum Outcome {
    LANDED,
    WAITING,
    /** Nothing of this round lands, and a newer checkpoint may have something that does. */
    FUTILE
  }

  private static final Duration BETWEEN_STRIKES = Duration.ofSeconds(5);
  private static final int STRIKES = 12;

  private final Parts parts;
  private final Mirror mirror;
  private final Round round;
  private final Set<TableId> rewound = new HashSet<>();
  private Map<TableId, List<Long>> progress = Map.of();
  private Instant lastStrike;
  private int strikes;

  LandingWait(Parts parts, Mirror mirror, Round round) {
    this.parts = parts;
    this.mirror = mirror;
    this.round = round;
    this.lastStrike = parts.clock().instant();
  }

  Outcome look() throws SQLException {
    if (round.members().isEmpty()) {
      return Outcome.LANDED;
    }
    Arrivals arrivals = Arrivals.read(parts.board());
    List<TableState> late = new ArrayList<>();
    for (TableState table : round.members()) {
      if (arrivals.covers(table, neededAfter(table))) {
        continue;
      }
      if (round.urgent
          || mirror.applied(table.table()).watermark() > 0
          || rewound.contains(table.table())
          || mirror.isHeld(table.table())) {
        late.add(table);
      } else {
        // A first load is not yet one of the tables that move together.
        round.leaveOut(table.table());
      }
    }
    return late.isEmpty() ? Outcome.LANDED : weigh(late, arrivals);
  }

  /** Asks the loaders to land the table's records again. */
  void rewind(TableState table, long afterSeq) {
    long generation = Arrivals.read(parts.board()).generation(table.table()) + 1;
    parts
        .board()
        .post(
            Section.REWINDS, table.table().key(), new Rewind(table.topic(), generation, afterSeq));
    rewound.add(table.table());
    strikes = 0;
  }

  private long neededAfter(TableState table) {
    TableId id = table.table();
    if (rewound.contains(id)) {
      // The rewind says from where, which in log mode can be before the watermark.
      return 0;
    }
    long watermark = mirror.applied(id).watermark();
    Snapshot baseline = table.baseline();
    boolean wantsPast = parts.destinations().rule(id).mode() != Mode.REPLICA && !mirror.isHeld(id);
    return baseline == null || wantsPast ? watermark : Math.max(watermark, baseline.startSeq());
  }

  private Outcome weigh(List<TableState> late, Arrivals arrivals) throws SQLException {
    Instant now = parts.clock().instant();
    // Landing a whole topic again can take hours, so its progress buys no time.
    Map<TableId, List<Long>> seen = new HashMap<>();
    late.stream()
        .filter(table -> !rewound.contains(table.table()))
        .forEach(table -> seen.put(table.table(), arrivals.of(table)));
    StageReport loader = parts.board().read(Section.STAGES).get("load");
    if (!seen.equals(progress) || loader == null || !loader.isAlive(now)) {
      progress = seen;
      lastStrike = now;
      strikes = 0;
      return Outcome.WAITING;
    }
    if (now.isBefore(lastStrike.plus(BETWEEN_STRIKES))) {
      return Outcome.WAITING;
    }
    parts.session().execute("SELECT 1");
    lastStrike = parts.clock().instant();
    if (++strikes < STRIKES + parts.destinations().loaderDelay().dividedBy(BETWEEN_STRIKES)) {
      return Outcome.WAITING;
    }
    if (loader.problem() != null && late.size() == round.members().size()) {
      return Outcome.FUTILE;
    }
    late.forEach(
        table -> round.hold(Hold.unlanded(table, neededAfter(table), loader.problem() == null)));
    return Outcome.LANDED;
  }
}
