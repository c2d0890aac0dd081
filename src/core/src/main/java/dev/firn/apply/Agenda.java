package dev.firn.apply;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Pauses;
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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides when a round begins, and which tables have news for it. */
final class Agenda {

  /** How often the source's time moves on in {@code status} while no table has news. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** A listing grows with the quiet tables, so the time between two grows with them. */
  private static final Duration BETWEEN_LISTINGS_PER_TABLE = Duration.ofSeconds(1);

  private final Parts parts;
  private final Mirror mirror;
  private final Timetable timetable;

  /** By interval, or the tables of a short one would take every turn from those of a long one. */
  private final Map<Duration, Instant> lastListings = new HashMap<>();

  private Instant lastRound = Instant.EPOCH;
  private Instant lastBegun = Instant.EPOCH;
  private boolean groupsAreKnown;

  Agenda(Parts parts, Mirror mirror) {
    this.parts = parts;
    this.mirror = mirror;
    this.timetable =
        parts
            .destinations()
            .timetable(
                mirror.reached().map(AppliedCheckpoint::at).orElseGet(parts.clock()::instant));
  }

  @Nullable Round next() throws SQLException {
    Checkpoint checkpoint = parts.capture().checkpoint().orElse(null);
    if (checkpoint == null) {
      return null;
    }
    Instant now = parts.clock().instant();
    Set<String> resumed = resumed(checkpoint);
    // Read after the checkpoint, so that nothing later than a pause is applied.
    Set<String> paused = parts.board().read(Pauses.TABLES).keySet();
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
    lastBegun = now;
    Round round = new Round(checkpoint, due, urgent, resumed, mirror.holds(), parts.clock());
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
    List<TableState> dueTables = movable.stream().filter(table -> isDue(round, table)).toList();
    if (lists) {
      findAbsent(round, dueTables);
    }
    addShardsOfRemadeTables(round, dueTables, lists);
    List<TableState> waiting =
        movable.stream()
            .filter(
                table ->
                    mirror.isPaused(table.table())
                        ? unpaused.contains(table.table())
                        : takesPart(round, table))
            .toList();
    waiting.stream()
        .filter(table -> !isDue(round, table))
        .forEach(table -> round.behind.add(parts.destinations().group(table.table())));
    List<TableState> news = waiting.stream().filter(table -> isDue(round, table)).toList();
    if (!parts.store().isLoaded()
        && news.stream().anyMatch(table -> parts.destinations().isMerged(table.table()))) {
      // A checkpoint that is read after the state cannot be older than the state.
      loadState();
      return next();
    }
    if (lists && round.absent.isEmpty()) {
      due.forEach(interval -> lastListings.put(interval, now));
    }
    news.stream()
        .sorted(
            Comparator.comparingLong((TableState table) -> parts.schema(table).lineage())
                .thenComparing(TableState::table))
        .forEach(round::add);
    news.stream()
        .filter(table -> paused.contains(table.table().key()))
        .forEach(table -> round.hold(Hold.forAPerson(table, Pauses.REASON)));
    return round;
  }

  /** Where a policy is to blame for a read that fails, its error is the one to show. */
  private void loadState() throws SQLException {
    try {
      parts.store().load();
    } catch (RuntimeException unreadable) {
      PolicyGuards.requireVisibleState(parts);
      throw unreadable;
    }
    PolicyGuards.requireVisibleState(parts);
  }

  void finished(Round round) {
    lastRound = parts.clock().instant();
    timetable.served(round.due, lastBegun, lastRound);
    groupsAreKnown = true;
  }

  private boolean isDue(Round round, TableState table) {
    return round.due.contains(parts.destinations().group(table.table()).interval());
  }

  /** The order for a held table that is being read again waits until the table can move. */
  private Set<String> resumed(Checkpoint checkpoint) {
    Set<String> keys = new HashSet<>(parts.board().read(Section.RESUMES).keySet());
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
    RowKey last = RowKey.of(parts.schema(table), false);
    return parts.capture().schemas(table.table()).stream()
        .filter(schema -> schema.version() < baseline.startSeq())
        .reduce((older, newer) -> newer)
        .map(schema -> RowKey.of(schema, false).carriesOverTo(last))
        .orElse(true);
  }

  private void findAbsent(Round round, List<TableState> tables) throws SQLException {
    Map<TableId, Target> kept = new HashMap<>();
    Map<TableId, Target> views = new HashMap<>();
    for (TableState table : tables) {
      AppliedTable applied = mirror.applied(table.table());
      if (shouldExist(table)) {
        (parts.destinations().isLog(table.table()) ? views : kept)
            .put(table.table(), Target.of(applied.target()));
      }
    }
    addAbsent(round, "TABLES", kept);
    addAbsent(round, "VIEWS", views);
  }

  private boolean shouldExist(TableState table) {
    return mirror.applied(table.table()).watermark() > 0
        && table.phase() != Phase.GONE
        && !mirror.isHeld(table.table());
  }

  private void addAbsent(Round round, String kind, Map<TableId, Target> targets)
      throws SQLException {
    Set<Target> absent = Catalog.absent(parts.lanes(), kind, Set.copyOf(targets.values()));
    targets.keySet().stream()
        .filter(id -> absent.contains(targets.get(id)))
        .forEach(round.absent::add);
  }

  /** A MERGE into such a table would not fail, so a shard with news is always looked at. */
  private void addShardsOfRemadeTables(Round round, List<TableState> tables, boolean quietToo)
      throws SQLException {
    Map<Target, List<ExistingColumn>> described = new HashMap<>();
    for (TableState table : tables) {
      TableId id = table.table();
      Layout layout = parts.store().standing(id).layout();
      if (layout != null
          && layout.shard() != null
          && !parts.destinations().isLog(id)
          && shouldExist(table)
          && (quietToo || hasNews(round.checkpoint, table))) {
        List<ExistingColumn> columns = described.get(layout.target());
        if (columns == null) {
          columns = parts.catalog().columns(layout.target());
          described.put(layout.target(), columns);
        }
        if (!layout.shard().equals(Shard.of(id, columns))
            || !layout.misfits(columns).isEmpty()
            || !ExistingColumn.names(columns).containsAll(layout.columns().values())) {
          round.absent.add(id);
        }
      }
    }
  }

  private boolean takesPart(Round round, TableState table) {
    TableId id = table.table();
    Hold hold = mirror.holds().get(id);
    if (hold == null) {
      return mirror.isHeld(id) || round.absent.contains(id) || hasNews(round.checkpoint, table);
    }
    return round.resumed.contains(id.key())
        || hold.isOutdatedBy(table)
        || (isDue(round, table) && hold.hasExpired(parts.clock().instant()))
        || (hold.untilLanded() != null
            && Arrivals.read(parts.board()).covers(hold.table(), hold.untilLanded()));
  }

  private boolean hasNews(Checkpoint checkpoint, TableState table) {
    TableId id = table.table();
    AppliedTable applied = mirror.applied(id);
    Snapshot baseline = table.baseline();
    long needed = Math.max(table.schemaVersion(), baseline == null ? 0 : baseline.endSeq());
    if (table.phase() == Phase.GONE) {
      return applied.records() != table.records() || applied.watermark() < needed;
    }
    return applied.records() != table.records()
        || applied.watermark() < needed
        || applied.watermark() > checkpoint.seq()
        || mirror.hasNewSettings(id)
        || (parts.destinations().isMerged(id) && !parts.store().standing(id).settled());
  }
}
