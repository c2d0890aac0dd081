package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplyGroup;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.HoldCause;
import dev.firn.buffer.control.LongValue;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Checkpoint;
import dev.firn.change.LostVersions;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.warehouse.kind.TargetKind;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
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
public final class AppliedStateCache {

  private static final Logger LOG = LoggerFactory.getLogger(AppliedStateCache.class);

  private final ControlTopic controlTopic;
  private final ApplyStateStore store;
  private final TargetResolver resolver;
  private final Map<String, AppliedTable> posted = new ConcurrentHashMap<>();
  private final Map<String, String> fingerprints = new HashMap<>();
  private final Map<TableId, TableHold> holds = new HashMap<>();
  private final Map<TableId, Instant> heldSince = new HashMap<>();
  private final Set<TableId> paused = new HashSet<>();
  private Set<TableId> retaken = Set.of();
  private volatile Collection<LongValue> longValues = List.of();

  /** By {@link AppliedCheckpoint#keyOf} each group. */
  private final Map<String, AppliedCheckpoint> groups = new HashMap<>();

  private final TableSourceTimes times;
  private @Nullable AppliedCheckpoint reached;

  public AppliedStateCache(
      ControlTopic controlTopic,
      ApplyStateStore store,
      TargetResolver resolver,
      IncompleteTables incomplete) {
    this.controlTopic = controlTopic;
    this.store = store;
    this.resolver = resolver;
    this.times = new TableSourceTimes(resolver, incomplete, Collections.unmodifiableMap(groups));
  }

  /** Reads what earlier processes posted. For before the first round. */
  public void restore() {
    groups.putAll(controlTopic.read(ControlEntry.APPLIED));
    reached =
        groups.values().stream()
            .max(Comparator.comparing(AppliedCheckpoint::at).thenComparing(AppliedCheckpoint::seq))
            .orElse(null);
    posted.putAll(controlTopic.read(ControlEntry.APPLIED_TABLES));
    fingerprints.putAll(controlTopic.read(ControlEntry.APPLIED_SETTINGS));
    posted.values().forEach(this::trackPause);
  }

  private void trackPause(AppliedTable applied) {
    if (applied.isPaused()) {
      paused.add(applied.table());
    } else {
      paused.remove(applied.table());
    }
  }

  /** The checkpoint of the last round. */
  public Optional<AppliedCheckpoint> reached() {
    return Optional.ofNullable(reached);
  }

  public Map<TableId, TableHold> holds() {
    return Collections.unmodifiableMap(holds);
  }

  /**
   * Names the tables that rounds see as gone, though another that has their name waits for them.
   */
  public void showHoldsOf(Collection<TableId> tables) {
    retaken = Set.copyOf(tables);
  }

  /** Also true of a hold from before a restart. */
  public boolean isHeld(TableId table) {
    return holds.containsKey(table) || lastPosted(table).held() != null;
  }

  public boolean isRetryDue(TableId table, Instant now) {
    TableHold hold = holds.get(table);
    return hold != null
        && hold.retry() != null
        && !now.minus(hold.retry().delay()).isBefore(heldSince.get(table));
  }

  public Set<TableId> paused() {
    return Collections.unmodifiableSet(paused);
  }

  /** Whether the settings have put a table into another group, whose time it is yet to reach. */
  public boolean isRegrouped(Checkpoint checkpoint) {
    return checkpoint.tables().keySet().stream()
        .filter(table -> posted.containsKey(table.key()))
        .anyMatch(
            table -> !Objects.equals(lastPosted(table).group(), resolver.group(table).name()));
  }

  public boolean hasNewSettings(TableId table) {
    return !resolver.fingerprint(table).equals(fingerprints.get(table.key()));
  }

  /** Has the tables' targets looked at, whatever their settings are, until they have moved. */
  public void forgetSettings(List<TableId> tables) {
    Map<String, String> unknown = new HashMap<>();
    tables.forEach(table -> unknown.put(table.key(), ""));
    controlTopic.post(ControlEntry.APPLIED_SETTINGS, unknown);
    fingerprints.putAll(unknown);
  }

  /** Of the hold that a person has been shown, if any. */
  public @Nullable HoldCause shownCause(TableId table) {
    return lastPosted(table).holdCause();
  }

  /** Whether the target must be looked at, though its table's schema may be the same. */
  public boolean needsInspection(Round round, TableId table) {
    return round.isAbsent(table) || isHeld(table) || hasNewSettings(table);
  }

