package dev.firn.apply;

import dev.firn.buffer.state.Board;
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
import java.time.InstantSource;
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

  enum Status {
    LANDED,
    WAITING,
    /** Nothing of this round lands, and a newer checkpoint may have something that does. */
    FUTILE
  }

  /** What a poll has found, and the round without the tables that it gave up on. */
  record Outcome(Status status, Round round) {}

  private static final Duration BETWEEN_STRIKES = Duration.ofSeconds(5);
  private static final int STRIKES = 12;

  private final Board board;
  private final Session session;
  private final Destinations destinations;
  private final Mirror mirror;
  private final InstantSource clock;
  private final Set<TableId> rewound = new HashSet<>();
  private Map<TableId, List<Long>> progress = Map.of();
  private Instant lastStrike;
  private int strikes;

  LandingWait(
      Board board, Session session, Destinations destinations, Mirror mirror, InstantSource clock) {
    this.board = board;
    this.session = session;
    this.destinations = destinations;
    this.mirror = mirror;
    this.clock = clock;
    this.lastStrike = clock.instant();
  }

  Outcome look(Round round) throws SQLException {
    if (round.moving().isEmpty()) {
      return new Outcome(Status.LANDED, round);
    }
    Arrivals arrivals = Arrivals.read(board);
    List<TableState> late = new ArrayList<>();
    List<TableId> firstLoads = new ArrayList<>();
    for (TableState table : round.members()) {
      if (arrivals.covers(table, neededAfter(table))) {
        continue;
      }
      if (round.schedule().urgent()
          || mirror.applied(table.table()).watermark() > 0
          || rewound.contains(table.table())
          || mirror.isHeld(table.table())) {
        late.add(table);
      } else {
        // A first load is not yet one of the tables that move together.
        firstLoads.add(table.table());
      }
    }
    Round rest = round.without(firstLoads);
    return late.isEmpty() ? new Outcome(Status.LANDED, rest) : weigh(rest, late, arrivals);
  }

  /** Asks the loaders to land the table's records again. */
  void rewind(TableState table, long afterSeq) {
    long generation = Arrivals.read(board).generation(table.table()) + 1;
    board.post(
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
    boolean wantsPast = destinations.rule(id).mode() != Mode.REPLICA && !mirror.isHeld(id);
    return baseline == null || wantsPast ? watermark : Math.max(watermark, baseline.startSeq());
  }

  private Outcome weigh(Round round, List<TableState> late, Arrivals arrivals) throws SQLException {
    Instant now = clock.instant();
    // Landing a whole topic again can take hours, so its progress buys no time.
    Map<TableId, List<Long>> seen = new HashMap<>();
    late.stream()
        .filter(table -> !rewound.contains(table.table()))
        .forEach(table -> seen.put(table.table(), arrivals.of(table)));
    StageReport loader = board.get(Section.STAGES, "load");
    if (!seen.equals(progress) || loader == null || !loader.isAlive(now)) {
      progress = seen;
      lastStrike = now;
      strikes = 0;
      return new Outcome(Status.WAITING, round);
    }
    if (now.isBefore(lastStrike.plus(BETWEEN_STRIKES))) {
      return new Outcome(Status.WAITING, round);
    }
    session.execute("SELECT 1");
    lastStrike = clock.instant();
    if (++strikes < STRIKES + destinations.loaderDelay().dividedBy(BETWEEN_STRIKES)) {
      return new Outcome(Status.WAITING, round);
    }
    if (loader.problem() != null && late.size() == round.members().size()) {
      return new Outcome(Status.FUTILE, round);
    }
    List<Hold> holds =
        late.stream()
            .map(table -> Hold.unlanded(table, neededAfter(table), loader.problem() == null))
            .toList();
    return new Outcome(Status.LANDED, round.holding(holds));
  }
}
