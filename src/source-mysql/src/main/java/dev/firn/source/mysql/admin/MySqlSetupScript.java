package dev.firn.source.mysql.admin;

import dev.firn.config.SourceSettings;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlTableName;

/** The statements with which an administrator makes a user that can only read. */
public final class MySqlSetupScript {
  private MySqlSetupScript() {}

  /** The password must have no quotes or backslashes. */
  public static String of(SourceSettings source, String password) {
    String account = MySqlTableName.quote(source.user()) + "@`%`";
    return """
        -- Firn's user in MySQL, which can read and can change nothing.
        -- Read this, and run it as an administrator. It holds the password, so delete it afterwards.
        CREATE USER %s IDENTIFIED BY '%s';
        %s
        -- If a foreign key cascades from another database, firn doctor gives a further grant.
        %s
        -- Shows which transactions are committing. Without it, snapshots take brief locks.
        GRANT SELECT ON performance_schema.threads TO %1$s;
        """
        .formatted(
            account,
            password,
            MySqlGrants.grant(MySqlGrants.GLOBAL, null, account),
            MySqlGrants.grant(MySqlGrants.ON_TABLES, source.database(), account));
  }
}
