package dev.firn.status;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.IssuedCommand;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** A command that changed something. Who ran it is what their operating system says. */
public record CommandHistoryEntry(Instant at, String by, String command) {
  private static final ControlEntry<CommandHistoryEntry> ENTRY =
      new ControlEntry<>("command", CommandHistoryEntry.class);

  /** Returns once Kafka has the record. */
  public static IssuedCommand post(ControlTopic journal, String command) {
    CommandHistoryEntry entry = new CommandHistoryEntry(Instant.now(), who(), command);
    journal.post(ENTRY, UUID.randomUUID().toString(), entry);
    return new IssuedCommand(entry.by(), entry.at());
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
