package dev.firn.source.mysql.log;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.log.PreparedXaTransactions.XaTransaction;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The transaction that the stream is in. */
final class BinlogTransaction {

  /** Counts the statements, beside the tables' rows. No table's name is empty. */
  static final String STATEMENTS = "";

  final ChangeOrigin origin;
  final @Nullable String gtid;
  final PendingSourceEvents pending = new PendingSourceEvents();

  /** The tables that it has rows for. */
  final Set<MySqlTableName> written = new HashSet<>();

  /** The tables that it changed without saying how, with the reasons. */
  final Map<MySqlTableName, String> snapshotReasons = new LinkedHashMap<>();

  /** Whether an earlier stream delivered all of it. */
  boolean alreadyDelivered;

  /** Whether it has had its BEGIN. Without one, it is a single statement. */
  boolean begun;

  /** Whether its statement was logged although it has changed nothing. */
  boolean isVoid;

  /** Set from an XA START to its XA_PREPARE, while rows are kept instead of delivered. */
  @Nullable XaTransaction xa;

  private final Map<String, Long> deliveredBefore;
  private final Map<String, long[]> seen = new HashMap<>();

  BinlogTransaction(ChangeOrigin origin, @Nullable String gtid, Map<String, Long> deliveredBefore) {
    this.origin = origin;
    this.gtid = gtid;
    this.deliveredBefore = deliveredBefore;
  }

  String id() {
    return Objects.requireNonNull(origin.transaction());
  }

  /** Counts a row of the table, and says whether no earlier stream has delivered it. */
  boolean isNew(String table) {
    long count = ++seen.computeIfAbsent(table, first -> new long[1])[0];
    return deliveredBefore.isEmpty() || count > deliveredBefore.getOrDefault(table, 0L);
  }

  Map<String, Long> counts() {
    Map<String, Long> counts = new TreeMap<>(deliveredBefore);
    seen.forEach((table, count) -> counts.merge(table, count[0], Math::max));
    return counts;
  }
}
