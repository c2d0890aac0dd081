package dev.firn.source.mysql.log;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.firn.change.ChangeOrigin;
import dev.firn.source.SourceEvent;
import dev.firn.source.mysql.MySqlDialect;
import dev.firn.source.mysql.catalog.CatalogReconciler;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.ddl.DdlReader;
import dev.firn.source.mysql.ddl.PartitionLookup;
import dev.firn.source.mysql.ddl.QueryEventStatement;
import dev.firn.source.mysql.ddl.StatementReach;
import dev.firn.source.mysql.ddl.UnparsedDdlResolver;
import dev.firn.source.mysql.log.PreparedXaTransactions.XaTransaction;
import dev.firn.source.mysql.value.CharsetDecoders;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Groups the binlog's events into transactions, and keeps the catalog in step with them. */
final class BinlogEventHandler implements AutoCloseable {

  /** A call of a stored function is logged as a SELECT, whatever it wrote to. */
  private static final Pattern DML =
      Pattern.compile("(?i)(INSERT|UPDATE|DELETE|REPLACE|WITH|SELECT)\\b");

  private static final String XA_OUT_OF_REACH =
      "an XA transaction may have changed it, whose rows are in a binlog that Firn cannot reach";
  private static final String AS_STATEMENT =
      "a session logged a statement in place of its rows (binlog_format)";

  private final MySqlSession session;
  private final MySqlDialect dialect;
  private final Map<String, String> options;
  private final MySqlCatalog catalog;
  private final CatalogReconciler reconciler;
  private final BinlogOffsetTracker offsets;
  private final CharsetDecoders charsets;
  private final RowsEventHandler rows;
  private final UnparsedDdlResolver unparsedDdl;
  private final EnumLabelLookup labels;
  private final StatementReach statements;
  private final PendingSourceEvents committed = new PendingSourceEvents();
  private final PreparedXaTransactions prepared;
  private @Nullable BinlogTransaction open;

  /** While the open transaction, which commits an XA transaction, takes in that one's rows. */
  private @Nullable XaReplay replay;

  private @Nullable Instant lastCommit;

  BinlogEventHandler(
      MySqlSession session,
      Map<String, String> options,
      MySqlCatalog catalog,
      CatalogReconciler reconciler,
      BinlogOffsetTracker offsets,
      PreparedXaTransactions prepared) {
    this.session = session;
    this.dialect = session.dialect();
    this.options = options;
    this.prepared = prepared;
    this.catalog = catalog;
    this.reconciler = reconciler;
    this.offsets = offsets;
    this.charsets = new CharsetDecoders(session);
    this.unparsedDdl = new UnparsedDdlResolver(session, catalog);
    this.statements = new StatementReach(session, catalog);
    this.labels = new EnumLabelLookup(session, unparsedDdl, offsets);
    this.rows = new RowsEventHandler(session, catalog, charsets, reconciler, labels);
  }

  /** The events of whole transactions. */
  PendingSourceEvents committed() {
    return committed;
  }

  @Nullable BinlogTransaction open() {
    return open;
  }

  @Nullable Instant lastCommit() {
    return lastCommit;
  }

  /** Takes one event, of a replay if there is one. False if none is at hand. */
  boolean advance(BinlogReader reader) {
    BinlogEvent event = replay == null ? reader.next() : replay.next();
    if (event == null) {
      return false;
    }
    if (replay == null) {
      accept(event);
    } else {
      acceptReplayed(event, Objects.requireNonNull(open));
    }
    return true;
  }

  void accept(BinlogEvent event) {
    offsets.advancePast(event);
    if (open != null && open.xa != null) {
      open.xa.keep(event);
    }
    BinlogDialect.TransactionStart start = dialect.binlog().transactionStart(event);
    if (start != null) {
      begin(event, start);
      return;
    }
    switch (event.type()) {
      case QUERY ->
          statement(
              QueryEventStatement.read(event.body(), charsets, dialect.ddl())
                  .begunIn(event.header().getTimestamp()),
              transaction(event));
      case XID -> commit(transaction(event));
      case XA_PREPARE -> prepare(event.body().readByte() != 0, transaction(event));
      case INCIDENT -> {
        requestSnapshotOfAll(
            "the server reported that its binlog lacks some changes", transaction(event));
        commit(transaction(event));
      }
      case EXECUTE_LOAD_QUERY ->
          requestSnapshotOfReached(
              QueryEventStatement.readLoad(event.body(), charsets, dialect.ddl()),
              transaction(event));
      case TRANSACTION_PAYLOAD -> transaction(event);
      default -> {
        if (open != null && !open.alreadyDelivered) {
          readRows(event, open);
        }
      }
    }
    // A tagged GTID is not read, but begins a transaction, as an unknown event may.
    if (open == null
        && event.type() != EventType.GTID_TAGGED
        && event.type() != EventType.UNKNOWN) {
      atTransactionBoundary();
    }
  }

