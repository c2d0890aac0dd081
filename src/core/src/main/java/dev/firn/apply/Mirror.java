package dev.firn.apply;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.HoldCause;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.LostVersions;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Mode;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How the tables stand, as far as this process knows. It starts from the control topic, so that a
 * restart with no news needs no warehouse, and gives way to Snowflake's state once that is read.
 */
final class Mirror {

  private static final Logger LOG = LoggerFactory.getLogger(Mirror.class);

  private final Board board;
  private final StateStore store;
  private final Destinations destinations;
  private final Map<String, AppliedTable> posted = new ConcurrentHashMap<>();
  private final Map<String, String> fingerprints = new HashMap<>();
  private final Map<TableId, Hold> holds = new HashMap<>();
  private final Map<TableId, Instant> heldSince = new HashMap<>();
  private final Set<TableId> paused = new HashSet<>();

  /** By {@link AppliedCheckpoint#keyOf} each group. */
  private final Map<String, AppliedCheckpoint> groups = new HashMap<>();

  private final TableTimes times;
  private @Nullable AppliedCheckpoint reached;

  Mirror(Board board, StateStore store, Destinations destinations, IncompleteTables incomplete) {
    this.board = board;
    this.store = store;
    this.destinations = destinations;
    this.times = new TableTimes(destinations, incomplete, Collections.unmodifiableMap(groups));
  }

  /** Reads what earlier processes posted. For before the first round. */
  void restore() {
    groups.putAll(board.read(Section.APPLIED));
    reached =
        groups.values().stream()
            .max(Comparator.comparing(AppliedCheckpoint::at).thenComparing(AppliedCheckpoint::seq))
            .orElse(null);
    posted.putAll(board.read(Section.APPLIED_TABLES));
    fingerprints.putAll(board.read(Section.APPLIED_SETTINGS));
    posted.values().forEach(this::notePause);
  }

  private void notePause(AppliedTable applied) {
    if (applied.isPaused()) {
      paused.add(applied.table());
    } else {
      paused.remove(applied.table());
    }
  }

  /** The checkpoint of the last round. */
  Optional<AppliedCheckpoint> reached() {
    return Optional.ofNullable(reached);
  }

  Map<TableId, Hold> holds() {
    return Collections.unmodifiableMap(holds);
  }

  /** Also true of a hold from before a restart. */
  boolean isHeld(TableId table) {
    return holds.containsKey(table) || lastPosted(table).held() != null;
  }

  boolean isRetryDue(TableId table, Instant now) {
    Hold hold = holds.get(table);
    return hold != null
        && hold.retry() != null
        && !now.minus(hold.retry().delay()).isBefore(heldSince.get(table));
  }

  Set<TableId> paused() {
    return Collections.unmodifiableSet(paused);
  }

  /** Whether the settings have put a table into another group, whose time it is yet to reach. */
  boolean isRegrouped(Checkpoint checkpoint) {
    return checkpoint.tables().keySet().stream()
        .anyMatch(
            table ->
                posted.containsKey(table.key())
                    && !Objects.equals(
                        lastPosted(table).group(), destinations.group(table).name()));
  }

  boolean hasNewSettings(TableId table) {
    return !destinations.fingerprint(table).equals(fingerprints.get(table.key()));
  }

  boolean wasDynamic(TableId table) {
    return fingerprints.getOrDefault(table.key(), "").endsWith(Destinations.DYNAMIC);
  }

  /** Without its hold. */
  AppliedTable applied(TableId table) {
    return store.isLoaded() && destinations.isMerged(table)
        ? store.watermarkOf(table).asApplied(table)
        : lastPosted(table);
  }

  /** Posts it at once, so that it outlasts a round that fails. For any thread. */
  void noteLoss(TableId table, LostVersions loss) {
    AppliedTable known = lastPosted(table);
    AppliedTable noted =
        known.withLoss(
            known.lostVersions() == null ? loss : VersionLosses.span(known.lostVersions(), loss));
    board.post(Section.APPLIED_TABLES, table.key(), noted);
    posted.put(table.key(), noted);
  }

