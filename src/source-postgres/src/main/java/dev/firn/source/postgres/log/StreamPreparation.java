package dev.firn.source.postgres.log;

import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.SourceStateJson;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.FormerSlot;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.SlotReadHistory;
import dev.firn.source.postgres.slot.SlotRetention;
import dev.firn.source.postgres.slot.StreamingStandby;
import dev.firn.source.postgres.slot.WalOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets the slot and the publication ready for a stream, and finds where in the log it starts.
 *
 * @param session on the primary
 * @param standby null unless the slot is read there
 */
record StreamPreparation(
    PostgresSession session,
    @Nullable StreamingStandby standby,
    ReplicationSlot slot,
    Publication publication,
    StreamedTables tables,
    WriteCounts writes,
    WalEventQueue queue) {

  /**
   * @param from the LSN to ask the server for
   * @param expected what the server must send first, if it is the server that was read before
   * @param newSlot whether the slot was made for this stream, so that nothing stored names it yet
   * @param former the slot that is still to be retired
   */
  record Start(
      WalOffset position,
      long from,
      WalOffset.@Nullable Transaction expected,
      boolean newSlot,
      @Nullable FormerSlot former) {}

  private static final Logger LOG = LoggerFactory.getLogger(StreamPreparation.class);

  /**
   * Starts from now, with a slot that is made or adopted.
   *
   * @param afterGap whether a person has accepted that what the slot holds is skipped
   */
  Start begin(PostgresSourceState earlier, boolean afterGap) {
    SlotReadHistory history = new SlotReadHistory(session, slot.session());
    String name = session.settings().slot();
    ReplicationSlot.State state = slot.freeState().orElse(null);
    if (state != null && state.reader() != 0) {
      throw ReplicationSlot.busy(session, name, state);
    }
    if (state != null && !afterGap) {
      history.requireUnread();
    }
    publication.createIfAbsent();
    Publication.Id followed = publication.follow(null);
    publication.createInsertsIfAbsent();
    Optional<String> beforeSlot = new InsertPublication(session).version();
    FormerSlot.of(session, earlier, slot.currentOffset().system())
        .ifPresent(former -> former.retire(slot.session()));
    for (CheckupFinding kept : SlotRetention.findings(session, Set.of(name))) {
      LOG.warn("{}", kept);
    }
    boolean makes = state == null || state.lost();
    if (makes) {
      if (state != null) {
        slot.session().execute(ReplicationSlot.drop(name));
      }
      history.forget();
      if (standby == null) {
        slot.create();
      } else {
        standby.createSlot(slot);
      }
    }
    try {
      slot.alterFailover();
      storeNames(makes || earlier.madeSlot(name), followed);
      followInserts(makes ? beforeSlot.orElse(null) : readableInserts(null));
      writes.beforeRead();
      List<PostgresCatalog.Entry> entries = publication.update();
      writes.see(entries);
      writes.takeUnstored().forEach(queue::putState);
      tables.begin(entries.stream().map(PostgresCatalog.Entry::table).toList(), false);
      if (standby != null) {
        standby.retirePrimarySlot(earlier.madeSlot(name));
        standby.awaitReplay();
      }
      WalOffset now = slot.currentOffset();
      return new Start(now, now.lsn(), null, makes, null);
    } catch (RuntimeException e) {
      if (makes) {
        dropUnusedSlot();
      }
      throw e;
    }
  }

  /** Goes on from the stored position. */
  Start resume(PostgresSourceState stored, WalOffset storedPosition) {
    String name = session.settings().slot();
    FormerSlot former = FormerSlot.of(session, stored, slot.currentOffset().system()).orElse(null);
    boolean copied = former != null && former.handOverTo(slot.session(), slot);
    ReplicationSlot.Resumption resumption =
        slot.require(storedPosition, stored.slot().orElse(name));
    WalOffset position = resumption.position();
    long confirmed = resumption.confirmed();
    slot.alterFailover();
    slot.requireStandbys();
    if (standby != null) {
      standby.retirePrimarySlot(stored.madeSlot(name));
    }
    storeNames(
        copied || stored.madeSlot(name), publication.follow(stored.publication().orElse(null)));
    resumeTables(stored);
    publication.createInsertsIfAbsent();
    String readBefore = stored.inserts().orElse(null);
    // A place within a transaction counts its changes, so the same ones have to come again.
    String inserts =
        position.last() != null && position.last().commit() >= position.lsn()
            ? readBefore
            : readableInserts(readBefore);
    followInserts(inserts);
    if (!Objects.equals(inserts, readBefore)) {
      WalOffset afterLast = position.advancedTo(position.lsn(), null);
      return new Start(afterLast, afterLast.lsn(), null, false, former);
    }

    WalOffset.Transaction last = position.last();
    // Reading again what the slot still has shows that the log is the one that was read.
    return new Start(
        position,
        last == null ? position.lsn() : Math.max(last.commit(), confirmed),
        last != null && last.commit() >= confirmed ? last : null,
        false,
        former);
  }

  /** Goes on with the stored tables that the settings still select, and forgets the others. */
  private void resumeTables(PostgresSourceState stored) {
    List<PostgresTable> selected = new ArrayList<>();
    for (PostgresTable table : stored.tables()) {
      if (session.settings().includes(table.id().schema(), table.id().table())) {
        selected.add(table);
      } else {
        queue.putState(PostgresSourceState.keyOf(table.id()), null);
      }
    }
    tables.begin(selected, true);
  }

  private @Nullable String readableInserts(@Nullable String readBefore) {
    return new InsertPublication(slot.session()).readableVersion(readBefore).orElse(null);
  }

  private void followInserts(@Nullable String version) {
    publication.followInserts(version);
    slot.followInserts(version);
    queue.putState(
        PostgresSourceState.INSERTS, version == null ? null : SourceStateJson.write(version));
  }

  private void storeNames(boolean madeSlot, Publication.Id followed) {
    String name = session.settings().slot();
    queue.putState(PostgresSourceState.SLOT, SourceStateJson.write(name));
    queue.putState(PostgresSourceState.MADE_SLOT, madeSlot ? SourceStateJson.write(name) : null);
    queue.putState(PostgresSourceState.PUBLICATION, SourceStateJson.write(followed));
  }

  private void dropUnusedSlot() {
    try {
      slot.session().execute(ReplicationSlot.drop(session.settings().slot()));
    } catch (SourceException e) {
      warnOfUnusedSlot(session.settings());
    }
  }

  static void warnOfUnusedSlot(SourceSettings settings) {
    LOG.warn(
        "The new replication slot {} keeps WAL until capture has started. If it is not going to, run: firn teardown {}",
        settings.slot(),
        settings.name());
  }
}
