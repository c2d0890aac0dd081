package dev.firn.source;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Who runs a database server, which decides how its configuration is changed. */
public enum DatabaseHosting {
  OWN("(?!)"),
  AURORA("\\.cluster-.+\\.rds\\..*amazonaws\\.com(\\.cn)?"),
  RDS("\\.rds\\..*amazonaws\\.com(\\.cn)?"),
  CLOUD_SQL("\\.sql(-ps[ac])?\\.goog"),
  AZURE("\\.(postgres|mysql)\\.database\\.(azure\\.com|chinacloudapi\\.cn|usgovcloudapi\\.net)"),
  NEON("\\.neon\\.(tech|build|com)"),
  SUPABASE("\\.supabase\\.com?");

  private final Pattern hosts;

  DatabaseHosting(String hostEnding) {
    this.hosts = Pattern.compile(hostEnding + "\\.?$", Pattern.CASE_INSENSITIVE);
  }

  /** By the name alone. An address, a tunnel or an alias counts as one's own. */
  public static DatabaseHosting ofHost(String host) {
    return Stream.of(values())
        .filter(each -> each.hosts.matcher(host).find())
        .findFirst()
        .orElse(OWN);
  }

  /**
   * Says how to give a variable its value.
   *
   * @param problem a sentence that names what is wrong
   * @param restart whether the value takes effect only with a restart
   * @param statements what does it on a server of one's own
   */
  public CheckupFinding setting(
      boolean fault,
      String problem,
      String variable,
      String value,
      boolean restart,
      String... statements) {
    String wanted = variable + " to " + (value.isEmpty() ? "an empty value" : value);
    String fix =
        switch (this) {
          case OWN ->
              restart
                  ? "Run this as an administrator, and restart the server:"
                  : "As an administrator, run:";
          case RDS ->
              "Set %s in the RDS instance's parameter group%s."
                  .formatted(wanted, restart ? ", and reboot the instance" : "");
          case AURORA ->
              "Set %s in the Aurora cluster's parameter group%s."
                  .formatted(wanted, restart ? ", and reboot the writer" : "");
          case CLOUD_SQL ->
              "Set the Cloud SQL instance's database flag %s%s."
                  .formatted(wanted, restart ? ", which restarts it" : "");
          case AZURE ->
              "Set the Azure server's parameter %s%s."
                  .formatted(wanted, restart ? ", and restart the server" : "");
          case NEON -> "Ask Neon's support to set %s.".formatted(wanted);
          case SUPABASE ->
              "Run `supabase postgres-config update --experimental --project-ref PROJECT --config %s=%s`, which can restart the database."
                  .formatted(variable, value);
        };
    return new CheckupFinding(
        fault, problem + " " + fix, this == OWN ? List.of(statements) : List.of());
  }

  public boolean isAmazon() {
    return this == RDS || this == AURORA;
  }

  /** What the service does to a replication slot that nothing reads, if it sets a time. */
  public Optional<String> idleSlotWarning() {
    return this == NEON
        ? Optional.of("Neon drops a slot that nothing has read for about 40 hours.")
        : Optional.empty();
  }
}
