package dev.firn.source.mysql.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowSink;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RangeEnd;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A table, or some of its partitions, as of a known position in the binlog. */
final class MySqlConsistentRead implements TableReader.ConsistentRead {

  private static final String HAS_TRANSACTIONS =
      "SELECT TRANSACTIONS FROM information_schema.TABLES JOIN information_schema.ENGINES USING (ENGINE) WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

  /**
   * What one connection is to read.
   *
   * @param session one that the read may use up
   * @param clause what follows the table's name
   */
  record Part(MySqlReadSession session, SnapshotProjection projection, String clause) {}

  private final SourceTable table;
  private final MySqlReadSession session;
  private final LockWaiterWatch watch;
  private final SnapshotProjection projection;
  private final TextRowStream rows;
  private final Predicate<ChangeOrigin> included;
  private final Instant time;

  /** In an engine without transactions, such as MyISAM, writers wait for as long as a read runs. */
  private final boolean blocksWriters;

  private volatile @Nullable ResultSetSpool spool;
  private boolean allSpooled;

  /** While the locker keeps the table's writers out. */
  private MySqlConsistentRead(MySqlSession locker, Part part, SourceTable table) {
    this.table = table;
    this.session = part.session();
    this.blocksWriters =
        locker.text(HAS_TRANSACTIONS, table.id().schema(), table.id().table()).equals("NO");
    this.projection = part.projection();
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    this.included =
        session.replica == null
            ? before(locker.binlogEnd())
            : session.replica.changesIn(session, locker, !blocksWriters);
    this.time = locker.now();
    this.watch = session.watch(table.id());
    try {
      // Begun under the lock, for the engines that have no snapshots.
      String sql = projection.select(List.of()) + part.clause();
      this.rows = watch.guard(() -> session.call(open -> new TextRowStream(session.stream(sql))));
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  /**
   * MySQL does not say which position in the binlog a snapshot matches, so one connection keeps the
   * table's writers out while the others start to read.
   *
   * @param underLock throws if the parts no longer make up the table
   */
  static List<TableReader.ConsistentRead> open(
      MySqlSession locker, SourceTable table, List<Part> parts, Runnable underLock) {
    MySqlTableName name = MySqlTableName.of(table.id());
    if (!locker.dialect().server().tryLockingTable(locker, name)) {
      throw SourceException.outage(
          "%s has no key, so it must be locked for a moment, but a transaction that writes to it stays open. End that, or give the table a primary key."
              .formatted(name));
    }
    List<TableReader.ConsistentRead> reads = new ArrayList<>();
    try {
      try {
        underLock.run();
        parts.forEach(part -> reads.add(new MySqlConsistentRead(locker, part, table)));
      } finally {
        locker.execute("UNLOCK TABLES");
      }
      return reads;
    } catch (RuntimeException e) {
      reads.forEach(TableReader.ConsistentRead::close);
      throw e;
    }
  }

  @Override
  public RowRange next(int maxBytes) {
    return RowMapSink.collect(table, sink -> next(table, maxBytes, sink));
  }

  @Override
  public RangeEnd next(SourceTable same, int maxBytes, RowSink sink) {
    try {
      if (blocksWriters && spool == null) {
        allSpooled = watch.guard(this::fillSpool);
        if (allSpooled) {
          release();
        }
      }
      return allSpooled ? read(maxBytes, sink) : watch.guard(() -> read(maxBytes, sink));
    } catch (SourceException e) {
      if (!blocksWriters || e.kind() != SourceException.Kind.GAVE_WAY) {
        throw e;
      }
      throw new SourceException(
          SourceException.Kind.OUTAGE,
          "%s has neither a key nor transactions, so it can be read only while nothing waits to change it, and its read gave way. Give it a primary key, or ENGINE = InnoDB."
              .formatted(table.id()),
          e);
    }
  }

  private boolean fillSpool() {
    try {
      ResultSetSpool opened = new ResultSetSpool(projection.width());
      spool = opened;
      return opened.fill(rows);
    } catch (SQLException e) {
      throw session.explain(e);
    } catch (IOException e) {
      throw new SourceException(
          SourceException.Kind.OUTAGE,
          "Reading %s needs room in the folder for temporary files: %s".formatted(table.id(), e),
          e);
    }
  }

  private RangeEnd read(int maxBytes, RowSink sink) {
    long end = sink.bytes() + maxBytes;
    ResultSetSpool spooled = spool;
    try {
      do {
        if (spooled != null && !spooled.isEmpty()) {
          projection.copy(spooled.next(), sink);
        } else if (!allSpooled && rows.next()) {
          projection.copy(rows.row(), sink);
        } else {
          return new RangeEnd(null, time);
        }
      } while (sink.bytes() < end);
      return new RangeEnd("more", time);
    } catch (SQLException e) {
      throw session.explain(e);
    }
  }

  @Override
  public boolean includes(ChangeOrigin change) {
    return change.position() == null || included.test(change);
  }

  private static Predicate<ChangeOrigin> before(BinlogPosition end) {
    return change -> !BinlogPosition.parse(requireNonNull(change.position())).hasReached(end);
  }

  @Override
  public void close() {
    release();
    IOUtils.closeQuietly(spool);
  }

  /** Closing the rows would first read them all. */
  private void release() {
    watch.close();
    session.close();
  }
}
