package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Cuts the binlog into batches, each with the source state to resume after it. */
final class MySqlStream implements ChangeStream {

  /** How often an idle stream tells the time, and stores a position that came without events. */
  private static final Duration TICK = Duration.ofSeconds(1);

  private static final int DEFAULT_BATCH = 8192;

  private final Server server;
  private final BinlogFeed feed;
  private final CatalogAudit audit;
  private final Progress progress;
  private final PreparedTransactions prepared;
  private final BinlogFollower follower;
  private final Marks marks;
  private final int mostEvents;
  private final Delivery definitions = new Delivery();
  private @Nullable Bookmark stored;
  private long lastTick = System.nanoTime() - TICK.toNanos();
  private long passedMark;
  private Instant sourceTime = Instant.EPOCH;

  private MySqlStream(Server server, Map<String, String> options, Map<String, String> notes) {
    boolean foldsCase = server.number("SELECT @@lower_case_table_names") != 0;
    Catalog catalog =
        new Catalog(
            server.settings(),
            BinlogFilter.of(server),
            foldsCase,
            new LiveCatalog(server)::defaultCharset,
            notes);
    String offset = notes.get(Bookmark.NOTE);
    Bookmark from =
        offset == null ? startNow(server, catalog) : SourceStateJson.read(offset, Bookmark.class);
    // At the first start, the file's end can be ahead of the GTIDs, whose set must have no hole.
    boolean byGtids = offset == null ? from.allowsGtids(server) : from.locate(server);
    this.server = server;
    this.mostEvents = NumberUtils.toInt(options.get("max.batch.size"), DEFAULT_BATCH);
    this.audit = new CatalogAudit(server, catalog);
    this.progress = new Progress(from, Bookmark.uuid(server));
    this.prepared = new PreparedTransactions(notes.get(PreparedTransactions.NOTE));
    this.follower = new BinlogFollower(server, options, catalog, audit, progress, prepared);
    this.marks = new Marks(server);
    for (TableDefinition table : catalog.tables()) {
      if (catalog.selects(table.name())) {
        definitions.add(
            new SourceEvent.Defined(
                catalog.describe(table), CatalogEdit.sameNames(table, table), false),
            0);
      }
    }
    definitions.notes().putAll(catalog.takeNotes());
    this.feed = BinlogFeed.open(server, options, from, byGtids);
    // The server begins by saying which of this server's files the position is in.
    follower.accept(Objects.requireNonNull(feed.next()));
    follower.accept(Objects.requireNonNull(feed.next()));
  }

  static MySqlStream open(
      SourceSettings settings, Map<String, String> route, Map<String, String> notes) {
    Map<String, String> options = BinlogConnection.withRandomServerId(route);
    options.putAll(settings.debezium());
    Server server = new Server(settings, Server.PATIENCE);
    try {
      Prerequisites.check(server);
      return new MySqlStream(server, options, notes);
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /**
   * Fills the catalog, and finds a position at which it held. Only DDL meanwhile leaves a doubt.
   */
  private static Bookmark startNow(Server server, Catalog catalog) {
    LiveCatalog live = new LiveCatalog(server);
    LiveCatalog.Contents before = live.read();
    Bookmark now = Bookmark.now(server);
    LiveCatalog.Contents after = live.read();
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
    boolean ticks = System.nanoTime() - lastTick >= TICK.toNanos();
    if (ticks) {
      lastTick = System.nanoTime();
      if (marks.isEmpty()) {
        mark();
      }
    }
    audit.readIfDue();
    Delivery delivery = read();
    Instant time = follower.lastCommit();
    Marks.Mark passed = marks.pass(progress.boundary(), audit);
    if (passed != null) {
      passedMark = passed.number();
      time = time == null || passed.time().isAfter(time) ? passed.time() : time;
    }
    return batch(delivery, ticks, time);
  }

  /** Whole transactions if there are any, and otherwise a part of one that is too large. */
  private Delivery read() {
    Delivery committed = follower.committed();
    follower.settle();
    feed.refill();
    while (!committed.isFull(mostEvents) && !isOpenTransactionFull()) {
      if (!follower.advance(feed)) {
        break;
      }
    }
    Delivery delivery = new Delivery();
    Transaction open = follower.open();
    if (committed.isEmpty() && open != null && isOpenTransactionFull()) {
      delivery.takeFrom(open.delivery);
      progress.deliveredPartOf(open);
    } else {
      delivery.takeFrom(committed);
    }
    return delivery;
  }

  private boolean isOpenTransactionFull() {
    Transaction open = follower.open();
    return open != null && open.delivery.isFull(mostEvents);
  }

  private LogBatch batch(Delivery delivery, boolean storesAnyway, @Nullable Instant time) {
    Bookmark bookmark = progress.bookmark();
    boolean ended = stored != null && !stored.partial().equals(bookmark.partial());
    if ((storesAnyway || ended || !delivery.isEmpty()) && !bookmark.equals(stored)) {
      delivery.notes().put(Bookmark.NOTE, SourceStateJson.write(bookmark));
      prepared.addNoteTo(delivery.notes());
      stored = bookmark;
    }
    Instant news = time != null && time.isAfter(sourceTime) ? time : null;
    sourceTime = news == null ? sourceTime : news;
    return new LogBatch(
        delivery.events(), delivery.notes(), progress.isBetweenTransactions(), news, passedMark);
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
    return marks.add(audit.request());
  }

  @Override
  public void abort() {
    server.close();
  }

  @Override
  public void close() {
    try (server;
        feed) {
      follower.close();
    }
  }
}
