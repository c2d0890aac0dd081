package dev.firn.apply.live;

import dev.firn.apply.schedule.LandedProgress;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.StateTables;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LongValue;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.CheckpointTable;
import dev.firn.warehouse.CheckpointTable.TableTimes;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Works out the rows of the {@link CheckpointTable}: one when a newer checkpoint has wholly landed,
 * and heartbeats between. It asks only Kafka. For one thread.
 */
public final class CheckpointStream {
  private static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(30);
  private static final Duration BETWEEN_ROWS = Duration.ofMillis(250);
  private static final Duration BETWEEN_POSTS = Duration.ofMillis(500);
  private static final int MAX_CANDIDATES = 100;
  private static final int MAX_UNCOMMITTED = 100;

  private record SentRow(long offset, CompletableFuture<Void> committed) {}

  /** A checkpoint that the views show once the row with this offset is committed. */
  private record Reached(long offset, LiveTables tables) {}

  private final ApplySession session;
  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private final LiveRoundTiming timing;
  private final CheckpointTable table;

  /** Oldest first. Under load the newest has never landed yet. */
  private final Deque<Checkpoint> candidates = new ArrayDeque<>();

  private final Deque<SentRow> uncommitted = new ArrayDeque<>();
  private final Deque<Reached> unconfirmed = new ArrayDeque<>();
  private String stream = UUID.randomUUID().toString();
  private long offset;
  private @Nullable LiveTables landed;
  private @Nullable LiveTables sent;
  private @Nullable LiveTables confirmed;
  private @Nullable LiveCheckpoint posted;
  private boolean awaitsRound;
  private boolean hasTable;
  private boolean works;
  private Instant sentAt = Instant.EPOCH;
  private Instant postedAt = Instant.EPOCH;
  private Instant heartbeatAt;

  public CheckpointStream(
      ApplySession session,
      CaptureState capture,
      ControlTopic controlTopic,
      TargetResolver resolver,
      LiveRoundTiming timing,
      Instant now) {
    this.session = session;
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
    this.timing = timing;
    this.table = resolver.stateTable().checkpoints();
    this.heartbeatAt = now;
  }

  /**
   * The row that is due, if any.
   *
   * @throws java.util.concurrent.CompletionException if Snowflake has refused an earlier one
   */
  public @Nullable Append next(Instant now) throws SQLException {
    confirm(now);
    if (resolver.hasLiveViews()) {
      findLanded();
    }
    LiveTables tables = landed;
    boolean hasNews = tables != null && (sent == null || isNewer(tables, sent));
    boolean beats =
        !now.isBefore(heartbeatAt.plus(HEARTBEAT_INTERVAL))
            || (tables != null && (sent == null || !tables.behind.equals(sent.behind)));
    boolean isDue = hasNews || beats;
    if (isDue
        && (uncommitted.size() >= MAX_UNCOMMITTED || now.isBefore(sentAt.plus(BETWEEN_ROWS)))) {
      return null;
    }
    Append append = isDue ? append(tables, beats, now) : null;
    if (tables != null && !tables.equals(sent) && (append != null || !isDue)) {
      sent = tables;
      unconfirmed.removeIf(reached -> reached.offset == offset);
      unconfirmed.add(new Reached(offset, tables));
    }
    return append;
  }

  private static boolean isNewer(LiveTables tables, LiveTables than) {
    return tables.checkpoint.seq() != than.checkpoint.seq()
        || !than.records.entrySet().containsAll(tables.records.entrySet());
  }

