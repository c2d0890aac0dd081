package dev.firn.cli.setup;

import dev.firn.config.LoaderSettings;
import dev.firn.snowflake.auth.UserPublicKey;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TargetNames;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that make Firn's user, role and warehouse in Snowflake. */
final class SnowflakeSetupScript {
  private SnowflakeSetupScript() {}

  static String of(SetupOptions options, UserPublicKey key) {
    TargetKind kind = TargetKind.of(options.general().apply().method());
    LoaderSettings loader = options.general().loader();
    String script =
        """
        -- Firn's user in Snowflake. Read it, and run it as ACCOUNTADMIN.
        CREATE ROLE IF NOT EXISTS %1$s;
        GRANT ROLE %1$s TO ROLE SYSADMIN;

        -- Each wake bills a minute, so a longer AUTO_SUSPEND only costs. So do the defaults of
        -- generation 2 and query acceleration, where statements take seconds.
        CREATE WAREHOUSE IF NOT EXISTS %2$s WAREHOUSE_SIZE = XSMALL GENERATION = '1' ENABLE_QUERY_ACCELERATION = FALSE
          AUTO_SUSPEND = 60 AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE;
        GRANT USAGE ON WAREHOUSE %2$s TO ROLE %1$s;

        -- The role owns the schemas that it makes. Any other that gets tables needs the same grant as PUBLIC.
        CREATE DATABASE IF NOT EXISTS %3$s;
        GRANT USAGE, CREATE SCHEMA ON DATABASE %3$s TO ROLE %1$s;
        GRANT USAGE, %4$s, CREATE VIEW ON SCHEMA %3$s.PUBLIC TO ROLE %1$s;

        -- The key's fingerprint is %6$s
        CREATE USER %1$s TYPE = SERVICE DEFAULT_ROLE = %1$s DEFAULT_WAREHOUSE = %2$s RSA_PUBLIC_KEY = '%5$s';
        GRANT ROLE %1$s TO USER %1$s;
        """
            .formatted(
                Sql.name(options.login()),
                Sql.name(TargetNames.nameOf(options.warehouse())),
                Sql.name(TargetNames.nameOf(options.database())),
                Stream.of("CREATE TABLE", kind.createPrivilege())
                        .distinct()
                        .collect(Collectors.joining(", "))
                    + (loader.streams() ? "" : ", CREATE STAGE")
                    + (loader.name().equals("snowpipe") ? ", CREATE PIPE" : ""),
                key.base64(),
                key.fingerprint());
    for (String privilege : kind.accountPrivileges()) {
      script +=
          "\n-- For apply.with = %s.\nGRANT %s ON ACCOUNT TO ROLE %s;\n"
              .formatted(options.applyWith(), privilege, Sql.name(options.login()));
    }
    if (!options.addresses().isEmpty()) {
      script +=
          """

          -- The user can log in only from these addresses.
          CREATE NETWORK POLICY %1$s ALLOWED_IP_LIST = (%2$s);
          ALTER USER %3$s SET NETWORK_POLICY = %1$s;
          """
              .formatted(
                  Sql.name(options.login() + "_POLICY"),
                  Sql.list(options.addresses(), Sql::text),
                  Sql.name(options.login()));
    }
    return script;
  }
}
