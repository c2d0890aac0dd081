package dev.firn.source.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The slot that was read before {@code source.*.slot} named another. Left alone, it keeps WAL. */
final class FormerSlot {

  private static final Logger LOG = LoggerFactory.getLogger(FormerSlot.class);

  private final Server server;
  private final String name;
  private final boolean firns;

  private FormerSlot(Server server, String name, boolean firns) {
    this.server = server;
    this.name = name;
    this.firns = firns;
  }

  /** Empty if the name is the same, or if a slot of the old name here would be another's. */
  static Optional<FormerSlot> of(Server server, Notes notes, String system) {
    return notes
        .slot()
        .filter(name -> !name.equals(server.settings().slot()))
        .filter(name -> notes.position().filter(at -> at.system().equals(system)).isPresent())
        .map(name -> new FormerSlot(server, name, notes.madeSlot(name)));
  }

  /** Makes the new slot as a copy, so that no change is lost, and says whether it did. */
  boolean handOverTo(Connection sql, Slot slot) throws SQLException {
    Slot.State state = Slot.state(sql, name).orElse(null);
    if (state == null || !state.usable() || state.lost() || Slot.state(server, sql).isPresent()) {
      return false;
    }
    if (state.reader() != 0) {
      throw Slot.busy(server, name, state);
    }
    slot.createAsCopyOf(sql, name);
    return true;
  }

  /** Once there is no way back to it: Kafka has the new slot's name, or a gap was accepted. */
  void retire(Connection sql) throws SQLException {
    Slot.State state = Slot.state(sql, name).orElse(null);
    if (state != null && firns && state.reader() == 0) {
      Slot.drop(sql, name);
      LOG.info("Dropped the replication slot {}, since {} names another", name, setting());
    } else if (state != null) {
      LOG.warn(
          "{} no longer names the replication slot {}, which keeps WAL. If nothing else is to read it, run: {}",
          setting(),
          name,
          Slot.drop(name));
    }
  }

  /** For a stream that ends before it could {@link #retire} this one. */
  void warnOfBoth() {
    String present = server.settings().slot();
    LOG.warn(
        "The replication slots {} and {} both keep WAL until capture has started. If you go back to the first, run: {}",
        name,
        present,
        Slot.drop(present));
  }

  private String setting() {
    return server.setting("slot");
  }
}
