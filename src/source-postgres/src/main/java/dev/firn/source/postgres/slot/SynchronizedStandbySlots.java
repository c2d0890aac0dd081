package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** The standbys that must have a change before the server lets a failover slot send it. */
public record SynchronizedStandbySlots(PostgresSession session) {
  public static final String SETTING = "synchronized_standby_slots";

  /** What the walsender shows meanwhile. */
  public static final String WAIT_EVENT = "WaitForStandbyConfirmation";

  public List<String> names() {
    String list = session.text("SELECT current_setting(?, true)", SETTING);
    return List.of(StringUtils.split(list.toLowerCase(Locale.ROOT), ", \""));
  }

  /** Those that have a reader now. */
  private List<String> activePhysicalSlots() {
    return session.query(
        "SELECT slot_name FROM pg_replication_slots WHERE slot_type = 'physical' AND active AND NOT temporary ORDER BY 1",
        row -> row.getString(1));
  }

  /** Whether the stream would wait for a standby that is down, or a slot that is not there. */
  public Optional<CheckupFinding> check() {
    List<String> absent = new ArrayList<>(names());
    if (absent.isEmpty() || session.isStandby()) {
      return Optional.empty();
    }
    List<String> present = new ArrayList<>(absent);
    present.retainAll(activePhysicalSlots());
    absent.removeAll(present);
    String problem =
        "%s sends Firn nothing until a standby reads the slot %s, which %s names. Start that standby, or take it off the list."
            .formatted(session.settings().address(), String.join(", ", absent), SETTING);
    return absent.isEmpty() ? Optional.empty() : Optional.of(change(true, problem, present));
  }

  public CheckupFinding change(boolean fault, String problem, List<String> slots) {
    return new PostgresPrerequisites(session)
        .setting(fault, problem, SETTING, PostgresSql.literal(String.join(", ", slots)), false);
  }
}
