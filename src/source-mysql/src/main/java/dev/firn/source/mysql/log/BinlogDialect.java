package dev.firn.source.mysql.log;

import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A server's GTIDs, and those of its events that MySQL lacks. */
public interface BinlogDialect {

  /**
   * What a transaction's first event says.
   *
   * @param begun whether that event also stands for BEGIN or XA START
   * @param xid as XA COMMIT spells it, if the event stands for XA START
   * @param isVoid whether its statement has changed nothing
   */
  record TransactionStart(
      @Nullable String gtid, Instant time, boolean begun, @Nullable String xid, boolean isVoid) {}

  /** The end of the binlog, and the transactions before it. */
  record End(BinlogPosition position, String gtids) {}

  /** The transactions that have been delivered. */
  interface Gtids {
    void add(String gtid);

    /** False if it is not sure to be among them. */
    boolean contains(String gtid);

    /** As the server takes them. */
    String text();
  }

  /** Null unless the event begins a transaction. */
  @Nullable TransactionStart transactionStart(BinlogEvent event);

  /** The event of MySQL's that means the same, if there is one. */
  default BinlogEvent translate(BinlogEvent event) {
    return event;
  }

  Gtids gtids(String text);

  /** Whether {@link Gtids#contains} knows each transaction, and not just where to go on. */
  boolean hasGtidSets();

  boolean isGtid(String transaction);

  End end(MySqlSession session);

  /** Whether the server can be asked for all that some GTIDs lack. */
  boolean findsGtids(MySqlSession session);

  /** Those of the transactions that the server has never had, or an empty text. */
  String notExecuted(String gtids, MySqlSession session);

  /**
   * The other transactions that it has purged. Empty also if it will say so when asked for them.
   */
  String purgedBeyond(String gtids, MySqlSession session);
}
