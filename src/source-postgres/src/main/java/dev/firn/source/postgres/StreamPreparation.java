package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.Concern;
import dev.firn.source.SourceException;
import dev.firn.source.SourceStateJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets the slot and the publication ready for a stream, and finds where in the log it starts. */
record StreamPreparation(
    PostgresSession session, Slot slot, Publication publication, KnownTables tables, Outbox out) {

  /**
   * @param from the LSN to ask the server for
   * @param expected what the server must send first, if it is the server that was read before
   * @param newSlot whether the slot was made for this stream, so that nothing stored names it yet
   * @param former the slot that is still to be retired
   */
  record Start(
      Position position,
      long from,
      Position.@Nullable Transaction expected,
      boolean newSlot,
      @Nullable FormerSlot former) {}

  private static final Logger LOG = LoggerFactory.getLogger(StreamPreparation.class);

  /**
   * Starts from now, with a slot that is made or adopted.
   *
   * @param afterGap whether a person has accepted that what the slot holds is skipped
   */
  Start begin(Notes earlier, boolean afterGap) {
    SlotUse use = new SlotUse(session);
    String name = session.settings().slot();
    Slot.State state = slot.freeState().orElse(null);
    if (state != null && state.reader() != 0) {
      throw Slot.busy(session, name, state);
    }
    if (state != null && !afterGap) {
      use.requireUnread();
    }
    publication.createIfAbsent();
    Publication.Id followed = publication.follow(null);
    FormerSlot.of(session, earlier, slot.now().system())
        .ifPresent(former -> former.retire(session));
    for (Concern kept : SlotRetention.concerns(session, Set.of(name))) {
      LOG.warn("{}", kept);
    }
    boolean makes = state == null || state.lost();
    if (makes) {
      if (state != null) {
        session.execute(Slot.drop(name));
      }
      use.forget();
      slot.create();
    }
    try {
      note(makes || earlier.madeSlot(name), followed);
      tables.begin(publication.update().stream().map(Catalog.Entry::table).toList(), false);
      Position now = slot.now();
      return new Start(now, now.lsn(), null, makes, null);
    } catch (RuntimeException e) {
      if (makes) {
        dropUnusedSlot();
      }
      throw e;
    }
  }

  /** Goes on from the stored position. */
  Start resume(Notes notes, Position position) {
    String name = session.settings().slot();
    FormerSlot former = FormerSlot.of(session, notes, slot.now().system()).orElse(null);
    boolean copied = former != null && former.handOverTo(session, slot);
    long confirmed = slot.require(position, notes.slot().orElse(name));
    note(copied || notes.madeSlot(name), publication.follow(notes.publication().orElse(null)));
    resumeTables(notes);
    Position.Transaction last = position.last();
    // Reading again what the slot still has shows that the log is the one that was read.
    return new Start(
        position,
        last == null ? position.lsn() : Math.max(last.commit(), confirmed),
        last != null && last.commit() >= confirmed ? last : null,
        false,
        former);
  }

  /** Goes on with the stored tables that the settings still select, and forgets the others. */
  private void resumeTables(Notes notes) {
    List<Table> selected = new ArrayList<>();
    for (Table table : notes.tables()) {
      if (session.settings().includes(table.id().schema(), table.id().table())) {
        selected.add(table);
      } else {
        out.note(Notes.nameOf(table.id()), null);
      }
    }
    tables.begin(selected, true);
  }

  private void note(boolean madeSlot, Publication.Id followed) {
    String name = session.settings().slot();
    out.note(Notes.SLOT, SourceStateJson.write(name));
    out.note(Notes.MADE_SLOT, madeSlot ? SourceStateJson.write(name) : null);
    out.note(Notes.PUBLICATION, SourceStateJson.write(followed));
  }

  private void dropUnusedSlot() {
    try {
      session.execute(Slot.drop(session.settings().slot()));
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