  private void findLanded() {
    Checkpoint newest = capture.checkpoint().orElse(null);
    if (newest == null) {
      return;
    }
    if (candidates.size() == MAX_CANDIDATES
        || (!candidates.isEmpty() && candidates.getLast().seq() == newest.seq())) {
      candidates.removeLast();
    }
    candidates.add(newest);
    Map<String, LiveViewState> views = controlTopic.read(ControlEntry.LIVE_VIEWS);
    LandedProgress progress = LandedProgress.read(controlTopic);
    // After the progress, since a loader posts such a value before it lands.
    Collection<LongValue> longValues = controlTopic.read(ControlEntry.LONG_VALUES).values();
    LiveTables latest = new LiveTables(newest, views, longValues, capture, resolver);
    awaitsRound = latest.awaitsRound() || latest.lacksViews();
    timing.report(awaitsRound);
    if (views.isEmpty()) {
      return;
    }
    for (Iterator<Checkpoint> older = candidates.descendingIterator(); older.hasNext(); ) {
      Checkpoint candidate = older.next();
      LiveTables tables =
          candidate.seq() == newest.seq()
              ? latest
              : new LiveTables(candidate, views, longValues, capture, resolver);
      if (tables.canBeShown(progress)) {
        landed = tables;
        candidates.removeIf(each -> each.seq() <= candidate.seq());
        return;
      }
    }
  }

  private @Nullable Append append(@Nullable LiveTables tables, boolean beats, Instant now)
      throws SQLException {
    Map<String, TableTimes> times = beats ? times(tables) : null;
    if (times != null) {
      heartbeatAt = now;
      if (times.isEmpty() && tables == null) {
        // Until its first round, a pipeline may yet be refused for what the schema holds.
        return null;
      }
    }
    if (!hasTable) {
      CheckpointPurger.noteRows(controlTopic, now);
      StateTables.create(session, resolver.database(), resolver.stateTable());
      session.disconnect();
      hasTable = true;
    }
    CheckpointTable.Row row =
        tables == null
            ? new CheckpointTable.Row(now, 0, null, Map.of(), times)
            : new CheckpointTable.Row(
                now,
                tables.checkpoint.seq(),
                tables.checkpoint.sourceTime(),
                tables.records,
                times);
    Append append =
        new Append(
            table.sqlName(),
            "SOURCE_" + table.source().replace('-', '_'),
            stream,
            List.of(new Append.Row(++offset, table.json(row))));
    uncommitted.add(new SentRow(offset, append.committed().toCompletableFuture()));
    sentAt = now;
    return append;
  }

  private Map<String, TableTimes> times(@Nullable LiveTables tables) {
    Map<String, AppliedCheckpoint> groups = controlTopic.read(ControlEntry.APPLIED);
    Map<String, LiveViewState> views = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<String, TableTimes> times = new HashMap<>();
    for (AppliedTable applied : controlTopic.read(ControlEntry.APPLIED_TABLES).values()) {
      String key = applied.table().key();
      LiveViewState view = views.get(key);
      boolean moves = tables != null && !tables.behind.contains(key);
      times.put(
          key,
          new TableTimes(
              applied.moves() ? applied.timeIn(groups) : null,
              (view == null || view.view().isEmpty()) ? null : (moves && view.showsLanded())));
    }
    return times;
  }

  /** Tells rounds and {@code verify} how far the views have come. */
  private void confirm(Instant now) {
    while (!uncommitted.isEmpty() && uncommitted.getFirst().committed.isDone()) {
      uncommitted.removeFirst().committed.join();
      works = true;
    }
    long committed = uncommitted.isEmpty() ? offset : uncommitted.getFirst().offset - 1;
    while (!unconfirmed.isEmpty() && unconfirmed.getFirst().offset <= committed) {
      confirmed = unconfirmed.removeFirst().tables;
    }
    if (confirmed == null) {
      return;
    }
    Checkpoint checkpoint = confirmed.checkpoint;
    timing.committed(checkpoint.seq());
    LiveCheckpoint state =
        new LiveCheckpoint(
            checkpoint.seq(), checkpoint.sourceTime(), confirmed.behind, awaitsRound);
    if (!state.equals(posted) && !now.isBefore(postedAt.plus(BETWEEN_POSTS))) {
      controlTopic.post(ControlEntry.LIVE_CHECKPOINT, LiveCheckpoint.KEY, state);
      posted = state;
      postedAt = now;
    }
  }

  /** Whether a row has been committed since the last failure. */
  public boolean works() {
    return works;
  }

  /** Counts on no row that is not committed yet, nor on the table. */
  public void startOver() {
    uncommitted.clear();
    unconfirmed.clear();
    stream = UUID.randomUUID().toString();
    sent = null;
    hasTable = false;
    works = false;
    session.disconnect();
  }
}
