package dev.firn.source.postgres.slot;

import dev.firn.config.SourceSettings;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The slot that was read before {@code source.*.slot} named another. Left alone, it keeps WAL. */
public record FormerSlot(SourceSettings settings, String name, boolean madeByFirn) {

  private static final Logger LOG = LoggerFactory.getLogger(FormerSlot.class);

  /** Empty if the name is the same, or if a slot of the old name here would be another's. */
  public static Optional<FormerSlot> of(
      PostgresSession session, PostgresSourceState stored, String system) {
    return stored
        .slot()
        .filter(name -> !name.equals(session.settings().slot()))
        .filter(name -> stored.position().filter(at -> at.system().equals(system)).isPresent())
        .map(name -> new FormerSlot(session.settings(), name, stored.madeSlot(name)));
  }

  /** Makes the new slot as a copy, so that no change is lost, and says whether it did. */
  public boolean handOverTo(PostgresSession session, ReplicationSlot slot) {
    ReplicationSlot.State state = ReplicationSlot.state(session, name).orElse(null);
    if (state == null
        || !state.usable()
        || state.lost()
        || ReplicationSlot.state(session, settings.slot()).isPresent()) {
      return false;
    }
    if (state.reader() != 0) {
      throw ReplicationSlot.busy(session, name, state);
    }
    slot.createAsCopyOf(name);
    return true;
  }

  /** Once there is no way back to it: Kafka has the new slot's name, or a gap was accepted. */
  public void retire(PostgresSession session) {
    String setting = session.setting("slot");
    ReplicationSlot.State state = ReplicationSlot.state(session, name).orElse(null);
    if (state != null && madeByFirn && state.reader() == 0) {
      session.execute(ReplicationSlot.drop(name));
      LOG.info("Dropped the replication slot {}, since {} names another", name, setting);
    } else if (state != null) {
      LOG.warn(
          "{} no longer names the replication slot {}, which keeps WAL. If nothing else is to read it, run: {}",
          setting,
          name,
          ReplicationSlot.drop(name));
    }
  }

  /** For a stream that ends before it could {@link #retire} this one. */
  public void warnOfBoth() {
    String present = settings.slot();
    LOG.warn(
        "The replication slots {} and {} both keep WAL until capture has started. If you go back to the first, run: {}",
        name,
        present,
        ReplicationSlot.drop(present));
  }
}
