package dev.firn.source.mariadb;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.log.BinlogDialect;
import dev.firn.source.mysql.log.BinlogEvent;
import dev.firn.source.mysql.value.BinlogBytes;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** MariaDB's GTIDs, which give a position in each domain, and its events. */
final class MariaDbBinlog implements BinlogDialect {

  private static final int GTID_EVENT = 162;
  private static final int COMPRESSED_QUERY = 165;
  private static final int COMPRESSED_WRITE = 166;
  private static final int COMPRESSED_UPDATE = 167;
  private static final int COMPRESSED_DELETE = 168;

  private static final int STANDALONE = 1;
  private static final int HAS_COMMIT_ID = 2;
  private static final int PREPARES_XA = 64;
  private static final int ENDS_XA = 128;

  /** Under binlog_alter_two_phase, an ALTER is logged as it starts and again as it ends. */
  private static final int STARTS_OR_ROLLS_BACK_ALTER = 2 | 8;

  @Override
  public @Nullable TransactionStart transactionStart(BinlogEvent event) {
    if (event.code() != GTID_EVENT) {
      return null;
    }
    BinlogBytes in = event.body();
    long sequence = in.readLittleEndian(8);
    MariaDbGtid gtid = new MariaDbGtid(in.readLittleEndian(4), event.serverId(), sequence);
    int flags = in.readByte();
    in.skip((flags & HAS_COMMIT_ID) == 0 ? 0 : Long.BYTES);
    String xid = (flags & (PREPARES_XA | ENDS_XA)) == 0 ? null : xid(in);
    int moreFlags = in.remaining() > 0 ? in.readByte() : 0;
    return new TransactionStart(
        gtid.toString(),
        event.time(),
        (flags & (STANDALONE | ENDS_XA)) == 0,
        (flags & PREPARES_XA) == 0 ? null : xid,
        (moreFlags & STARTS_OR_ROLLS_BACK_ALTER) != 0);
  }

  private static String xid(BinlogBytes in) {
    long format = in.readSignedLittleEndian(4);
    int globalBytes = in.readByte();
    int branchBytes = in.readByte();
    HexFormat hex = HexFormat.of();
    return "X'%s',X'%s',%s"
        .formatted(
            hex.formatHex(in.readBytes(globalBytes)),
            hex.formatHex(in.readBytes(branchBytes)),
            format);
  }

  /** Under log_bin_compress, an event's statement or rows are compressed, and the rest is not. */
  @Override
  public BinlogEvent translate(BinlogEvent event) {
    return switch (event.code()) {
      case COMPRESSED_QUERY -> expand(event, EventType.QUERY, statementOffset(event.body()));
      case COMPRESSED_WRITE -> expand(event, EventType.WRITE_ROWS, rowsOffset(event.body(), 1));
      case COMPRESSED_UPDATE -> expand(event, EventType.UPDATE_ROWS, rowsOffset(event.body(), 2));
      case COMPRESSED_DELETE -> expand(event, EventType.DELETE_ROWS, rowsOffset(event.body(), 1));
      // Any later type may hold rows, such as a part of an event that is too large.
      default ->
          event.code() > COMPRESSED_DELETE ? event.as(EventType.INCIDENT, new byte[0]) : event;
    };
  }

  private static int statementOffset(BinlogBytes in) {
    in.skip(8);
    int databaseBytes = in.readByte() + 1;
    in.skip(2);
    int variablesBytes = (int) in.readLittleEndian(2);
    return in.position() + variablesBytes + databaseBytes;
  }

  private static int rowsOffset(BinlogBytes in, int images) {
    in.skip(8);
    int bitmapBytes = ((int) in.readPackedInteger() + 7) / 8;
    return in.position() + images * bitmapBytes;
  }

  private static BinlogEvent expand(BinlogEvent event, EventType type, int offset) {
    BinlogBytes in = event.body();
    byte[] head = in.readBytes(offset);
    return event.as(type, ArrayUtils.addAll(head, CompressedBytes.read(in, in.remaining())));
  }

  @Override
  public Gtids gtids(String text) {
    DomainPositions positions = new DomainPositions(new TreeMap<>());
    MariaDbGtid.parseAll(text).forEach(gtid -> positions.last().put(gtid.domain(), gtid));
    return positions;
  }

  @Override
  public boolean hasGtidSets() {
    return false;
  }

  @Override
  public boolean isGtid(String transaction) {
    return transaction.matches("\\d+-\\d+-\\d+");
  }

  @Override
  public End end(MySqlSession session) {
    BinlogPosition end = session.binlogEnd();
    String gtids =
        session.queryOne(
            "SELECT BINLOG_GTID_POS(?, ?)", row -> row.getString(1), end.file(), end.offset());
    if (gtids == null) {
      throw SourceException.outage(
          "The server of %s purged %s as Firn began to read it."
              .formatted(session.settings(), end.file()));
    }
    return new End(end, gtids);
  }

  @Override
  public boolean findsGtids(MySqlSession session) {
    return true;
  }

  /**
   * The binlog's state has the last transaction of each server in each domain. A replica that was
   * made from a backup has that of an idle domain only as the place where it stands.
   */
  @Override
  public String notExecuted(String gtids, MySqlSession session) {
    List<MariaDbGtid> logged = MariaDbGtid.ofVariable(session, "gtid_binlog_state");
    List<MariaDbGtid> applied = MariaDbGtid.ofVariable(session, "gtid_slave_pos");
    return MariaDbGtid.join(
        MariaDbGtid.parseAll(gtids).stream()
            .filter(gtid -> !applied.contains(gtid))
            .filter(gtid -> logged.stream().noneMatch(last -> last.hasReached(gtid)))
            .toList());
  }

  @Override
  public String purgedBeyond(String gtids, MySqlSession session) {
    return "";
  }

  private record DomainPositions(Map<Long, MariaDbGtid> last) implements Gtids {
    @Override
    public void add(String text) {
      MariaDbGtid gtid = MariaDbGtid.parse(text);
      last.put(gtid.domain(), gtid);
    }

    /**
     * Without gtid_strict_mode a new transaction can have a lower number, as in a replayed binlog.
     */
    @Override
    public boolean contains(String gtid) {
      return false;
    }

    @Override
    public String text() {
      return MariaDbGtid.join(last.values());
    }
  }
}
