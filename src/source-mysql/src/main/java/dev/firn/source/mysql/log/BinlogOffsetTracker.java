package dev.firn.source.mysql.log;

import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.value.BinlogBytes;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link BinlogOffset} up to date as events pass. */
final class BinlogOffsetTracker {

  /** Headers have only the low half of an offset, and one transaction can grow a file past that. */
  private static final long WRAP = 1L << 32;

  private final String server;
  private final BinlogDialect.Gtids gtids;

  /**
   * Up to here, the binlog may have transactions that were delivered and that the GTIDs do not
   * name.
   */
  private final @Nullable BinlogPosition skippedUntil;

  private final Map<String, Map<String, Long>> partial;
  private BinlogPosition read;
  private long fileCreated;
  private BinlogPosition boundary;
  private long boundaryFileCreated;

  BinlogOffsetTracker(BinlogOffset from, boolean byGtids, MySqlSession session) {
    BinlogDialect dialect = session.dialect().binlog();
    this.server = BinlogOffset.identity(session);
    this.gtids = dialect.gtids(from.gtids());
    this.skippedUntil = byGtids && !dialect.hasGtidSets() ? session.binlogEnd() : null;
    this.partial = new TreeMap<>(from.partial());
    this.read = from.position();
    this.boundary = from.position();
  }

  void advancePast(BinlogEvent event) {
    EventHeaderV4 header = event.header();
    if (event.type() == EventType.ROTATE) {
      BinlogBytes in = event.body();
      long offset = in.readLittleEndian(8);
      read = new BinlogPosition(in.text(in.remaining(), StandardCharsets.UTF_8), offset);
      fileCreated = 0;
      return;
    }
    if (event.type() == EventType.FORMAT_DESCRIPTION) {
      fileCreated = header.getTimestamp();
    }
    long low = read.offset() % WRAP;
    if (header.getNextPosition() > low) {
      read = read.at(read.offset() - low + header.getNextPosition());
    } else if (low + header.getEventLength() == WRAP + header.getNextPosition()) {
      read = read.at(read.offset() + header.getEventLength());
    }
  }

  /** Where the event that was passed last ended. */
  BinlogPosition read() {
    return read;
  }

  /** Where the event that was passed last began. */
  BinlogPosition startOf(BinlogEvent event) {
    return read.at(read.offset() - event.header().getEventLength());
  }

  /** No transaction is open at the position that has been read to. */
  void markTransactionBoundary() {
    boundary = read;
    boundaryFileCreated = fileCreated;
  }

  BinlogPosition boundary() {
    return boundary;
  }

  boolean hasDelivered(String gtid) {
    return gtids.contains(gtid);
  }

  Map<String, Long> deliveredOf(String transaction) {
    return partial.getOrDefault(transaction, Map.of());
  }

  void deliveredPartOf(BinlogTransaction transaction) {
    partial.put(transaction.id(), transaction.counts());
  }

  void delivered(BinlogTransaction transaction) {
    partial.remove(transaction.id());
    if (transaction.gtid != null) {
      gtids.add(transaction.gtid);
    }
  }

  boolean isBetweenTransactions() {
    return partial.isEmpty();
  }

  /** For reading the open transaction again. Without GTIDs, it holds only on this server. */
  BinlogOffset offsetAt(BinlogTransaction open) {
    BinlogPosition start = BinlogPosition.parse(Objects.requireNonNull(open.origin.position()));
    return new BinlogOffset(server, start, fileCreated, "", Map.of());
  }

  BinlogOffset offset() {
    boolean fileHolds = skippedUntil == null || boundary.hasReached(skippedUntil);
    return new BinlogOffset(
        fileHolds ? server : "", boundary, boundaryFileCreated, gtids.text(), Map.copyOf(partial));
  }
}
