package dev.firn.source.postgres.catalog;

import dev.firn.source.CheckupFinding;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The releases of PostgreSQL whose decoding misses DDL that takes no strong lock. There, a table
 * must be added to a publication between its writers.
 */
public final class StaleDecodingBug {
  /** By major version, the first release without the fault. */
  private static final Map<Integer, Integer> FIXED_IN = Map.of(14, 18, 15, 13, 16, 9, 17, 5);

  private StaleDecodingBug() {}

  public static boolean affects(PostgresSession session) {
    return session.minorVersion() < FIXED_IN.getOrDefault(session.majorVersion(), 0);
  }

  /** The same as an SQL condition on {@code version}, which is server_version_num. */
  public static String condition() {
    return FIXED_IN.entrySet().stream()
        .map(fixed -> fixed.getKey() * 10_000 + fixed.getValue())
        .sorted()
        .map(fixed -> "version BETWEEN %d AND %d".formatted(fixed - fixed % 10_000, fixed - 1))
        .collect(Collectors.joining(" OR "));
  }

  public static CheckupFinding warning(PostgresSession session) {
    int major = session.majorVersion();
    return CheckupFinding.warning(
        "The server in %s is PostgreSQL %d.%d, which can leave out all changes to a table that was added to a publication while it was being written. Upgrade it to %d.%d or later. Until then, add a table only in a transaction that also runs LOCK TABLE … IN SHARE MODE, as Firn does."
            .formatted(
                session.setting("url"), major, session.minorVersion(), major, FIXED_IN.get(major)));
  }
}