  /** How a table stands once the round has moved it as given. */
  AppliedTable after(Round round, TableState table, AppliedTable moved) {
    TableId id = table.table();
    AppliedTable before = lastPosted(id);
    Hold hold = round.held().get(id);
    String held = hold != null ? hold.reason() : round.has(id) ? null : before.held();
    HoldCause cause = hold != null ? hold.cause() : before.holdCause();
    AppliedTable at = round.derived().getOrDefault(id, moved);
    TableTimes.Time time = times.after(round, table, before, at, held != null);
    Mode mode = destinations.rule(id).mode();
    // No command brings back a table that has gone, so there is nothing to ask of a person.
    return new AppliedTable(
        id,
        at.target(),
        at.columns(),
        at.watermark(),
        at.records(),
        time.sourceTime(),
        at.overflows(),
        table.phase() == Phase.GONE ? null : held,
        destinations.group(id).name(),
        time.moves(),
        time.incomplete(),
        mode == Mode.HISTORY || mode == Mode.LOG ? VersionLosses.after(round, table, before) : null,
        cause);
  }

  /** The checkpoint goes last: whoever waits for it then finds the tables as they are. */
  void publish(Round round, Instant now) {
    Map<String, AppliedTable> changed = new HashMap<>();
    Map<String, String> settings = new HashMap<>();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      AppliedTable applied = after(round, table, applied(id));
      if (!applied.equals(lastPosted(id))) {
        changed.put(id.key(), applied);
        report(applied);
      }
      if (round.has(id) && hasNewSettings(id)) {
        settings.put(id.key(), destinations.fingerprint(id));
      }
    }
    board.post(Section.APPLIED_TABLES, changed);
    posted.putAll(changed);
    changed.values().forEach(this::notePause);
    board.post(Section.APPLIED_SETTINGS, settings);
    fingerprints.putAll(settings);
    holds.keySet().removeIf(round::has);
    holds.putAll(round.held());
    round.held().keySet().forEach(table -> heldSince.put(table, now));
    round.schedule().resumed().forEach(key -> board.remove(Section.RESUMES, key));

    AppliedCheckpoint next =
        new AppliedCheckpoint(round.checkpoint().seq(), round.checkpoint().sourceTime(), now);
    Set<Group> moved = new HashSet<>(Set.of(new Group(null, destinations.interval())));
    round.checkpoint().tables().keySet().forEach(table -> moved.add(destinations.group(table)));
    moved.removeAll(round.schedule().behind());
    Map<String, AppliedCheckpoint> news = new HashMap<>();
    moved.stream()
        .map(group -> AppliedCheckpoint.keyOf(group.name()))
        .filter(key -> !isAt(groups.get(key), round.checkpoint()))
        .forEach(key -> news.put(key, next));
    board.post(Section.APPLIED, news);
    groups.putAll(news);
    reached = next;
  }

  boolean isAt(Checkpoint checkpoint) {
    return isAt(reached, checkpoint);
  }

  private static boolean isAt(@Nullable AppliedCheckpoint reached, Checkpoint checkpoint) {
    return reached != null
        && reached.seq() == checkpoint.seq()
        && reached.sourceTime().equals(checkpoint.sourceTime());
  }

  private void report(AppliedTable applied) {
    AppliedTable before = lastPosted(applied.table());
    if (Objects.equals(applied.held(), before.held())) {
      return;
    }
    if (applied.isHeldByFault()) {
      LOG.warn("{} is held: {}", applied.table(), applied.held());
    } else if (applied.held() != null) {
      LOG.info("{} is paused", applied.table());
    } else {
      LOG.info("{} is no longer {}", applied.table(), before.isPaused() ? "paused" : "held");
    }
  }

  private AppliedTable lastPosted(TableId table) {
    return Objects.requireNonNullElseGet(
        posted.get(table.key()), () -> Standing.NONE.asApplied(table));
  }
}
