package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Origin;
import dev.firn.source.SourceEvent;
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
final class Transactions implements PgOutput.Listener {

  /** How often a quiet source stores its position and time. */
  private static final Duration HEARTBEAT = Duration.ofSeconds(5);

  private final KnownTables tables;
  private final CatalogWatch watch;
  private final Marks marks;
  private final Outbox out;
  private final Map<Long, Relation> relations = new HashMap<>();
  private final Set<Long> doubted = new HashSet<>();
  private final long resumedAt;
  private Position position;

  /** What the server must send first, if it is the server that was read before. */
  private Position.@Nullable Transaction expected;

  private Position.@Nullable Transaction open;
  private Origin origin = Origin.readAt(Instant.EPOCH);
  private long changes;
  private long skipped;

  private long describedRoot;
  private Set<Long> truncated = Set.of();
  private Instant nextHeartbeat = Instant.MIN;

  Transactions(
      Position position,
      Position.@Nullable Transaction expected,
      KnownTables tables,
      CatalogWatch watch,
      Marks marks,
      Outbox out) {
    this.position = position;
    this.resumedAt = position.lsn();
    this.expected = expected;
    this.tables = tables;
    this.watch = watch;
    this.marks = marks;
    this.out = out;
  }

  @Override
  public void begin(Position.Transaction transaction) {
    skipped = expected == null ? 0 : expected.delivered();
    if (expected != null && !expected.equals(transaction.after(skipped))) {
      throw Slot.restored();
    }
    expected = null;
    open = transaction;
    changes = 0;
    String commit = LogSequenceNumber.valueOf(transaction.commit()).asString();
    origin =
        new Origin(
            Instant.EPOCH.plus(transaction.micros(), ChronoUnit.MICROS),
            transaction.xid() + ":" + commit,
            commit);
    tables.enter(origin);
  }

  /** A partition is described right after the table that it is published as. */
  @Override
  public void describe(Relation relation) {
    relations.put(relation.oid(), relation);
    tables.forgetShape(relation.oid());
    if (describedRoot != 0 && !tables.isKnown(relation.oid())) {
      tables.mention(describedRoot, relation.oid());
    }
    describedRoot = tables.isPartitioned(relation.oid()) ? relation.oid() : 0;
  }

  @Override
  public void truncating(Set<Long> relations) {
    truncated = relations;
  }

  @Override
  public void change(long table, PgOutput.Change change, int bytes) {
    describedRoot = 0;
    if (++changes <= skipped) {
      return;
    }
    // Either it was passed over, before its table was known, and a snapshot may have its rows by
    // now; or the log was written anew here, after a restore or a failover.
    if (requireNonNull(open).commit() < resumedAt) {
      if (doubted.add(table)) {
        tables.doubt(table, "the log has changes to it from before the stored position");
      }
      return;
    }
    for (RowDecoder decoder : tables.decoders(requireNonNull(relations.get(table)), watch)) {
      SourceEvent event = decoder.decode(change, origin, truncated);
      if (event != null) {
        out.add(event, bytes);
      }
    }
    if (out.isLarge()) {
      position = position.advancedTo(position.lsn(), requireNonNull(open).after(changes));
      out.seal(position, false, null, 0);
    }
  }

  @Override
  public void commit(long end) {
    Position.Transaction ended = requireNonNull(open).after(changes);
    open = null;
    // A part of it may have gone already, and then its end has to follow.
    boolean news =
        out.hasUnsealed()
            || (position.last() != null && position.last().commit() == ended.commit());
    position = position.advancedTo(end, news ? ended : position.last());
    if (news) {
      out.seal(position, true, origin.time(), 0);
    }
    passMarks();
  }

  /** The server has sent all that committed before the LSN. */
  void reached(long lsn) {
    if (expected != null && lsn > expected.commit()) {
      throw Slot.restored();
    }
    if (open == null && expected == null) {
      position = position.advancedTo(lsn, position.last());
      passMarks();
    }
  }

  private void passMarks() {
    for (Marks.Mark mark; (mark = marks.passed(position.lsn())) != null; ) {
      if (mark.reading() != null) {
        tables.accept(mark.reading());
      }
      if (mark.awaited() || out.hasUnsealed() || Instant.now().isAfter(nextHeartbeat)) {
        out.seal(position, true, mark.time(), mark.number());
        nextHeartbeat = Instant.now().plus(HEARTBEAT);
      }
    }
  }
}
