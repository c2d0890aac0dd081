package dev.firn.source.mysql.connection;

import dev.firn.config.SourceSettings;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.mysql.MySqlDialect;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The privileges that Firn's user needs, and the statements that give them. */
public final class MySqlGrants {

  public static final List<String> ON_TABLES = List.of("SELECT", "LOCK TABLES");

  private static final String BY_IAM = "WITH AWSAuthenticationPlugin AS 'RDS' REQUIRE SSL";
  private static final String IAM_ADVICE =
      "-- Turn on IAM database authentication, and allow Firn's AWS role rds-db:connect as this user.\n";

  private MySqlGrants() {}

  /** On one database, or with null on all. */
  public static String grant(List<String> privileges, @Nullable String database, String account) {
    return "GRANT %s ON %s.* TO %s;"
        .formatted(
            String.join(", ", privileges),
            database == null ? "*" : MySqlTableName.quote(database),
            account);
  }

  /** Makes a user that can only read. The password must have no quotes or backslashes. */
  public static String setupScript(SourceSettings source, String password) {
    ServerDialect server = MySqlDialect.of(source).server();
    String account = MySqlTableName.quote(source.user()) + "@`%`";
    return """
        -- Firn's user in %s, which can read and can change nothing.
        -- Read this, and run it as an administrator. If it holds a password, delete it afterwards.
        CREATE USER %s IDENTIFIED %s;
        %s
        -- If a foreign key cascades from another database, firn doctor gives a further grant.
        %s
        %s
        """
            .formatted(
                server.product(),
                account,
                source.login().isRdsIam() ? BY_IAM : "BY '" + password + "'",
                grant(server.globalPrivileges(), null, account),
                grant(ON_TABLES, source.database(), account),
                server.optionalGrants(account))
        + (source.login().isRdsIam() ? IAM_ADVICE : "")
        + forReplica(source, account)
        + forService(DatabaseHosting.ofHost(source.host()), account);
  }

  private static String forReplica(SourceSettings source, String account) {
    List<String> grants = onApplierPositions(MySqlDialect.of(source).server(), account);
    return source.replica() == null
        ? ""
        : "-- Shows how far a replica is, for tables without a key.\n"
            + String.join("\n", grants)
            + "\n";
  }

  public static List<String> onApplierPositions(ServerDialect server, String account) {
    return server.applierPositionTables().stream()
        .map(table -> "GRANT SELECT ON %s TO %s;".formatted(table, account))
        .toList();
  }

  private static String forService(DatabaseHosting hosting, String account) {
    return switch (hosting) {
      case RDS, AURORA ->
          """
          -- Lets firn doctor see how long the binlog is kept, which by default is a few minutes.
          GRANT SELECT ON mysql.rds_configuration TO %s;
          -- To keep it for a week: CALL mysql.rds_set_configuration('binlog retention hours', 168);
          -- The parameter group needs binlog_format = ROW%s.
          """
              .formatted(
                  account,
                  hosting == DatabaseHosting.RDS ? ", and the instance automated backups" : "");
      case CLOUD_SQL -> "-- Cloud SQL has a binlog only with point-in-time recovery turned on.\n";
      case AZURE ->
          "-- Azure needs the server parameters binlog_row_image = FULL and binlog_expire_logs_seconds = 604800.\n";
      case OWN, NEON, SUPABASE -> "";
    };
  }

  static String everything(ServerDialect server, String account) {
    return grant(
        Stream.concat(ON_TABLES.stream(), server.globalPrivileges().stream()).toList(),
        null,
        account);
  }

  /** The session's user, as a GRANT spells it. */
  public static String account(MySqlSession session) {
    String account = session.text("SELECT CURRENT_USER()");
    int at = account.lastIndexOf('@');
    return MySqlTableName.quote(account.substring(0, at))
        + "@"
        + MySqlTableName.quote(account.substring(at + 1));
  }
}
