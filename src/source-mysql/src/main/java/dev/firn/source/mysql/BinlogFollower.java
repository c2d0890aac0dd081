package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import dev.firn.change.Origin;
import dev.firn.source.SourceEvent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Groups the binlog's events into transactions, and keeps the catalog in step with them. */
final class BinlogFollower implements AutoCloseable {

  /** A call of a stored function is logged as a SELECT, whatever it wrote to. */
  private static final Pattern DML =
      Pattern.compile("(?i)(INSERT|UPDATE|DELETE|REPLACE|WITH|SELECT)\\b");

  private static final String XA_OUT_OF_REACH =
      "an XA transaction may have changed it, whose rows are in a binlog that Firn cannot reach";
  private static final String AS_STATEMENT =
      "a session logged a statement in place of its rows (binlog_format)";

  private final Server server;
  private final Map<String, String> options;
  private final Catalog catalog;
  private final CatalogAudit audit;
  private final Progress progress;
  private final Charsets charsets;
  private final RowEvents rows;
  private final DefinitionLookup lookup;
  private final MemberLookup members;
  private final Delivery committed = new Delivery();
  private final PreparedTransactions prepared;
  private @Nullable Transaction open;

  /** While the open transaction, which commits an XA transaction, takes in that one's rows. */
  private @Nullable XaReplay replay;

  private @Nullable Instant lastCommit;

  BinlogFollower(
      Server server,
      Map<String, String> options,
      Catalog catalog,
      CatalogAudit audit,
      Progress progress,
      PreparedTransactions prepared) {
    this.server = server;
    this.options = options;
    this.prepared = prepared;
    this.catalog = catalog;
    this.audit = audit;
    this.progress = progress;
    this.charsets = new Charsets(server);
    this.lookup = new DefinitionLookup(server, catalog);
    this.members = new MemberLookup(server, lookup, progress);
    this.rows = new RowEvents(server, catalog, charsets, audit, members);
  }

  /** The events of whole transactions. */
  Delivery committed() {
    return committed;
  }

  @Nullable Transaction open() {
    return open;
  }

  @Nullable Instant lastCommit() {
    return lastCommit;
  }

  /** Takes one event, of a replay if there is one. False if none is at hand. */
  boolean advance(BinlogFeed feed) {
    BinlogEvent event = replay == null ? feed.next() : replay.next();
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
    progress.pass(event);
    if (open != null && open.xa != null) {
      open.xa.keep(event);
    }
    switch (event.type()) {
      case GTID, ANONYMOUS_GTID -> begin(event, event.parse(new GtidEventDataDeserializer()));
      case QUERY -> statement(LoggedStatement.read(event.body(), charsets), transaction(event));
      case XID -> commit(transaction(event));
      case XA_PREPARE -> prepare(event.body().next() != 0, transaction(event));
      case INCIDENT -> {
        spoilAll("the server reported that its binlog lacks some changes", transaction(event));
        commit(transaction(event));
      }
      case EXECUTE_LOAD_QUERY -> spoilAll(AS_STATEMENT, transaction(event));
      case TRANSACTION_PAYLOAD -> transaction(event);
      default -> {
        if (open != null && !open.repeated) {
          readRows(event, open);
        }
      }
    }
    // A tagged GTID is not read, but begins a transaction, as an unknown event may.
    if (open == null
        && event.type() != EventType.GTID_TAGGED
        && event.type() != EventType.UNKNOWN) {
      rest();
    }
  }

  private void acceptReplayed(BinlogEvent event, Transaction transaction) {
    switch (event.type()) {
      case QUERY -> execute(LoggedStatement.read(event.body(), charsets), transaction);
      case EXECUTE_LOAD_QUERY -> spoilAll(AS_STATEMENT, transaction);
      case XA_PREPARE -> {
        try (XaReplay ended = Objects.requireNonNull(replay)) {
          replay = null;
          prepared.remove(ended.xid());
        }
        commit(transaction);
        rest();
      }
      default -> readRows(event, transaction);
    }
  }

  private void readRows(BinlogEvent event, Transaction transaction) {
    EventType type = event.type();
    if (type == EventType.TABLE_MAP) {
      rows.map(event.body(), transaction);
    } else if (EventType.isRowMutation(type) || type == EventType.PARTIAL_UPDATE_ROWS_EVENT) {
      rows.rows(type, event.body(), transaction);
    }
  }

  private void rest() {
    progress.rest();
    settle();
  }

  /** Lets a finished audit correct the catalog, if no transaction is open. */
  void settle() {
    if (open == null && audit.isReady(progress.boundary())) {
      committed.add(audit.settle(), catalog.takeNotes());
      rows.forget();
    }
  }

