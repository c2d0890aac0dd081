package dev.firn.source;

import dev.firn.config.SourceSettings;
import java.util.Locale;
import java.util.Optional;

/**
 * Refuses connection poolers. They can run a session's statements on several of the server's
 * sessions, or servers, which then lack its settings and its locks; and most pass no log on.
 */
public final class ConnectionPooler {

  private ConnectionPooler() {}

  /** A managed service's own, known by its address. */
  public static Optional<CheckupFinding> at(SourceSettings source) {
    String host = source.host().toLowerCase(Locale.ROOT);
    int port = source.port();
    CheckupFinding found =
        switch (DatabaseHosting.ofHost(host)) {
          case RDS, AURORA ->
              host.contains(".proxy-")
                  ? fault(source, "RDS Proxy", "the instance's or the cluster's own endpoint")
                  : null;
          case CLOUD_SQL ->
              port == 6432 ? fault(source, "Cloud SQL's managed pool", "port 5432") : null;
          case AZURE -> port == 6432 ? fault(source, "Azure's PgBouncer", "port 5432") : null;
          case NEON ->
              host.contains("-pooler.")
                  ? fault(source, "Neon's PgBouncer", "the same host without -pooler")
                  : null;
          case SUPABASE ->
              host.contains(".pooler.") || port == 6543
                  ? fault(
                      source,
                      "Supabase's Supavisor or PgBouncer",
                      "the direct connection, db.PROJECT.supabase.co:5432, and the user without .PROJECT. That host needs IPv6, or the project's IPv4 add-on")
                  : null;
          case OWN -> null;
        };
    return Optional.ofNullable(found);
  }

  /** One that has shown itself by its answers. */
  public static CheckupFinding fault(SourceSettings source, String pooler) {
    return fault(source, pooler, "the database server's own host and port");
  }

  private static CheckupFinding fault(SourceSettings source, String pooler, String direct) {
    return CheckupFinding.fault(
        "The address of %s is that of a connection pooler: %s. Firn needs sessions of its own at the server, so name %s."
            .formatted(source, pooler, direct));
  }
}
