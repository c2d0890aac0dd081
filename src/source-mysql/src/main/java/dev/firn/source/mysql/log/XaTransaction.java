package dev.firn.source.mysql.log;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The first phase of an XA transaction, whose rows are logged before their fate is known. */
final class XaTransaction {

  final String xid;

  /** Where its events begin. */
  final BinlogOffset start;

  private final long maxBytes;
  private @Nullable List<BinlogEvent> events;
  private long bytes;

  /** With no bytes to spare it keeps no events, as for one that an earlier stream has passed. */
  XaTransaction(String xid, BinlogOffset start, long maxBytes) {
    this.events = maxBytes == 0 ? null : new ArrayList<>();
    this.xid = xid;
    this.start = start;
    this.maxBytes = maxBytes;
  }

  /** Keeps the event, or none at all once they are too many. */
  void keep(BinlogEvent event) {
    if (events != null && bytes + event.objectSize() <= maxBytes) {
      events.add(event);
      bytes += event.objectSize();
    } else {
      events = null;
      bytes = 0;
    }
  }

  /** Up to its XA_PREPARE; null if only the binlog has them. */
  @Nullable List<BinlogEvent> events() {
    return events;
  }

  long keptBytes() {
    return bytes;
  }
}
