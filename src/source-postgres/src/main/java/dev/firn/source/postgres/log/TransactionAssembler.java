package dev.firn.source.postgres.log;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.SourceEvent;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.WalOffset;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Follows the log's transactions: skips what was delivered before, and groups the rest into chunks.
 */
final class TransactionAssembler {

  /** How often a quiet source stores its position and time. */
  private static final Duration HEARTBEAT = Duration.ofSeconds(5);

  private final StreamedTables tables;
  private final CatalogPoller catalogPoller;
  private final WalMarks marks;
  private final WalEventQueue queue;
  private final Map<Long, RelationMessage> relations = new HashMap<>();
  private final Set<Long> snapshotRequested = new HashSet<>();
  private final long resumedAt;
  private WalOffset position;

  /** What the server must send first, if it is the server that was read before. */
  private WalOffset.@Nullable Transaction expected;

  private WalOffset.@Nullable Transaction open;
  private ChangeOrigin origin = ChangeOrigin.readAt(Instant.EPOCH);
  private long changes;
  private long skipped;

  private long describedRoot;
  private Set<Long> truncated = Set.of();
  private Instant nextHeartbeat = Instant.MIN;

  TransactionAssembler(
      StreamPreparation.Start start,
      StreamedTables tables,
      CatalogPoller catalogPoller,
      WalMarks marks,
      WalEventQueue queue) {
    this.position = start.position();
    this.resumedAt = position.lsn();
    this.expected = start.expected();
    this.tables = tables;
    this.catalogPoller = catalogPoller;
    this.marks = marks;
    this.queue = queue;
  }

  void begin(WalOffset.Transaction transaction) {
    skipped = expected == null ? 0 : expected.delivered();
    if (expected != null && !expected.equals(transaction.after(skipped))) {
      throw ReplicationSlot.serverRestored();
    }
    expected = null;
    open = transaction;
    changes = 0;
    String commit = LogSequenceNumber.valueOf(transaction.commit()).asString();
    origin =
        new ChangeOrigin(
            Instant.EPOCH.plus(transaction.micros(), ChronoUnit.MICROS),
            transaction.xid() + ":" + commit,
            commit);
    tables.beginTransaction(origin);
  }

  /** A partition is described right after the table that it is published as. */
  void describe(RelationMessage relation) {
    relations.put(relation.oid(), relation);
    tables.invalidateDecoders(relation.oid());
    if (describedRoot != 0 && !tables.isKnown(relation.oid())) {
      tables.addLoggedPartition(describedRoot, relation.oid());
    }
    describedRoot = tables.isPartitioned(relation.oid()) ? relation.oid() : 0;
  }

  /** Comes before the changes of a truncation, which are one for each of these. */
  void truncating(Set<Long> relations) {
    truncated = relations;
  }

  /** Takes the size of the message that it came in. */
  void change(long table, PgOutputDecoder.Change change, int bytes) {
    describedRoot = 0;
    if (++changes <= skipped) {
      return;
    }
    // Either it was passed over, before its table was known, and a snapshot may have its rows by
    // now; or the log was written anew here, after a restore or a failover.
    if (requireNonNull(open).commit() < resumedAt) {
      if (snapshotRequested.add(table)) {
        tables.requestSnapshot(table, "the log has changes to it from before the stored position");
      }
      return;
    }
    for (TupleDecoder decoder :
        tables.decoders(requireNonNull(relations.get(table)), catalogPoller)) {
      SourceEvent event = decoder.decode(change, origin, truncated);
      if (event != null) {
        queue.add(event, bytes);
      }
    }
    if (queue.isLarge()) {
      position = position.advancedTo(position.lsn(), requireNonNull(open).after(changes));
      queue.endChunk(position, false, null, 0);
    }
  }

  /** Takes the LSN after the commit record. */
  void commit(long end) {
    WalOffset.Transaction ended = requireNonNull(open).after(changes);
    open = null;
    // A part of it may have gone already, and then its end has to follow.
    boolean news =
        queue.hasOpenChunk()
            || (position.last() != null && position.last().commit() == ended.commit());
    position = position.advancedTo(end, news ? ended : position.last());
    if (news) {
      queue.endChunk(position, true, origin.time(), 0);
    }
    passMarks();
  }

  /** The server has sent all that committed before the LSN. */
  void reached(long lsn) {
    if (expected != null && lsn > expected.commit()) {
      throw ReplicationSlot.serverRestored();
    }
    if (open == null && expected == null) {
      position = position.advancedTo(lsn, position.last());
      passMarks();
    }
  }

  private void passMarks() {
    for (WalMarks.Mark mark; (mark = marks.passed(position.lsn())) != null; ) {
      if (mark.catalog() != null) {
        tables.beginTransaction(ChangeOrigin.readAt(mark.time()));
        tables.accept(mark.catalog());
      }
      boolean news = mark.awaited() || queue.hasOpenChunk();
      if (news) {
        position = position.using(mark.lsn());
      }
      if (news || Instant.now().isAfter(nextHeartbeat)) {
        // The mark of that catalog snapshot follows, and stands for this one too.
        queue.endChunk(position, true, mark.time(), tables.awaitsCatalog() ? 0 : mark.number());
        nextHeartbeat = Instant.now().plus(HEARTBEAT);
      }
    }
  }
}