  private void acceptReplayed(BinlogEvent event, BinlogTransaction transaction) {
    switch (event.type()) {
      case QUERY ->
          execute(QueryEventStatement.read(event.body(), charsets, dialect.ddl()), transaction);
      case EXECUTE_LOAD_QUERY ->
          requestSnapshotOfReached(
              QueryEventStatement.readLoad(event.body(), charsets, dialect.ddl()), transaction);
      case XA_PREPARE -> {
        try (XaReplay ended = Objects.requireNonNull(replay)) {
          replay = null;
          prepared.remove(ended.xid());
        }
        commit(transaction);
        atTransactionBoundary();
      }
      default -> readRows(event, transaction);
    }
  }

  private void readRows(BinlogEvent event, BinlogTransaction transaction) {
    EventType type = event.type();
    if (type == EventType.TABLE_MAP) {
      rows.handleTableMap(event.body(), transaction);
    } else if (EventType.isRowMutation(type) || type == EventType.PARTIAL_UPDATE_ROWS_EVENT) {
      rows.handleRows(type, event.body(), transaction);
    }
  }

  private void atTransactionBoundary() {
    offsets.markTransactionBoundary();
    reconcileIfReady();
  }

  /** Lets a finished comparison correct the catalog, if no transaction is open. */
  void reconcileIfReady() {
    if (open == null && reconciler.isReady(offsets.boundary())) {
      committed.add(reconciler.reconcile(), catalog.takeChangedState());
      rows.clearMappings();
    }
  }

  private void begin(BinlogEvent event, BinlogDialect.TransactionStart start) {
    if (open != null) {
      requestSnapshotOfWritten("the binlog has a transaction without an end", open);
      commit(open);
    }
    String gtid = start.gtid();
    BinlogTransaction transaction = begin(event, start.time(), gtid);
    transaction.alreadyDelivered = gtid != null && offsets.hasDelivered(gtid);
    transaction.begun = start.begun();
    transaction.isVoid = start.isVoid();
    if (start.xid() != null) {
      transaction.xa = prepared.begin(start.xid(), offsets.offsetAt(transaction));
    }
  }

  private BinlogTransaction begin(BinlogEvent event, Instant time, @Nullable String gtid) {
    String position = offsets.startOf(event).toString();
    String id = gtid == null ? position : gtid;
    open =
        new BinlogTransaction(new ChangeOrigin(time, id, position), gtid, offsets.deliveredOf(id));
    return open;
  }

  private BinlogTransaction transaction(BinlogEvent event) {
    return open != null ? open : begin(event, event.time(), null);
  }

  private void statement(QueryEventStatement statement, BinlogTransaction transaction) {
    String sql = statement.sql();
    if (sql.equals("BEGIN")) {
      transaction.begun = true;
    } else if (sql.startsWith("XA START ")) {
      transaction.begun = true;
      transaction.xa =
          prepared.begin(sql.substring("XA START ".length()), offsets.offsetAt(transaction));
    } else if (sql.startsWith("XA COMMIT ") && !transaction.alreadyDelivered) {
      commitXa(prepared.find(sql.substring("XA COMMIT ".length())), transaction);
      return;
    } else if (!transaction.alreadyDelivered && !transaction.isVoid) {
      execute(statement, transaction);
    }
    if (!transaction.begun || sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
      commit(transaction);
    }
  }

  private void execute(QueryEventStatement statement, BinlogTransaction transaction) {
    String sql = statement.sql();
    if (sql.startsWith("ROLLBACK")) {
      // Logged only where a table without transactions was changed too.
      requestSnapshotOfWritten("the binlog has rows of it that were rolled back", transaction);
    } else if (sql.startsWith("XA ROLLBACK ")) {
      prepared.remove(sql.substring("XA ROLLBACK ".length()));
    } else if (DML.matcher(sql).lookingAt()) {
      requestSnapshotOfReached(statement, transaction);
    } else if (statement.isTableDdl() && transaction.isNew(BinlogTransaction.STATEMENTS)) {
      applyDdl(statement, transaction);
    }
  }

