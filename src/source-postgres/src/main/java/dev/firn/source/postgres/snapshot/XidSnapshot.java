package dev.firn.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Which transactions a database snapshot sees. */
public record XidSnapshot(long next, Set<Long> running) {

  public static XidSnapshot current(PostgresSession session) {
    String[] parts = session.text("SELECT pg_current_snapshot()::text").split(":", -1);
    Set<Long> running =
        Stream.of(StringUtils.split(parts[2], ',')).map(Long::valueOf).collect(toSet());
    return new XidSnapshot(Long.parseLong(parts[1]), running);
  }

  public static long lowXid(ChangeOrigin committed) {
    String transaction = requireNonNull(committed.transaction());
    return Long.parseLong(transaction, 0, transaction.indexOf(':'), 10);
  }

  public boolean sees(ChangeOrigin committed) {
    long low = lowXid(committed);
    // The log has only an xid's low 32 bits. It is the nearest one that ends in them.
    long xid = next + (int) (low - next);
    return xid < next && !running.contains(xid);
  }
}
