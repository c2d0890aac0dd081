package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cuts the binlog into batches, each with the notes to resume after it. */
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
  private @Nullable Delivery definitions = new Delivery();
  private @Nullable Bookmark stored;
  private long lastTick = System.nanoTime() - TICK.toNanos();
  private long passedMark;
  private Instant sourceTime = Instant.EPOCH;

  private MySqlStream(
      Server server,
      Catalog catalog,
      PreparedTransactions prepared,
      Bookmark from,
      boolean byGtids,
      Map<String, String> route) {
    this.server = server;
    this.mostEvents = batchSize(server.settings(), route);
    this.audit = new CatalogAudit(server, catalog);
    this.progress = new Progress(from, Bookmark.uuid(server));
    this.prepared = prepared;
    this.follower = new BinlogFollower(server, route, catalog, audit, progress, prepared);
    this.marks = new Marks(server);
    Objects.requireNonNull(definitions)
        .add(
            catalog.tables().stream()
                .filter(table -> catalog.selects(table.name()))
                .<SourceEvent>map(
                    table ->
                        new SourceEvent.Defined(
                            catalog.describe(table), CatalogEdit.sameNames(table, table), false))
                .toList(),
            catalog.takeNotes());
    this.feed = BinlogFeed.open(server, route, from, byGtids);
    // The feed begins by saying which of this server's files the place is in.
    follower.accept(Objects.requireNonNull(feed.next()));
    follower.accept(Objects.requireNonNull(feed.next()));
  }

  static MySqlStream open(
      SourceSettings settings, Map<String, String> route, Map<String, String> notes) {
    Server server = new Server(settings, Server.PATIENCE);
    try {
      Prerequisites.check(server);
      Catalog catalog = Catalog.restore(server, notes);
      PreparedTransactions prepared =
          new PreparedTransactions(notes.get(PreparedTransactions.NOTE));
      String note = notes.get(Bookmark.NOTE);
      if (note != null) {
        Bookmark from = Notes.read(note, Bookmark.class);
        return new MySqlStream(server, catalog, prepared, from, from.locate(server), route);
      }
      Bookmark from = startNow(server, catalog);
      // The file's end can be ahead of the GTIDs, whose set must have no hole.
      return new MySqlStream(server, catalog, prepared, from, from.allowsGtids(server), route);
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** Fills the catalog, and finds a place at which it held. Only DDL meanwhile leaves a doubt. */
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

  private static int batchSize(SourceSettings settings, Map<String, String> route) {
    String size =
        settings
            .debezium()
            .getOrDefault("max.batch.size", route.getOrDefault("max.batch.size", ""));
    return size.matches("[1-9]\\d{0,8}") ? Integer.parseInt(size) : DEFAULT_BATCH;
  }

  @Override
  public LogBatch poll() {
    Delivery first = definitions;
    if (first != null) {
      definitions = null;
      return batch(first, true, null);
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
      delivery.notes().put(Bookmark.NOTE, Notes.write(bookmark));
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
