package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Whether the server would take Firn for a synchronous standby. The setting is read here, since
 * pg_stat_replication shows that only to a privileged user, and only once commits are waiting.
 */
public final class SynchronousStandby {

  /** As in {@code FIRST 1 (a, b)}, {@code ANY 2 (*)} and {@code 2 (a, b)}. */
  private static final Pattern COUNTED =
      Pattern.compile("(?is)\\s*(?:ANY|FIRST)?\\s*\\d+\\s*\\((.*)\\)\\s*");

  private static final Pattern NAME = Pattern.compile("\"((?:[^\"]|\"\")*)\"|[^\\s,]+");

  private SynchronousStandby() {}

  public static Optional<CheckupFinding> check(PostgresSession session) {
    String names = session.text("SHOW synchronous_standby_names");
    String own = session.server().debezium().standbyName();
    return matches(names, own) && !session.isStandby()
        ? Optional.of(
            CheckupFinding.fault(
                "The server in %s has synchronous_standby_names = %s, which matches Firn's replication connection \"%s\". Commits would wait for Firn, and count as replicated without a standby, so Firn stays disconnected. List only the real standbys there, by name, or leave it empty."
                    .formatted(session.setting("url"), PostgresSql.literal(names), own)))
        : Optional.empty();
  }

  /** Any place in the list counts, since the standbys before it may go down. */
  static boolean matches(String setting, String applicationName) {
    Matcher counted = COUNTED.matcher(setting);
    return NAME.matcher(counted.matches() ? counted.group(1) : setting)
        .results()
        .map(name -> name.group(1) == null ? name.group() : name.group(1).replace("\"\"", "\""))
        .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(applicationName));
  }

  /** An outage, so that capture keeps trying, and comes back once the setting is changed. */
  public static void requireUnmatched(PostgresSession session) {
    check(session).ifPresent(CheckupFinding::failAsOutage);
  }
}