  private void begin(BinlogEvent event, GtidEventData gtid) {
    if (open != null) {
      spoilWritten("the binlog has a transaction without an end", open);
      commit(open);
    }
    long micros =
        gtid.getOriginalCommitTimestamp() != 0
            ? gtid.getOriginalCommitTimestamp()
            : gtid.getImmediateCommitTimestamp();
    Instant time = Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    if (event.type() == EventType.ANONYMOUS_GTID) {
      begin(event, time, null);
    } else {
      String server = gtid.getMySqlGtid().getServerId().toString();
      long number = gtid.getMySqlGtid().getTransactionId();
      begin(event, time, server + ":" + number).repeated = progress.hasDelivered(server, number);
    }
  }

  private Transaction begin(BinlogEvent event, Instant time, @Nullable String gtid) {
    String position = progress.startOf(event).toString();
    String id = gtid == null ? position : gtid;
    open = new Transaction(new Origin(time, id, position), gtid, progress.deliveredOf(id));
    return open;
  }

  private Transaction transaction(BinlogEvent event) {
    return open != null
        ? open
        : begin(event, Instant.ofEpochMilli(event.header().getTimestamp()), null);
  }

  private void statement(LoggedStatement statement, Transaction transaction) {
    String sql = statement.sql();
    if (sql.equals("BEGIN")) {
      transaction.begun = true;
    } else if (sql.startsWith("XA START ")) {
      transaction.begun = true;
      transaction.xa =
          prepared.begin(sql.substring("XA START ".length()), progress.bookmarkAt(transaction));
    } else if (sql.startsWith("XA COMMIT ") && !transaction.repeated) {
      commitXa(prepared.find(sql.substring("XA COMMIT ".length())), transaction);
      return;
    } else if (!transaction.repeated) {
      execute(statement, transaction);
    }
    if (!transaction.begun || sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
      commit(transaction);
    }
  }

  private void execute(LoggedStatement statement, Transaction transaction) {
    String sql = statement.sql();
    if (sql.startsWith("ROLLBACK")) {
      // Logged only where a table without transactions was changed too.
      spoilWritten("the binlog has rows of it that were rolled back", transaction);
    } else if (sql.startsWith("XA ROLLBACK ")) {
      prepared.remove(sql.substring("XA ROLLBACK ".length()));
    } else if (DML.matcher(sql).lookingAt()) {
      spoilAccessed(statement, transaction);
    } else if (statement.isTableDdl() && transaction.isNew(Transaction.STATEMENTS)) {
      define(statement, transaction);
    }
  }

  private void define(LoggedStatement statement, Transaction transaction) {
    CatalogEdit edit = new CatalogEdit(catalog);
    Optional<TableName> truncated = DdlReader.apply(statement, catalog, edit);
    if (truncated.isPresent()) {
      TableDefinition table = catalog.find(truncated.get());
      if (table != null && catalog.selects(table.name())) {
        transaction.delivery.add(
            new SourceEvent.Truncated(catalog.id(table.name()), transaction.origin), 0);
      }
      return;
    }
    lookup.resolve(edit, progress.read());
    transaction.delivery.add(edit.events(), catalog.takeNotes());
    audit.noteChange(edit.names());
    members.forget(edit.names());
    rows.forget();
  }

  private void prepare(boolean commitsAtOnce, Transaction transaction) {
    XaTransaction xa = transaction.xa;
    transaction.xa = null;
    if (xa == null || transaction.repeated) {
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
  private void commitXa(@Nullable XaTransaction xa, Transaction transaction) {
    replay = xa == null ? null : XaReplay.open(xa, server, options);
    if (replay == null) {
      if (xa != null) {
        prepared.remove(xa.xid);
      }
      spoilAll(XA_OUT_OF_REACH, transaction);
      commit(transaction);
    }
  }

  private void spoilWritten(String reason, Transaction transaction) {
    transaction.written.forEach(table -> rows.spoil(table, reason, transaction));
  }

  /** Firn's user cannot see triggers, so only the databases that a statement used are known. */
  private void spoilAccessed(LoggedStatement statement, Transaction transaction) {
    List<String> accessed = statement.accessedDatabases();
    if (accessed == null || accessed.isEmpty()) {
      spoilAll(AS_STATEMENT, transaction);
    } else {
      accessed.forEach(database -> rows.spoilDatabase(database, AS_STATEMENT, transaction));
    }
  }

  private void spoilAll(String reason, Transaction transaction) {
    catalog.tables().forEach(table -> transaction.stale.put(table.name(), reason));
  }

  private void commit(Transaction transaction) {
    if (!transaction.repeated) {
      transaction.stale.forEach(
          (table, reason) -> {
            if (catalog.selects(table)) {
              transaction.delivery.add(new SourceEvent.Stale(catalog.id(table), reason), 0);
            }
          });
      committed.takeFrom(transaction.delivery);
      progress.delivered(transaction);
      lastCommit = transaction.origin.time();
    }
    rows.forgetIfMany();
    open = null;
  }

  @Override
  public void close() {
    if (replay != null) {
      replay.close();
    }
  }
}
