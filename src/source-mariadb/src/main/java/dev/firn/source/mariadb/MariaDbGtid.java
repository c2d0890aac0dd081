package dev.firn.source.mariadb;

import dev.firn.source.mysql.connection.MySqlSession;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names a transaction. The numbers are unsigned, and the sequence counts within the domain. */
record MariaDbGtid(long domain, long server, long sequence) {

  static MariaDbGtid parse(String text) {
    String[] parts = text.split("-", -1);
    return new MariaDbGtid(
        Long.parseLong(parts[0]), Long.parseLong(parts[1]), Long.parseUnsignedLong(parts[2]));
  }

  /** From a list with commas, which may be empty. */
  static List<MariaDbGtid> parseAll(String text) {
    return text.isEmpty()
        ? List.of()
        : Stream.of(text.split(",", -1)).map(MariaDbGtid::parse).toList();
  }

  static List<MariaDbGtid> ofVariable(MySqlSession session, String name) {
    return parseAll(session.text("SELECT @@global." + name));
  }

  static String join(Collection<MariaDbGtid> gtids) {
    return gtids.stream().map(MariaDbGtid::toString).collect(Collectors.joining(","));
  }

  /** Whether the same server wrote this one in the same domain, and not before the other. */
  boolean hasReached(MariaDbGtid other) {
    return domain == other.domain
        && server == other.server
        && Long.compareUnsigned(sequence, other.sequence) >= 0;
  }

  @Override
  public String toString() {
    return domain + "-" + server + "-" + Long.toUnsignedString(sequence);
  }
}
