package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;

/** The statements with which an administrator makes a user that can only read. */
final class MySqlScript {
  private MySqlScript() {}

  /** The password must have no quotes or backslashes. */
  static String of(SourceSettings source, String password) {
    String account = TableName.quote(source.user()) + "@`%`";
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
