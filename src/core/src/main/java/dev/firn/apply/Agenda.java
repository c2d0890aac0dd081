package dev.firn.apply;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.RowKey;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.Target;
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
final class Agenda {

  /** How often the source's time moves on in {@code status} while no table has news. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** A listing grows with the quiet tables, so the time between two grows with them. */
  private static final Duration BETWEEN_LISTINGS_PER_TABLE = Duration.ofSeconds(1);

  private final CaptureState capture;
  private final Board board;
  private final Lanes lanes;
  private final StateStore store;
  private final Destinations destinations;
  private final Mirror mirror;
  private final Timetable timetable;

  /**
   * By interval, or the tables of a short one would get all listings, and those of a long one none.
   */
  private final Map<Duration, Instant> lastListings = new HashMap<>();

  private Instant lastRound = Instant.EPOCH;

  private boolean groupsAreKnown;

  Agenda(
      CaptureState capture,
      Board board,
      Lanes lanes,
      StateStore store,
      Destinations destinations,
      Mirror mirror,
      Timetable timetable) {
    this.capture = capture;
    this.board = board;
    this.lanes = lanes;
    this.store = store;
    this.destinations = destinations;
    this.mirror = mirror;
    this.timetable = timetable;
  }

  /** Null unless it is time for one. */
  @Nullable Round next(Instant now) throws SQLException {
    Checkpoint checkpoint = capture.checkpoint().orElse(null);
    if (checkpoint == null) {
      return null;
    }
    timetable.startAt(mirror.reached().map(AppliedCheckpoint::at).orElse(now));
    Set<String> resumed = resumed(checkpoint);
    // Read after the checkpoint, so that nothing later than a pause is applied.
    Set<String> paused = board.read(Section.PAUSED_TABLES).keySet();
    Set<TableId> unpaused =
        mirror.paused().stream()
            .map(checkpoint.tables()::get)
            .filter(
                table -> table != null && !paused.contains(table.table().key()) && canMove(table))
            .map(TableState::table)
            .collect(Collectors.toSet());
    long reached = mirror.reached().map(AppliedCheckpoint::seq).orElse(0L);
    // A counter that has gone back is a fault to report at once.
    boolean urgent = checkpoint.urgentSeq() > reached || checkpoint.seq() < reached;
    groupsAreKnown = groupsAreKnown || !mirror.isRegrouped(checkpoint);
    boolean forced = urgent || !resumed.isEmpty() || !unpaused.isEmpty() || !groupsAreKnown;
    Set<Duration> due = forced ? timetable.all() : timetable.due(now);
    if (due.isEmpty()
        && (mirror.isAt(checkpoint) || now.isBefore(lastRound.plus(QUIET_INTERVAL)))) {
      return null;
    }

    List<TableState> movable =
        checkpoint.tables().values().stream()
            .filter(this::canMove)
            // A table that has gone keeps no hold, so its pause would be stored in every round.
            .filter(table -> table.phase() != Phase.GONE || !paused.contains(table.table().key()))
            .toList();
    Instant listedBy = now.minus(BETWEEN_LISTINGS_PER_TABLE.multipliedBy(movable.size()));
    boolean lists =
        forced
            || due.stream()
                .map(interval -> lastListings.getOrDefault(interval, Instant.EPOCH))
                .anyMatch(last -> !last.isAfter(listedBy));
    Predicate<TableState> isDue =
        table -> due.contains(destinations.group(table.table()).interval());
    Set<TableId> absent = absent(checkpoint, movable.stream().filter(isDue).toList(), lists);
    Predicate<TableState> takesPart =
        table -> {
          TableId id = table.table();
          Hold hold = mirror.holds().get(id);
          if (mirror.paused().contains(id)) {
            return unpaused.contains(id);
          } else if (hold == null) {
            return mirror.isHeld(id) || absent.contains(id) || hasNews(checkpoint, table);
          }
          return resumed.contains(id.key())
              || hasEnded(hold, table)
              || (isDue.test(table) && mirror.isRetryDue(id, now));
        };
    List<TableState> waiting = movable.stream().filter(takesPart).toList();
    List<TableState> news = waiting.stream().filter(isDue).toList();
    if (!store.isLoaded()
        && news.stream().anyMatch(table -> destinations.isMerged(table.table()))) {
      // A checkpoint that is read after the state cannot be older than the state.
      store.load();
      return next(now);
    }
    if (lists && absent.isEmpty()) {
      due.forEach(interval -> lastListings.put(interval, now));
    }
    Set<Group> behind =
        waiting.stream()
            .filter(isDue.negate())
            .map(table -> destinations.group(table.table()))
            .collect(Collectors.toSet());
    RoundSchedule schedule =
        new RoundSchedule(now, due, behind, urgent, resumed, absent, mirror.holds());
    Comparator<TableState> oldestFirst =
        Comparator.comparingLong((TableState table) -> capture.schema(table).lineage())
            .thenComparing(TableState::table);
    return Round.of(checkpoint, schedule, news.stream().sorted(oldestFirst).toList())
        .holding(
            news.stream()
                .filter(table -> paused.contains(table.table().key()))
                .map(Hold::paused)
                .toList());
  }

