package dev.firn.source.postgres;

import dev.firn.source.Concern;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Whether the server would take Firn for a synchronous standby. The setting is read here, since
 * pg_stat_replication shows that only to a privileged user, and only once commits are waiting.
 */
final class SynchronousStandby {

  /** As in {@code FIRST 1 (a, b)}, {@code ANY 2 (*)} and {@code 2 (a, b)}. */
  private static final Pattern COUNTED =
      Pattern.compile("(?is)\\s*(?:ANY|FIRST)?\\s*\\d+\\s*\\((.*)\\)\\s*");

  private static final Pattern NAME = Pattern.compile("\"((?:[^\"]|\"\")*)\"|[^\\s,]+");

  private SynchronousStandby() {}

  static Optional<Concern> check(Server server, Connection sql) throws SQLException {
    String names = Sql.one(sql, "SHOW synchronous_standby_names", row -> row.getString(1));
    return matches(names, server.standbyName())
        ? Optional.of(
            Concern.fault(
                "The server in %s has synchronous_standby_names = %s, which matches Firn's replication connection \"%s\". Commits would wait for Firn, and count as replicated without a standby, so Firn stays disconnected. List only the real standbys there, by name, or leave it empty."
                    .formatted(server.setting("url"), Sql.literal(names), server.standbyName())))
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
  static void requireUnmatched(Server server, Connection sql) throws SQLException {
    Optional<Concern> concern = check(server, sql);
    if (concern.isPresent()) {
      throw Server.outage(concern.get().toString());
    }
  }
}
