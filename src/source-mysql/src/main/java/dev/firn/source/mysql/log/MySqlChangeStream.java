package dev.firn.source.mysql.log;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.CheckupFinding;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.admin.MySqlPrerequisites;
import dev.firn.source.mysql.catalog.CatalogReconciler;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlDriverOptions;
import dev.firn.source.mysql.connection.MySqlSession;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Cuts the binlog into batches, each with the source state to resume after it. */
public final class MySqlChangeStream implements ChangeStream {

  /** How often an idle stream tells the time, and stores a position that came without events. */
  private static final Duration IDLE_INTERVAL = Duration.ofSeconds(1);

  private static final int DEFAULT_BATCH = 8192;

  private final MySqlSession session;
  private final BinlogReader reader;
  private final CatalogReconciler reconciler;
  private final BinlogOffsetTracker offsets;
  private final PreparedXaTransactions prepared;
  private final BinlogEventHandler handler;
  private final BinlogMarks marks;
  private final int maxEvents;
  private final PendingSourceEvents definitions = new PendingSourceEvents();
  private @Nullable BinlogOffset stored;
  private long lastTick = System.nanoTime() - IDLE_INTERVAL.toNanos();
  private long passedMark;
  private Instant sourceTime = Instant.EPOCH;

  private MySqlChangeStream(
      MySqlSession session, Map<String, String> options, Map<String, String> sourceState) {
    boolean foldsCase = session.number("SELECT @@lower_case_table_names") != 0;
    MySqlCatalog catalog =
        new MySqlCatalog(
            session.settings(),
            BinlogFilter.of(session),
            foldsCase,
            new InformationSchemaReader(session)::defaultCharset,
            sourceState);
    String offset = sourceState.get(BinlogOffset.STATE_KEY);
    BinlogOffset from =
        offset == null
            ? startNow(session, catalog)
            : SourceStateJson.read(offset, BinlogOffset.class);
    // At the first start, the file's end can be ahead of the GTIDs, whose set must have no hole.
    boolean byGtids =
        offset == null
            ? session.dialect().binlog().hasGtidSets() && from.allowsGtids(session)
            : from.locate(session);
    this.session = session;
    this.maxEvents = NumberUtils.toInt(options.get("max.batch.size"), DEFAULT_BATCH);
    this.reconciler = new CatalogReconciler(session, catalog);
    this.offsets = new BinlogOffsetTracker(from, byGtids, session);
    this.prepared = new PreparedXaTransactions(sourceState.get(PreparedXaTransactions.STATE_KEY));
    this.handler = new BinlogEventHandler(session, options, catalog, reconciler, offsets, prepared);
    this.marks = new BinlogMarks(session);
    for (MySqlTable table : catalog.tables()) {
      if (catalog.selects(table.name())) {
        definitions.add(
            new SourceEvent.TableDefined(
                catalog.describe(table), MySqlCatalogEdit.sameNames(table, table), null),
            0);
      }
    }
    definitions.sourceState().putAll(catalog.takeChangedState());
    this.reader = new BinlogReader(session, options, from, byGtids);
    // The server begins by saying which of this server's files the position is in.
    handler.accept(Objects.requireNonNull(reader.next()));
    handler.accept(Objects.requireNonNull(reader.next()));
  }

  public static MySqlChangeStream open(
      SourceSettings settings, Map<String, String> route, Map<String, String> sourceState) {
    MySqlSession.requireDriver();
    MySqlDriverOptions.requireNoneInRoute(settings, route);
    MySqlSession session = new MySqlSession(settings, MySqlSession.NETWORK_TIMEOUT);
    try {
      new MySqlPrerequisites(session)
          .faults().stream().findFirst().ifPresent(CheckupFinding::refuse);
      return new MySqlChangeStream(session, BinlogConnection.options(settings, route), sourceState);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /**
   * Fills the catalog, and finds a position at which it held. Only DDL meanwhile leaves a doubt.
   */
  private static BinlogOffset startNow(MySqlSession session, MySqlCatalog catalog) {
    InformationSchemaReader live = new InformationSchemaReader(session);
    InformationSchemaReader.Contents before = live.read();
    BinlogOffset now = BinlogOffset.now(session);
    InformationSchemaReader.Contents after = live.read();
    after.databases().forEach(catalog::putDatabase);
    after
        .tables()
        .forEach(
            (name, table) ->
                catalog.put(table.equals(before.tables().get(name)) ? table : table.inDoubt()));
    return now;
  }

  @Override
  public LogBatch poll() {
    if (stored == null) {
      return batch(definitions, true, null);
    }
    boolean ticks = System.nanoTime() - lastTick >= IDLE_INTERVAL.toNanos();
    if (ticks) {
      lastTick = System.nanoTime();
      if (marks.isEmpty()) {
        mark();
      }
    }
    reconciler.readIfDue();
    PendingSourceEvents pending = read();
    Instant time = handler.lastCommit();
    BinlogMarks.Mark passed = marks.pass(offsets.boundary(), reconciler);
    if (passed != null) {
      passedMark = passed.number();
      time = ObjectUtils.max(time, passed.time());
    }
    return batch(pending, ticks, time);
  }

  /** Whole transactions if there are any, and otherwise a part of one that is too large. */
  private PendingSourceEvents read() {
    PendingSourceEvents committed = handler.committed();
    handler.reconcileIfReady();
    reader.refill();
    while (!committed.isFull(maxEvents) && !isOpenTransactionFull()) {
      if (!handler.advance(reader)) {
        break;
      }
    }
    PendingSourceEvents pending = new PendingSourceEvents();
    BinlogTransaction open = handler.open();
    if (committed.isEmpty() && open != null && isOpenTransactionFull()) {
      pending.takeFrom(open.pending);
      offsets.deliveredPartOf(open);
    } else {
      pending.takeFrom(committed);
    }
    return pending;
  }

  private boolean isOpenTransactionFull() {
    BinlogTransaction open = handler.open();
    return open != null && open.pending.isFull(maxEvents);
  }

  private LogBatch batch(
      PendingSourceEvents pending, boolean storesAnyway, @Nullable Instant time) {
    BinlogOffset current = offsets.offset();
    boolean ended = stored != null && !stored.partial().equals(current.partial());
    if ((storesAnyway || ended || !pending.isEmpty()) && !current.equals(stored)) {
      pending.sourceState().put(BinlogOffset.STATE_KEY, SourceStateJson.write(current));
      prepared.addStateTo(pending.sourceState());
      stored = current;
    }
    Instant advancedTime = time != null && time.isAfter(sourceTime) ? time : null;
    sourceTime = advancedTime == null ? sourceTime : advancedTime;
    return new LogBatch(
        pending.events(),
        pending.sourceState(),
        offsets.isBetweenTransactions(),
        advancedTime,
        passedMark);
  }

  /** MySQL keeps its binlog for a set time, whoever has read it. */
  @Override
  public void confirm() {}

  @Override
  public long mark() {
    return marks.add(0);
  }

  @Override
  public long markAfterCatalog() {
    return marks.add(reconciler.request());
  }

  @Override
  public List<SourceTable> catalog() {
    return reconciler.commented();
  }

  @Override
  public void abort() {
    session.close();
  }

  @Override
  public void close() {
    try (session;
        reader) {
      handler.close();
    }
  }
}
