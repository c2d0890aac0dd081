package dev.firn.ops;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Section;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** A command that changed something. Who ran it is what their operating system says. */
public record CommandRecord(Instant at, String by, String command) {
  private static final Section<CommandRecord> SECTION =
      new Section<>("command", CommandRecord.class);

  /** Returns once Kafka has the record. */
  public static Order post(Board journal, String command) {
    CommandRecord entry = new CommandRecord(Instant.now(), who(), command);
    journal.post(SECTION, UUID.randomUUID().toString(), entry);
    return new Order(entry.by(), entry.at());
  }

  /** Newest first. */
  public static List<CommandRecord> all(Board journal) {
    return journal.read(SECTION).values().stream()
        .sorted(Comparator.comparing(CommandRecord::at).reversed())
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