  /** A loader posts such a value before it lands, so this must follow the wait for the loaders. */
  public void readLongValues() {
    longValues = List.copyOf(controlTopic.read(ControlEntry.LONG_VALUES).values());
  }

  /** The ids of the columns that have had a {@link LongValue} after a {@code seq}. */
  public Set<Integer> longColumns(TableId table, long after) {
    return LongValue.columns(longValues, table, after);
  }

  public boolean wasDynamic(TableId table) {
    return TargetKind.wasRefreshed(fingerprints.getOrDefault(table.key(), ""));
  }

  /** Without its hold. */
  public AppliedTable applied(TableId table) {
    return store.isLoaded() && resolver.isMerged(table)
        ? store.watermarkOf(table).asApplied(table)
        : lastPosted(table);
  }

  /** Posts it at once, so that it outlasts a round that fails. For any thread. */
  public void postLoss(TableId table, LostVersions loss) {
    AppliedTable known = lastPosted(table);
    AppliedTable updated =
        known.withLoss(
            known.lostVersions() == null ? loss : VersionLosses.span(known.lostVersions(), loss));
    controlTopic.post(ControlEntry.APPLIED_TABLES, table.key(), updated);
    posted.put(table.key(), updated);
  }

  /** How a table stands once the round has moved it as given. */
  public AppliedTable after(Round round, TableState table, AppliedTable moved) {
    TableId id = table.table();
    AppliedTable before = lastPosted(id);
    TableHold hold = round.held().get(id);
    String held = hold != null ? hold.reason() : round.has(id) ? null : before.held();
    HoldCause cause = hold != null ? hold.cause() : before.holdCause();
    AppliedTable at = round.derived().getOrDefault(id, moved);
    TableSourceTimes.SourceTime time = times.after(round, table, before, at, held != null);
    TableMode mode = resolver.rule(id).mode();
    // No command brings back a table that has gone, so there is nothing to ask of a person.
    return new AppliedTable(
        id,
        at.target(),
        at.columns(),
        at.watermark(),
        at.records(),
        time.sourceTime(),
        at.overflows(),
        table.phase() == CapturePhase.GONE && !retaken.contains(id) ? null : held,
        resolver.group(id).name(),
        time.moves(),
        time.incomplete(),
        mode == TableMode.HISTORY || mode == TableMode.LOG
            ? VersionLosses.after(round, table, before)
            : null,
        cause);
  }

  /** The checkpoint goes last: whoever waits for it then finds the tables as they are. */
  public void publish(Round round, Instant now) {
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
        settings.put(id.key(), resolver.fingerprint(id));
      }
    }
    controlTopic.post(ControlEntry.APPLIED_TABLES, changed);
    posted.putAll(changed);
    changed.values().forEach(this::trackPause);
    controlTopic.post(ControlEntry.APPLIED_SETTINGS, settings);
    fingerprints.putAll(settings);
    holds.keySet().removeIf(round::has);
    holds.putAll(round.held());
    round.held().keySet().forEach(table -> heldSince.put(table, now));
    round.schedule().resumed().forEach(key -> controlTopic.remove(ControlEntry.RESUMES, key));

    AppliedCheckpoint next =
        new AppliedCheckpoint(round.checkpoint().seq(), round.checkpoint().sourceTime(), now);
    Set<ApplyGroup> moved = new HashSet<>(Set.of(new ApplyGroup(null, resolver.interval())));
    round.checkpoint().tables().keySet().forEach(table -> moved.add(resolver.group(table)));
    moved.removeAll(round.schedule().behind());
    Map<String, AppliedCheckpoint> news = new HashMap<>();
    moved.stream()
        .map(group -> AppliedCheckpoint.keyOf(group.name()))
        .filter(key -> !isAt(groups.get(key), round.checkpoint()))
        .forEach(key -> news.put(key, next));
    controlTopic.post(ControlEntry.APPLIED, news);
    groups.putAll(news);
    reached = next;
  }

  public boolean isAt(Checkpoint checkpoint) {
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
        posted.get(table.key()), () -> TableWatermark.NONE.asApplied(table));
  }

  /** Tells capture that a table lacks changes up to a {@code seq}, which only a read can bring. */
  public void requestRepair(TableId table, long seq, String reason) {
    CaptureRequest repair = CaptureRequest.repair(table, seq, reason);
    controlTopic.post(ControlEntry.REQUESTS, repair.id(), repair);
  }
}
