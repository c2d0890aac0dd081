package dev.firn.cli.setup;

import dev.firn.snowflake.PublicHalf;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;

/** The statements that make Firn's user, role and warehouse in Snowflake. */
final class SnowflakeScript {
  private SnowflakeScript() {}

  static String of(Wishes wishes, PublicHalf key) {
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
                Sql.name(wishes.login()),
                Sql.name(Target.nameOf(wishes.warehouse())),
                Sql.name(Target.nameOf(wishes.database())),
                "CREATE TABLE"
                    + (wishes.way().equals("dynamic-table") ? ", CREATE DYNAMIC TABLE" : "")
                    + (wishes.loader().equals("streaming") ? "" : ", CREATE STAGE")
                    + (wishes.loader().equals("snowpipe") ? ", CREATE PIPE" : ""),
                key.base64(),
                key.fingerprint());
    if (wishes.way().equals("task")) {
      script +=
          "\n-- For apply.with = task.\nGRANT EXECUTE TASK ON ACCOUNT TO ROLE %s;\n"
              .formatted(Sql.name(wishes.login()));
    }
    if (!wishes.addresses().isEmpty()) {
      script +=
          """

          -- The user can log in only from these addresses.
          CREATE NETWORK POLICY %1$s ALLOWED_IP_LIST = (%2$s);
          ALTER USER %3$s SET NETWORK_POLICY = %1$s;
          """
              .formatted(
                  Sql.name(wishes.login() + "_POLICY"),
                  Sql.list(wishes.addresses(), Sql::text),
                  Sql.name(wishes.login()));
    }
    return script;
  }
}
