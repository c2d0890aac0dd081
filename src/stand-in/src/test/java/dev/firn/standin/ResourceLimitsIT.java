package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ResourceLimitsIT {
  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;

  @BeforeEach
  void createTable() throws SQLException {
    sql = SqlClient.inNewSchema(standIn);
    sql.run("CREATE TABLE t (id INT)");
  }

  @AfterEach
  void close() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  @Test
  void theWarehousesTimeoutEndsABlockIfItIsTheLower() throws SQLException {
    sql.run(
        "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 600",
        "CREATE WAREHOUSE hasty STATEMENT_TIMEOUT_IN_SECONDS = 1");
    standIn.faults().statementDelay(Duration.ofMinutes(1));
    sql.refuses(
        630,
        "EXECUTE IMMEDIATE $$ BEGIN DELETE FROM t; EXCEPTION WHEN OTHER THEN RETURN 1; END $$");
    sql.run("USE WAREHOUSE firn_wh", "ALTER WAREHOUSE hasty SET STATEMENT_TIMEOUT_IN_SECONDS = 7");
    assertThat(sql.run("SHOW PARAMETERS LIKE 'STATEMENT_TIMEOUT%' IN WAREHOUSE hasty"))
        .isEqualTo("STATEMENT_TIMEOUT_IN_SECONDS,7,172800");
    sql.run("DROP WAREHOUSE hasty");
  }

  @Test
  void autoFallsBackToAFullRefreshWhereIncrementalIsRefused() throws SQLException {
    String create =
        "CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = '1 hour' WAREHOUSE = firn_wh %s AS %s";
    sql.run("CREATE VIEW few AS SELECT id FROM t LIMIT 3");
    for (String query :
        new String[] {
          "SELECT id FROM t WHERE id > (SELECT MIN(id) FROM t)",
          "SELECT id FROM t EXCEPT SELECT 1",
          "SELECT a.id FROM t a LEFT JOIN t b ON a.id > b.id",
          "SELECT id, CURRENT_TIMESTAMP AS at FROM t",
          "SELECT id FROM few"
        }) {
      sql.refuses(2711, create.formatted("REFRESH_MODE = INCREMENTAL", query));
      assertThat(sql.run(create.formatted("", query), "SHOW DYNAMIC TABLES"))
          .contains(",FULL,QUERY_NOT_SUPPORTED_FOR_INCREMENTAL");
    }
    String plain = "SELECT a.id, MAX(b.id) m FROM t a LEFT JOIN t b ON a.id = b.id GROUP BY 1";
    assertThat(
            sql.run(create.formatted("REFRESH_MODE = INCREMENTAL", plain), "SHOW DYNAMIC TABLES"))
        .contains(",INCREMENTAL,null");
    sql.refuses(1003, "ALTER DYNAMIC TABLE d SET REFRESH_MODE = FULL");
    sql.run("DROP DYNAMIC TABLE d");
  }

  @Test
  void aBlockMayHaveNoMoreThanSnowflakeAdvises() throws SQLException {
    String block = "EXECUTE IMMEDIATE $$ BEGIN RETURN LENGTH('%s'); END $$";
    assertThat(sql.run(block.formatted("x".repeat(99_000)))).isEqualTo("99000");
    sql.refuses(2, block.formatted("é".repeat(50_000)));
  }

  @Test
  void showListsTablesPageByPage() throws SQLException {
    sql.run("CREATE TABLE a (id INT)", "CREATE TABLE z (id INT)");
    assertThat(sql.run("SHOW TABLES IN SCHEMA " + sql.connection.getSchema() + " LIMIT 1 FROM 'A'"))
        .contains(",T,")
        .doesNotContain(";");
  }

  @Test
  void theHistoryKeepsALongStatementWhole() throws SQLException {
    String statement = "SELECT LENGTH('" + "x".repeat(200_000) + "')";
    sql.run(statement);
    assertThat(standIn.meter().recentStatements()).anyMatch(kept -> kept.text().equals(statement));
  }
}
