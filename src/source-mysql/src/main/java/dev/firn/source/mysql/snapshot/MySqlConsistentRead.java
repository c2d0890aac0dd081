package dev.firn.source.mysql.snapshot;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** All of a table, as of a known position in the binlog. */
final class MySqlConsistentRead implements TableReader.ConsistentRead {

  private static final String HAS_TRANSACTIONS =
      "SELECT TRANSACTIONS FROM information_schema.TABLES JOIN information_schema.ENGINES USING (ENGINE) WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

  private final TableId table;
  private final MySqlReadSession session;
  private final LockWaiterWatch watch;
  private final SnapshotProjection projection;
  private final ResultSet rows;
  private final BinlogPosition position;
  private final Instant time;

  /** In an engine without transactions, such as MyISAM, writers wait for as long as a read runs. */
  private final boolean blocksWriters;

  private volatile @Nullable ResultSetSpool spool;
  private boolean allSpooled;

  /** While the locker keeps the table's writers out. */
  private MySqlConsistentRead(
      MySqlSession locker, MySqlReadSession session, SnapshotProjection projection, TableId table) {
    this.table = table;
    this.session = session;
    this.blocksWriters = locker.text(HAS_TRANSACTIONS, table.schema(), table.table()).equals("NO");
    this.projection = projection;
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    this.position = locker.binlogEnd();
    this.time = locker.now();
    this.watch = session.watch(table);
    try {
      // Begun under the lock, for the engines that have no snapshots.
      this.rows = watch.guard(() -> session.stream(projection.select(List.of())));
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  /**
   * MySQL does not say which position in the binlog a snapshot matches, so one connection keeps the
   * table's writers out while another starts to read.
   *
   * @param session one that this read may use up
   */
  static MySqlConsistentRead open(
      MySqlSession locker, MySqlReadSession session, SourceTable table) {
    MySqlTableName name = MySqlTableName.of(table.id());
    SnapshotProjection projection = new SnapshotProjection(session, table);
    if (!locker.tryLocking("LOCK TABLES " + name.sql() + " READ")) {
      throw SourceException.outage(
          "%s has no key, so it must be locked for a moment, but a transaction that writes to it stays open. End that, or give the table a primary key."
              .formatted(name));
    }
    try {
      return new MySqlConsistentRead(locker, session, projection, table.id());
    } finally {
      locker.execute("UNLOCK TABLES");
    }
  }

  @Override
  public RowRange next(int maxBytes) {
    try {
      if (blocksWriters && spool == null) {
        allSpooled = watch.guard(this::fillSpool);
        if (allSpooled) {
          release();
        }
      }
      return allSpooled ? read(maxBytes) : watch.guard(() -> read(maxBytes));
    } catch (SourceException e) {
      if (!blocksWriters || e.kind() != SourceException.Kind.GAVE_WAY) {
        throw e;
      }
      throw new SourceException(
          SourceException.Kind.OUTAGE,
          "%s has neither a key nor transactions, so it can be read only while nothing waits to change it, and its read gave way. Give it a primary key, or ENGINE = InnoDB."
              .formatted(table),
          e);
    }
  }

  private boolean fillSpool() {
    try {
      ResultSetSpool opened = new ResultSetSpool();
      spool = opened;
      return opened.fill(rows, projection.width());
    } catch (SQLException e) {
      throw session.explain(e);
    } catch (IOException e) {
      throw new SourceException(
          SourceException.Kind.OUTAGE,
          "Reading %s needs room in the folder for temporary files: %s".formatted(table, e),
          e);
    }
  }

  private RowRange read(int maxBytes) {
    List<Map<String, @Nullable Object>> read = new ArrayList<>();
    long end = projection.bytesRead() + maxBytes;
    ResultSetSpool spooled = spool;
    try {
      do {
        if (spooled != null && !spooled.isEmpty()) {
          read.add(projection.read(column -> spooled.nextValue()));
        } else if (!allSpooled && rows.next()) {
          read.add(projection.read(rows));
        } else {
          return new RowRange(read, null, time);
        }
      } while (projection.bytesRead() < end);
      return new RowRange(read, "more", time);
    } catch (SQLException e) {
      throw session.explain(e);
    }
  }

  @Override
  public boolean includes(ChangeOrigin change) {
    String place = change.position();
    return place == null || !BinlogPosition.parse(place).hasReached(position);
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
