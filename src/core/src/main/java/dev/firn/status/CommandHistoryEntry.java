package dev.firn.status;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * A command that changes something.
 *
 * @param by what the operating system says of the user
 * @param unfinished it is still running, has failed or was killed
 */
public record CommandHistoryEntry(Instant at, String by, String command, boolean unfinished) {
  private static final ControlEntry<CommandHistoryEntry> ENTRY =
      new ControlEntry<>("command", CommandHistoryEntry.class);

  public static CommandHistoryEntry begun(String command) {
    return new CommandHistoryEntry(Instant.now(), who(), command, true);
  }

  public CommandHistoryEntry finished() {
    return new CommandHistoryEntry(at, by, command, false);
  }

  /** Replaces what was posted of this command before, and returns once Kafka has the record. */
  public void post(ControlTopic journal) {
    journal.post(ENTRY, at + " " + by, this);
  }

  /** Newest first. */
  public static List<CommandHistoryEntry> all(ControlTopic journal) {
    return journal.read(ENTRY).values().stream()
        .sorted(Comparator.comparing(CommandHistoryEntry::at).reversed())
        .toList();
  }

  private static String who() {
    String user =
        Objects.requireNonNullElse(System.getenv("SUDO_USER"), System.getProperty("user.name"));
    try {
      return user + "@" + InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return user;
    }
  }
}
