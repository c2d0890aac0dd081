package dev.firn.source;

import java.util.List;

/** Who runs a database server, which decides how its configuration is changed. */
public enum DatabaseHosting {
  OWN,
  RDS,
  AURORA,
  CLOUD_SQL;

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
        };
    return new CheckupFinding(
        fault, problem + " " + fix, this == OWN ? List.of(statements) : List.of());
  }

  public boolean isAmazon() {
    return this == RDS || this == AURORA;
  }
}
