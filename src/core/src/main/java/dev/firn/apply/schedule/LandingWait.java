package dev.firn.apply.schedule;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RewindRequest;
import dev.firn.buffer.control.StageReport;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.LoaderSettings;
import dev.firn.config.TableMode;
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
import org.apache.commons.lang3.ObjectUtils;

/**
 * A round's wait for the loaders. A table that stands still is left behind, but only for time in
 * which the load stage was up and Snowflake answered: an outage must not split the tables.
 */
public final class LandingWait {

  public enum Status {
    LANDED,
    WAITING,
    /** Nothing of this round lands, and a newer checkpoint may have something that does. */
    FUTILE
  }

  /** What a poll has found, and the round without the tables that it gave up on. */
  public record Outcome(Status status, Round round) {}

  private static final Duration STALL_CHECK_INTERVAL = Duration.ofSeconds(5);
  private static final int MAX_STALLED_CHECKS = 12;

  private final ControlTopic controlTopic;
  private final ApplySession session;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final InstantSource clock;
  private final Set<TableId> rewound = new HashSet<>();
  private Map<TableId, List<Long>> progress = Map.of();
  private Map<String, ChunkTally> stagedChunks = Map.of();
  private Instant lastStalledCheck;
  private int stalledChecks;

  public LandingWait(
      ControlTopic controlTopic,
      ApplySession session,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      InstantSource clock) {
    this.controlTopic = controlTopic;
    this.session = session;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.clock = clock;
    this.lastStalledCheck = clock.instant();
  }

  public Outcome poll(Round round) throws SQLException {
    if (round.moving().isEmpty()) {
      return new Outcome(Status.LANDED, round);
    }
    LandedProgress landed = LandedProgress.read(controlTopic);
    List<TableState> late = new ArrayList<>();
    List<TableId> firstLoads = new ArrayList<>();
    for (TableState table : round.members()) {
      if (landed.covers(table, neededAfter(table))) {
        continue;
      }
      if (round.schedule().urgent()
          || appliedState.applied(table.table()).watermark() > 0
          || rewound.contains(table.table())
          || appliedState.isHeld(table.table())) {
        late.add(table);
      } else {
        // A first load is not yet one of the tables that move together.
        firstLoads.add(table.table());
      }
    }
    Round rest = round.without(firstLoads);
    return late.isEmpty() ? new Outcome(Status.LANDED, rest) : checkForStall(rest, late, landed);
  }

  /** Asks the loaders to land the table's records again. */
  public void rewind(TableState table, long afterSeq) {
    long generation = LandedProgress.read(controlTopic).generation(table.table()) + 1;
    controlTopic.post(
        ControlEntry.REWINDS,
        table.table().key(),
        new RewindRequest(table.topic(), generation, afterSeq));
    rewound.add(table.table());
    stalledChecks = 0;
  }

  private long neededAfter(TableState table) {
    TableId id = table.table();
    if (rewound.contains(id)) {
      // The rewind says from where, which in log mode can be before the watermark.
      return 0;
    }
    long watermark = appliedState.applied(id).watermark();
    TableSnapshot baseline = table.baseline();
    boolean wantsPast = resolver.rule(id).mode() != TableMode.REPLICA && !appliedState.isHeld(id);
    return baseline == null || wantsPast ? watermark : Math.max(watermark, baseline.startSeq());
  }

  /** A row that is too large to stream takes as long as any file. */
  private Duration loaderDelay(List<TableState> late) {
    Map<String, Long> large = controlTopic.read(ControlEntry.LAST_LARGE_ROWS);
    boolean awaitsFile =
        late.stream()
            .anyMatch(table -> large.getOrDefault(table.table().key(), 0L) > neededAfter(table));
    return ObjectUtils.max(
        resolver.loaderDelay(), awaitsFile ? LoaderSettings.SLOW_LOAD : Duration.ZERO);
  }

  private Outcome checkForStall(Round round, List<TableState> late, LandedProgress landed)
      throws SQLException {
    Instant now = clock.instant();
    // Landing a whole topic again can take hours, so its progress buys no time.
    Map<TableId, List<Long>> seen = new HashMap<>();
    late.stream()
        .filter(table -> !rewound.contains(table.table()))
        .forEach(table -> seen.put(table.table(), landed.of(table)));
    // A table's chunks may wait for their upload behind many of another's.
    Map<String, ChunkTally> staged =
        late.stream().anyMatch(table -> table.chunks().seq() > neededAfter(table))
            ? controlTopic.read(ControlEntry.CHUNKS_STAGED)
            : Map.of();
    StageReport loader = controlTopic.get(ControlEntry.STAGES, "load");
    if (!seen.equals(progress)
        || !staged.equals(stagedChunks)
        || loader == null
        || !loader.isAlive(now)) {
      progress = seen;
      stagedChunks = staged;
      lastStalledCheck = now;
      stalledChecks = 0;
      return new Outcome(Status.WAITING, round);
    }
    if (now.isBefore(lastStalledCheck.plus(STALL_CHECK_INTERVAL))) {
      return new Outcome(Status.WAITING, round);
    }
    session.execute("SELECT 1");
    lastStalledCheck = clock.instant();
    if (++stalledChecks < MAX_STALLED_CHECKS + loaderDelay(late).dividedBy(STALL_CHECK_INTERVAL)) {
      return new Outcome(Status.WAITING, round);
    }
    if (loader.problem() != null && late.size() == round.members().size()) {
      return new Outcome(Status.FUTILE, round);
    }
    List<TableHold> holds =
        late.stream()
            .map(table -> TableHold.unlanded(table, neededAfter(table), loader.problem() == null))
            .toList();
    return new Outcome(Status.LANDED, round.holding(holds));
  }
}
