package dev.firn.source.postgres;

import dev.firn.source.Concern;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets the slot and the publication ready for a stream, and finds where in the log it starts. */
final class StreamPreparation {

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

  private final Server server;
  private final Connection sql;
  private final Slot slot;
  private final Publication publication;
  private final KnownTables tables;
  private final Outbox out;
  private final String name;

  StreamPreparation(
      Server server,
      Connection sql,
      Slot slot,
      Publication publication,
      KnownTables tables,
      Outbox out) {
    this.server = server;
    this.sql = sql;
    this.slot = slot;
    this.publication = publication;
    this.tables = tables;
    this.out = out;
    this.name = server.settings().slot();
  }

  /**
   * Starts from now, with a slot that is made or adopted.
   *
   * @param afterGap whether a person has accepted that what the slot holds is skipped
   */
  Start begin(Notes earlier, boolean afterGap) throws SQLException {
    SlotUse use = new SlotUse(server, sql, publication);
    Slot.State state = slot.freeState(sql).orElse(null);
    if (state != null && state.reader() != 0) {
      throw Slot.busy(server, name, state);
    }
    if (state != null && !afterGap) {
      use.requireUnread();
    }
    publication.createIfAbsent();
    Publication.Id followed = publication.follow(null);
    Optional<FormerSlot> former = FormerSlot.of(server, earlier, slot.now().system());
    if (former.isPresent()) {
      former.get().retire(sql);
    }
    for (Concern kept : SlotRetention.concerns(server, sql, Set.of(name))) {
      LOG.warn("{}", kept);
    }
    boolean makes = state == null || state.lost();
    if (state != null && makes) {
      Slot.drop(sql, name);
    }
    if (makes) {
      use.forget();
      slot.create(sql);
    }
    try {
      note(makes || earlier.madeSlot(name), followed);
      tables.begin(publication.update().stream().map(Catalog.Entry::table).toList(), false);
      Position now = slot.now();
      return new Start(now, now.lsn(), null, makes, null);
    } catch (SQLException | RuntimeException e) {
      if (makes) {
        dropUnusedSlot();
      }
      throw e;
    }
  }

  /** Goes on from the stored position. */
  Start resume(Notes notes, Position position) throws SQLException {
    FormerSlot former = FormerSlot.of(server, notes, slot.now().system()).orElse(null);
    boolean copied = former != null && former.handOverTo(sql, slot);
    long confirmed = slot.require(sql, position, notes.slot().orElse(name));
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
    Map<Boolean, List<Table>> bySelection =
        notes.tables().stream()
            .collect(
                Collectors.partitioningBy(
                    table -> server.settings().includes(table.id().schema(), table.id().table())));
    tables.begin(bySelection.getOrDefault(true, List.of()), true);
    bySelection
        .getOrDefault(false, List.of())
        .forEach(table -> out.note(Notes.nameOf(table.id()), null));
  }

  private void note(boolean madeSlot, Publication.Id followed) {
    out.note(Notes.SLOT, Notes.write(name));
    out.note(Notes.MADE_SLOT, madeSlot ? Notes.write(name) : null);
    out.note(Notes.PUBLICATION, Notes.write(followed));
  }

  private void dropUnusedSlot() {
    try {
      Slot.drop(sql, name);
    } catch (SQLException e) {
      warnOfUnusedSlot(server);
    }
  }

  static void warnOfUnusedSlot(Server server) {
    LOG.warn(
        "The new replication slot {} keeps WAL until capture has started. If it is not going to, run: firn teardown {}",
        server.settings().slot(),
        server.settings().name());
  }
}
