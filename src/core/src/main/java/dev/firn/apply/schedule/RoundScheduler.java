package dev.firn.apply.schedule;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.rename.RenameFollower;
import dev.firn.apply.rename.RenameHistory;
import dev.firn.apply.rename.TargetRenamer;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.RoundSchedule;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplyGroup;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.SnowflakeCatalog;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TableShard;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides when a round begins, and which tables have news for it. */
public final class RoundScheduler {

  /** How often the source's time moves on in {@code status} while no table has news. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** A listing grows with the quiet tables, so the time between two grows with them. */
  private static final Duration BETWEEN_LISTINGS_PER_TABLE = Duration.ofSeconds(1);

  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final ApplySessionPool sessions;
  private final ApplyStateStore store;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final IntervalTimer timer;
  private final RenameFollower renames;

  /**
   * By interval, or the tables of a short one would get all listings, and those of a long one none.
   */
  private final Map<Duration, Instant> lastListings = new HashMap<>();

  private Instant lastRound = Instant.EPOCH;

  private boolean groupsAreKnown;

  public RoundScheduler(
      CaptureState capture,
      ControlTopic controlTopic,
      ApplySessionPool sessions,
      ApplyStateStore store,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      IntervalTimer timer,
      RenameHistory renameHistory) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.sessions = sessions;
    this.store = store;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.timer = timer;
    this.renames =
        new RenameFollower(
            renameHistory, new TargetRenamer(sessions.primary(), store, resolver), appliedState);
  }

  /** Null unless it is time for one. */
  public @Nullable Round next(Instant now) throws SQLException {
    return next(now, false);
  }

  /**
   * The same, for a round that live views may have asked for.
   *
   * @param early whether all groups are to move now, whatever their intervals
   */
  public @Nullable Round next(Instant now, boolean early) throws SQLException {
    Checkpoint captured = capture.checkpoint().orElse(null);
    if (captured == null) {
      return null;
    } else if (!store.isLoaded() && renames.arePending(captured)) {
      store.load();
      return next(now, early);
    }
    timer.startAt(appliedState.reached().map(AppliedCheckpoint::at).orElse(now));
    Set<String> asked = resumed(captured);
    // Read after the checkpoint, so that nothing later than a pause is applied.
    Set<String> paused = controlTopic.read(ControlEntry.PAUSED_TABLES).keySet();
    long reached = appliedState.reached().map(AppliedCheckpoint::seq).orElse(0L);
    // A counter that has gone back is a fault to report at once.
    boolean urgent = captured.urgentSeq() > reached || captured.seq() < reached;
    boolean wakes = urgent || early || !asked.isEmpty() || !timer.due(now).isEmpty();
    RenameFollower.View renamed =
        renames.follow(
            captured, new RenameFollower.Occasion(now, wakes, asked, paused, this::canMove));
    if (renamed == null) {
      return null;
    }
    Checkpoint checkpoint = renamed.checkpoint();
    Set<String> resumed = renamed.resumed();
    Predicate<TableState> canMove =
        table -> canMove(table) && !renamed.waiting().contains(table.table());
    Predicate<TableState> isPaused = table -> paused.contains(table.table().key());
    Set<TableId> unpaused =
        appliedState.paused().stream()
            .map(checkpoint.tables()::get)
            .filter(table -> table != null && !isPaused.test(table) && canMove.test(table))
            .map(TableState::table)
            .collect(Collectors.toSet());
    groupsAreKnown = groupsAreKnown || !appliedState.isRegrouped(checkpoint);
    boolean forced =
        urgent
            || early
            || !resumed.isEmpty()
            || !unpaused.isEmpty()
            || !groupsAreKnown
            || renamed.pressing();
    Set<Duration> due = forced ? timer.all() : timer.due(now);
    if (due.isEmpty()
        && (appliedState.isAt(checkpoint) || now.isBefore(lastRound.plus(QUIET_INTERVAL)))) {
      return null;
    }

    List<TableState> movable =
        checkpoint.tables().values().stream()
            .filter(canMove)
            // A table that has gone keeps no hold, so its pause would be stored in every round.
            .filter(table -> table.phase() != CapturePhase.GONE || !isPaused.test(table))
            .toList();
    Instant listedBy = now.minus(BETWEEN_LISTINGS_PER_TABLE.multipliedBy(movable.size()));
    boolean lists =
        forced
            || due.stream()
                .map(interval -> lastListings.getOrDefault(interval, Instant.EPOCH))
                .anyMatch(last -> !last.isAfter(listedBy));
    Predicate<TableState> isDue = table -> due.contains(resolver.group(table.table()).interval());
    Set<TableId> absent = absent(checkpoint, movable.stream().filter(isDue).toList(), lists);
    Predicate<TableState> takesPart =
        table -> {
          TableId id = table.table();
          TableHold hold = appliedState.holds().get(id);
          if (appliedState.paused().contains(id)) {
            return unpaused.contains(id);
          } else if (hold == null) {
            return appliedState.isHeld(id) || absent.contains(id) || hasNews(checkpoint, table);
          }
          return resumed.contains(id.key())
              || renamed.released().contains(id)
              || hasEnded(hold, table)
              || (isDue.test(table) && appliedState.isRetryDue(id, now));
        };
    List<TableState> waiting = movable.stream().filter(takesPart).toList();
    List<TableState> news = waiting.stream().filter(isDue).toList();
    if (!store.isLoaded() && news.stream().anyMatch(table -> resolver.isMerged(table.table()))) {
      // A checkpoint that is read after the state cannot be older than the state.
      store.load();
      return next(now, early);
    }
    if (lists && absent.isEmpty()) {
      due.forEach(interval -> lastListings.put(interval, now));
    }
    Set<ApplyGroup> behind =
        waiting.stream()
            .filter(isDue.negate())
            .map(table -> resolver.group(table.table()))
            .collect(Collectors.toSet());
    RoundSchedule schedule =
        new RoundSchedule(now, due, behind, urgent, resumed, absent, appliedState.holds());
    Comparator<TableState> oldestFirst =
        Comparator.comparingLong((TableState table) -> capture.schema(table).lineage())
            .thenComparing(TableState::table);
    return Round.of(checkpoint, schedule, news.stream().sorted(oldestFirst).toList())
        .holding(renames.holds(renamed, news))
        .holding(news.stream().filter(isPaused).map(TableHold::paused).toList());
  }

  public void finished(Round round, Instant now) {
    lastRound = now;
    renames.finished(round);
    timer.served(round.schedule().due(), round.schedule().begun(), now);
    groupsAreKnown = true;
  }

  /** A resume of a held table that is being read again waits until the table can move. */
  private Set<String> resumed(Checkpoint checkpoint) {
    Set<String> keys = new HashSet<>(controlTopic.read(ControlEntry.RESUMES).keySet());
    if (!keys.isEmpty()) {
      checkpoint.tables().values().stream()
          .filter(
              table -> table.phase() == CapturePhase.LOADING && appliedState.isHeld(table.table()))
          .forEach(table -> keys.remove(table.table().key()));
    }
    return keys;
  }

  private boolean canMove(TableState table) {
    return switch (table.phase()) {
      case STREAMING, REPAIRING -> true;
      case LOADING, HELD -> false;
      case GONE -> table.running() == null && table.records() > 0 && hasKeptItsKey(table);
    };
  }

  /** A table that went before its snapshot under a new key began stays as it was. */
  private boolean hasKeptItsKey(TableState table) {
    TableSnapshot baseline = table.baseline();
    if (baseline == null || baseline.startSeq() > table.schemaVersion()) {
      return true;
    }
    RowKey last = RowKey.of(capture.schema(table), false);
    return capture.schemas(table.table()).stream()
        .filter(schema -> schema.version() < baseline.startSeq())
        .reduce((older, newer) -> newer)
        .map(schema -> RowKey.of(schema, false).carriesOverTo(last))
        .orElse(true);
  }

  /**
   * The tables whose target has gone or was made again.
   *
   * @param lists whether to list the schemas, and so look at the quiet tables too
   */
  private Set<TableId> absent(Checkpoint checkpoint, List<TableState> tables, boolean lists)
      throws SQLException {
    Map<String, Map<TableId, QualifiedName>> byListing = new TreeMap<>();
    Map<QualifiedName, List<TableColumn>> described = new HashMap<>();
    Set<TableId> absent = new HashSet<>();
    for (TableState table : tables) {
      TableId id = table.table();
      AppliedTable applied = appliedState.applied(id);
      if (applied.watermark() == 0
          || table.phase() == CapturePhase.GONE
          || appliedState.isHeld(id)) {
        continue;
      }

      if (lists) {
        byListing
            .computeIfAbsent(resolver.kind(id).listing(), unused -> new HashMap<>())
            .put(id, QualifiedName.of(applied.target()));
      }
      // A MERGE into a table that was made again would not fail, so a shard with news is looked at.
      if (resolver.isMerged(id)
          && (lists || hasNews(checkpoint, table))
          && isShardOfRemadeTable(id, described)) {
        absent.add(id);
      }
    }
    for (var listing : byListing.entrySet()) {
      Map<TableId, QualifiedName> targets = listing.getValue();
      Set<QualifiedName> gone =
          SnowflakeCatalog.absent(sessions, listing.getKey(), Set.copyOf(targets.values()));
      targets.keySet().stream().filter(id -> gone.contains(targets.get(id))).forEach(absent::add);
    }
    return absent;
  }

  private boolean isShardOfRemadeTable(TableId id, Map<QualifiedName, List<TableColumn>> described)
      throws SQLException {
    TableLayout layout = store.watermarkOf(id).layout();
    if (layout == null || layout.shard() == null) {
      return false;
    }
    List<TableColumn> columns = described.get(layout.target());
    if (columns == null) {
      columns = layout.target().describe(sessions.primary());
      described.put(layout.target(), columns);
    }
    return !layout.shard().equals(TableShard.of(id, columns))
        || !layout.incompatibleColumns(columns).isEmpty()
        || !TableColumn.names(columns).containsAll(layout.columns().values());
  }

  private boolean hasEnded(TableHold hold, TableState table) {
    return hold.isOutdatedBy(table)
        || (hold.untilLanded() != null
            && LandedProgress.read(controlTopic).covers(hold.table(), hold.untilLanded()));
  }

  private boolean hasNews(Checkpoint checkpoint, TableState table) {
    TableId id = table.table();
    AppliedTable applied = appliedState.applied(id);
    if (table.phase() == CapturePhase.GONE) {
      return !applied.hasAllOf(table);
    }
    return !applied.hasAllOf(table)
        || applied.watermark() > checkpoint.seq()
        || appliedState.hasNewSettings(id)
        || (resolver.isMerged(id) && !store.watermarkOf(id).settled());
  }
}
