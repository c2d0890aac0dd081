package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GrantsIT {
  private static final AtomicInteger USERS = new AtomicInteger();

  private final StandIn standIn = SharedStandIn.get();
  private final String name = "GRANTEE_" + USERS.incrementAndGet();
  private final Map<String, String> settings = new HashMap<>(standIn.settings());
  private SqlClient admin;
  private String schema;

  @BeforeEach
  void createUser() throws SQLException {
    admin = SqlClient.inNewSchema(standIn);
    schema = admin.connection.getSchema();
    String key = admin.run("DESCRIBE USER firn").replaceAll(".*;RSA_PUBLIC_KEY,([^;]+);.*", "$1");
    administer(
        "USE ROLE ACCOUNTADMIN",
        "CREATE ROLE #",
        "GRANT ROLE # TO ROLE SYSADMIN",
        "CREATE WAREHOUSE # WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 90 INITIALLY_SUSPENDED = TRUE",
        "CREATE USER # TYPE = SERVICE DEFAULT_ROLE = # RSA_PUBLIC_KEY_2 = '" + key + "'",
        "GRANT ROLE # TO USER #",
        "CREATE TABLE t (id INT)");
    settings.putAll(
        Map.of("snowflake.user", name, "snowflake.role", name, "snowflake.warehouse", name));
  }

  @AfterEach
  void close() throws SQLException {
    admin.close();
  }

  private void administer(String... statements) throws SQLException {
    for (String sql : statements) {
      admin.run(sql.replace("#", name));
    }
  }

  private void allowSchema() throws SQLException {
    administer(
        "GRANT USAGE ON DATABASE analytics TO ROLE #",
        "GRANT USAGE ON SCHEMA " + schema + " TO ROLE #",
        "GRANT USAGE ON WAREHOUSE # TO ROLE #");
  }

  private void refusesLogin(int code) {
    assertThatThrownBy(() -> new SqlClient(settings).close())
        .isInstanceOfSatisfying(
            SQLException.class,
            e -> assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(code));
  }

  @Test
  void eachStatementNeedsItsPrivilege() throws SQLException {
    try (SqlClient user = new SqlClient(settings)) {
      assertThat(user.run("SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_WAREHOUSE()"))
          .isEqualTo(name + ",null,null");
      allowSchema();
      user.run("USE SCHEMA analytics." + schema, "USE WAREHOUSE " + name);
      user.refuses(2003, "SELECT * FROM t");
      user.refuses(3001, "CREATE TABLE mine (id INT)");
      user.refuses(3001, "CREATE SCHEMA IF NOT EXISTS " + schema);
      user.refuses(3013, "USE ROLE SYSADMIN");
      administer(
          "GRANT SELECT ON FUTURE VIEWS IN SCHEMA " + schema + " TO ROLE #",
          "CREATE VIEW v AS SELECT * FROM t");
      assertThat(user.run("SELECT COUNT(*) FROM v")).isEqualTo("0");
      assertThat(user.run("SHOW TABLES")).isEmpty();
      administer(
          "GRANT INSERT ON TABLE t TO ROLE #",
          "GRANT CREATE TABLE, CREATE TASK ON SCHEMA " + schema + " TO ROLE #");
      user.run(
          "INSERT INTO t VALUES (1)",
          "CREATE TABLE mine (id INT)",
          "DELETE FROM mine",
          "CREATE TASK k WAREHOUSE = " + name + " SCHEDULE = '1 HOUR' AS SELECT 1");
      for (String sql :
          List.of(
              "SELECT * FROM t",
              "DELETE FROM t",
              "DROP TABLE t",
              "ALTER TABLE t ADD c INT",
              "LIST @%t",
              "CREATE OR REPLACE TABLE t (id INT)",
              "GRANT SELECT ON TABLE t TO ROLE PUBLIC")) {
        user.refuses(3001, sql);
      }
      user.refuses(91089, "ALTER TASK k RESUME");
      assertThat(user.run("SHOW GRANTS TO ROLE " + name))
          .contains("INSERT,TABLE,ANALYTICS." + schema + ".T,", "OWNERSHIP,TASK");
      assertThat(user.run("SHOW GRANTS TO ROLE PUBLIC"))
          .contains("USAGE,DATABASE_ROLE,SNOWFLAKE.CORE_VIEWER,ROLE,PUBLIC");
      assertThat(user.run("SHOW WAREHOUSES"))
          .contains("X-Small,0,0,90,true")
          .doesNotContain("FIRN_WH");
      administer("REVOKE USAGE ON WAREHOUSE # FROM ROLE #");
      user.refuses(606, "SELECT * FROM mine");
    }
  }

  @Test
  void aLoginNeedsItsRoleItsAddressAndItsKey() throws SQLException {
    administer("REVOKE ROLE # FROM USER #");
    refusesLogin(390186);
    administer(
        "GRANT ROLE # TO USER #",
        "CREATE NETWORK POLICY # ALLOWED_IP_LIST = ('10.0.0.0/8')",
        "ALTER USER # SET NETWORK_POLICY = #");
    refusesLogin(390422);
    administer("ALTER NETWORK POLICY # SET ALLOWED_IP_LIST = ('10.0.0.1', '127.0.0.0/24')");
    new SqlClient(settings).close();
    admin.refuses(3065, "ALTER USER " + name + " SET RSA_PUBLIC_KEY = 'none'");
    administer("ALTER USER # UNSET RSA_PUBLIC_KEY_2");
    refusesLogin(390144);
  }

  @Test
  void streamingAndSnowpipeNeedTheirPrivileges() throws Exception {
    allowSchema();
    administer(
        "GRANT SELECT ON TABLE t TO ROLE #",
        "CREATE STAGE s",
        "CREATE PIPE p AS COPY INTO t FROM @s FILE_FORMAT = (TYPE = JSON) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE");
    RestClient rest = new RestClient(settings, schema, "t");
    String jwt = rest.jwt("127." + name, Instant.now(), Duration.ofMinutes(5));
    Callable<Integer> report =
        () ->
            rest.send(
                    "GET",
                    "/v1/data/pipes/ANALYTICS." + schema + ".P/insertReport",
                    jwt,
                    new byte[0],
                    "identity")
                .status();
    assertThat(List.of(rest.open().status(), report.call())).containsOnly(404);
    administer("GRANT INSERT ON TABLE t TO ROLE #", "GRANT MONITOR ON PIPE p TO ROLE #");
    assertThat(List.of(rest.open().status(), report.call())).containsOnly(200);
  }
}