  void finished(Round round, Instant now) {
    lastRound = now;
    timetable.served(round.schedule().due(), round.schedule().begun(), now);
    groupsAreKnown = true;
  }

  /** The order for a held table that is being read again waits until the table can move. */
  private Set<String> resumed(Checkpoint checkpoint) {
    Set<String> keys = new HashSet<>(board.read(Section.RESUMES).keySet());
    if (!keys.isEmpty()) {
      checkpoint.tables().values().stream()
          .filter(table -> table.phase() == Phase.LOADING && mirror.isHeld(table.table()))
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
    Snapshot baseline = table.baseline();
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
    Map<String, Map<TableId, Target>> byListing = new TreeMap<>();
    Map<Target, List<ExistingColumn>> described = new HashMap<>();
    Set<TableId> absent = new HashSet<>();
    for (TableState table : tables) {
      TableId id = table.table();
      AppliedTable applied = mirror.applied(id);
      if (applied.watermark() == 0 || table.phase() == Phase.GONE || mirror.isHeld(id)) {
        continue;
      }
      boolean storesRows = destinations.kind(id).storesRows();
      if (lists) {
        byListing
            .computeIfAbsent(storesRows ? "TABLES" : "VIEWS", unused -> new HashMap<>())
            .put(id, Target.of(applied.target()));
      }
      // A MERGE into a table that was made again would not fail, so a shard with news is looked at.
      if (storesRows
          && (lists || hasNews(checkpoint, table))
          && isShardOfRemadeTable(id, described)) {
        absent.add(id);
      }
    }
    for (var listing : byListing.entrySet()) {
      Map<TableId, Target> targets = listing.getValue();
      Set<Target> gone = Catalog.absent(lanes, listing.getKey(), Set.copyOf(targets.values()));
      targets.keySet().stream().filter(id -> gone.contains(targets.get(id))).forEach(absent::add);
    }
    return absent;
  }

  private boolean isShardOfRemadeTable(TableId id, Map<Target, List<ExistingColumn>> described)
      throws SQLException {
    Layout layout = store.watermarkOf(id).layout();
    if (layout == null || layout.shard() == null) {
      return false;
    }
    List<ExistingColumn> columns = described.get(layout.target());
    if (columns == null) {
      columns = layout.target().describe(lanes.first());
      described.put(layout.target(), columns);
    }
    return !layout.shard().equals(Shard.of(id, columns))
        || !layout.misfits(columns).isEmpty()
        || !ExistingColumn.names(columns).containsAll(layout.columns().values());
  }

  private boolean hasEnded(Hold hold, TableState table) {
    return hold.isOutdatedBy(table)
        || (hold.untilLanded() != null
            && Arrivals.read(board).covers(hold.table(), hold.untilLanded()));
  }

  private boolean hasNews(Checkpoint checkpoint, TableState table) {
    TableId id = table.table();
    AppliedTable applied = mirror.applied(id);
    if (table.phase() == Phase.GONE) {
      return !applied.hasAllOf(table);
    }
    return !applied.hasAllOf(table)
        || applied.watermark() > checkpoint.seq()
        || mirror.hasNewSettings(id)
        || (destinations.isMerged(id) && !store.watermarkOf(id).settled());
  }
}
