package dev.firn.source.mysql.log;

import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.log.PreparedXaTransactions.XaTransaction;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An XA transaction's events once more, at its commit: from memory, or else from the binlog. */
record XaReplay(String xid, Iterator<BinlogEvent> kept, @Nullable BinlogReader reader)
    implements AutoCloseable {

  /** Null if the events were not kept, and their binlog was purged or is another server's. */
  static @Nullable XaReplay open(
      XaTransaction transaction, MySqlSession session, Map<String, String> options) {
    List<BinlogEvent> events = transaction.events();
    if (events != null) {
      return new XaReplay(transaction.xid, events.iterator(), null);
    }
    try {
      transaction.start.locate(session);
      // Beside the connection that stays open, and so never under a fixed server id.
      Map<String, String> second = BinlogConnection.withRandomServerId(options);
      BinlogReader reader = new BinlogReader(session, second, transaction.start, false);
      return new XaReplay(transaction.xid, Collections.emptyIterator(), reader);
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.GAP) {
        throw e;
      }
      return null;
    }
  }

  /** Null if none comes within a moment. The transaction's last is its XA_PREPARE. */
  @Nullable BinlogEvent next() {
    if (reader == null) {
      return kept.next();
    }
    reader.refill();
    return reader.next();
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
