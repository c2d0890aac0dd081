package dev.firn.source.mysql;

import dev.firn.source.SourceStateJson;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The XA transactions that await their commit at the stream's position. The source state has only
 * where each begins, since rules may hide its values.
 */
final class PreparedTransactions {

  static final String NOTE = "mysql/prepared";

  private static final long MOST_KEPT_BYTES = 16 * 1024 * 1024;

  /** As many as surely fit into a Kafka record. */
  private static final int MOST_TRANSACTIONS = 1000;

  /** By XID, the oldest first. */
  record Note(Map<String, Bookmark> starts) {}

  private final Map<String, XaTransaction> byXid = new LinkedHashMap<>();
  private Note stored;

  PreparedTransactions(@Nullable String note) {
    this.stored = note == null ? new Note(Map.of()) : SourceStateJson.read(note, Note.class);
    stored.starts().forEach((xid, start) -> add(new XaTransaction(xid, start, 0)));
  }

  /** A transaction gets half of the free memory, so that one left prepared crowds no other out. */
  XaTransaction begin(String xid, Bookmark start) {
    long kept = byXid.values().stream().mapToLong(XaTransaction::keptBytes).sum();
    return new XaTransaction(xid, start, (MOST_KEPT_BYTES - kept) / 2);
  }

  void add(XaTransaction transaction) {
    byXid.put(transaction.xid, transaction);
    if (byXid.size() > MOST_TRANSACTIONS) {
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
  void addNoteTo(Map<String, @Nullable String> notes) {
    Map<String, Bookmark> starts = new LinkedHashMap<>();
    byXid.forEach((xid, transaction) -> starts.put(xid, transaction.start));
    if (!starts.equals(stored.starts())) {
      stored = new Note(starts);
      notes.put(NOTE, starts.isEmpty() ? null : SourceStateJson.write(stored));
    }
  }
}
