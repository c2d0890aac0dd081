package dev.firn.source.mysql.log;

import dev.firn.source.SourceStateJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The XA transactions that await their commit at the stream's position. The source state has only
 * where each begins, since rules may hide its values.
 */
final class PreparedXaTransactions {

  static final String STATE_KEY = "mysql/prepared";

  private static final long MAX_KEPT_BYTES = 16 * 1024 * 1024;

  /** As many as surely fit into a Kafka record. */
  private static final int MAX_TRANSACTIONS = 1000;

  /** The first phase of an XA transaction, whose rows are logged before their fate is known. */
  static final class XaTransaction {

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
      if (events != null && bytes + event.weight() <= maxBytes) {
        events.add(event);
        bytes += event.weight();
      } else {
        events = null;
        bytes = 0;
      }
    }

    /** Up to its XA_PREPARE; null if only the binlog has them. */
    @Nullable List<BinlogEvent> events() {
      return events;
    }
  }

  /** By XID, the oldest first. */
  record StoredStarts(Map<String, BinlogOffset> starts) {}

  private final Map<String, XaTransaction> byXid = new LinkedHashMap<>();
  private StoredStarts stored;

  PreparedXaTransactions(@Nullable String entry) {
    this.stored =
        entry == null
            ? new StoredStarts(Map.of())
            : SourceStateJson.read(entry, StoredStarts.class);
    stored.starts().forEach((xid, start) -> add(new XaTransaction(xid, start, 0)));
  }

  /** A transaction gets half of the free memory, so that one left prepared crowds no other out. */
  XaTransaction begin(String xid, BinlogOffset start) {
    long kept = byXid.values().stream().mapToLong(each -> each.bytes).sum();
    return new XaTransaction(xid, start, (MAX_KEPT_BYTES - kept) / 2);
  }

  void add(XaTransaction transaction) {
    byXid.put(transaction.xid, transaction);
    if (byXid.size() > MAX_TRANSACTIONS) {
      remove(byXid.keySet().iterator().next());
    }
  }

  @Nullable XaTransaction find(String xid) {
    return byXid.get(xid);
  }

  void remove(String xid) {
    byXid.remove(xid);
  }

  /** Adds their entry if it has changed. It must be stored together with the stream's offset. */
  void addStateTo(Map<String, @Nullable String> sourceState) {
    Map<String, BinlogOffset> starts = new LinkedHashMap<>();
    byXid.forEach((xid, transaction) -> starts.put(xid, transaction.start));
    if (!starts.equals(stored.starts())) {
      stored = new StoredStarts(starts);
      sourceState.put(STATE_KEY, starts.isEmpty() ? null : SourceStateJson.write(stored));
    }
  }
}