  private void applyDdl(QueryEventStatement statement, BinlogTransaction transaction) {
    new PartitionLookup(session, catalog, unparsedDdl).learnBounds(statement, offsets.read());
    MySqlCatalogEdit edit = new MySqlCatalogEdit(catalog);
    Optional<MySqlTableName> truncated = DdlReader.apply(statement, catalog, edit);
    if (truncated.isPresent()) {
      MySqlTable table = catalog.find(truncated.get());
      if (table != null && catalog.selects(table.name())) {
        transaction.pending.add(
            new SourceEvent.Truncated(catalog.id(table.name()), transaction.origin), 0);
      }
      return;
    }
    unparsedDdl.resolve(edit, offsets.read());
    transaction.pending.add(edit.events(), catalog.takeChangedState());
    transaction.pending.add(edit.rowEvents(transaction.origin), Map.of());
    reconciler.recordChange(edit.names());
    labels.forget(edit.names());
    rows.clearMappings();
  }

  private void prepare(boolean commitsAtOnce, BinlogTransaction transaction) {
    XaTransaction xa = transaction.xa;
    transaction.xa = null;
    if (xa == null || transaction.alreadyDelivered) {
      commit(transaction);
    } else if (commitsAtOnce) {
      commitXa(xa, transaction);
    } else {
      prepared.add(xa);
      commit(transaction);
    }
  }

  /**
   * Makes the XA transaction's rows those of the transaction that commits it, which stays open for
   * them. The catalog still fits, since a prepared transaction keeps DDL off its tables.
   *
   * @param xa null if the stream has not seen it prepared
   */
  private void commitXa(@Nullable XaTransaction xa, BinlogTransaction transaction) {
    replay = xa == null ? null : XaReplay.open(xa, session, options);
    if (replay == null) {
      if (xa != null) {
        prepared.remove(xa.xid);
      }
      requestSnapshotOfAll(XA_OUT_OF_REACH, transaction);
      commit(transaction);
    }
  }

  private void requestSnapshotOfWritten(String reason, BinlogTransaction transaction) {
    transaction.written.forEach(table -> rows.requestSnapshot(table, reason, transaction));
  }

  private void requestSnapshotOfReached(
      QueryEventStatement statement, BinlogTransaction transaction) {
    if (transaction.alreadyDelivered) {
      return;
    }
    // An XA transaction's statements ran at some time before its commit.
    StatementReach.Reach reach =
        replay == null
            ? statements.of(statement, offsets.read(), transaction.origin.time())
            : new StatementReach.Databases("in an XA transaction");
    List<String> accessed = statement.accessedDatabases();
    if (reach instanceof StatementReach.Tables tables) {
      for (MySqlTableName table : tables.written()) {
        rows.requestSnapshot(table, tables.assigned(), AS_STATEMENT, transaction);
      }
    } else if (reach instanceof StatementReach.Databases wider) {
      String reason = AS_STATEMENT + ", " + wider.reason();
      if (accessed == null || accessed.isEmpty()) {
        requestSnapshotOfAll(reason, transaction);
      } else {
        accessed.forEach(database -> rows.requestSnapshotOfDatabase(database, reason, transaction));
      }
    }
  }

  private void requestSnapshotOfAll(String reason, BinlogTransaction transaction) {
    catalog.tables().forEach(table -> transaction.snapshotReasons.put(table.name(), reason));
  }

  private void commit(BinlogTransaction transaction) {
    if (!transaction.alreadyDelivered) {
      transaction.snapshotReasons.forEach(
          (table, reason) -> {
            if (catalog.selects(table)) {
              transaction.pending.add(new SourceEvent.SnapshotNeeded(catalog.id(table), reason), 0);
            }
          });
      committed.takeFrom(transaction.pending);
      offsets.delivered(transaction);
      lastCommit = transaction.origin.time();
    }
    rows.clearMappingsIfMany();
    open = null;
  }

  @Override
  public void close() {
    if (replay != null) {
      replay.close();
    }
  }
}
