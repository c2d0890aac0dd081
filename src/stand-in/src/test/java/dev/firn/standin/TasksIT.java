package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TasksIT {
  private static final String RUNS =
      "SELECT name, state FROM TABLE(information_schema.task_history(RESULT_LIMIT => 1000))"
          + " WHERE schema_name = CURRENT_SCHEMA() ORDER BY scheduled_time, name";

  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;

  @BeforeEach
  void connect() throws SQLException {
    sql = SqlClient.inNewSchema(standIn);
    sql.run(
        "CREATE TABLE t (id INT)",
        "CREATE TABLE sink (id INT)",
        "INSERT INTO t VALUES (0)",
        "CREATE STREAM s ON TABLE t APPEND_ONLY = TRUE");
  }

  @AfterEach
  void close() throws SQLException {
    sql.run("DROP SCHEMA " + sql.connection.getSchema() + " CASCADE");
    sql.close();
  }

  @Test
  void theHistoryNeedsNoArguments() throws SQLException {
    assertThat(sql.run("SELECT COUNT(*) <= 100 FROM TABLE(information_schema.task_history())"))
        .isEqualTo("TRUE");
    assertThatThrownBy(() -> sql.run("SELECT * FROM TABLE(FLATTEN())"))
        .hasMessageContaining("INPUT");
  }

  @Test
  void aStreamMovesOnlyWithACommittedChangeAndIsStableUntilThen() throws Exception {
    sql.run("CREATE STREAM plain ON TABLE t", "INSERT INTO t VALUES (1)");
    assertThat(sql.run("SELECT id, METADATA$ACTION, METADATA$ISUPDATE FROM plain"))
        .isEqualTo("1,INSERT,FALSE");
    sql.run("DELETE FROM t", "BEGIN", "INSERT INTO sink SELECT id FROM s", "ROLLBACK");
    sql.refuses(2, "SELECT * FROM plain");
    assertThat(
            sql.run("BEGIN", "INSERT INTO sink SELECT id FROM s WHERE FALSE", "SELECT id FROM s"))
        .isEqualTo("1");
    RestClient rest = new RestClient(standIn.settings(), sql.connection.getSchema(), "t");
    rest.append(rest.open().nextToken(), "1", "{\"id\":2}");
    rest.awaitCommit("1");
    assertThat(sql.run("SELECT id FROM s")).isEqualTo("1");
    assertThat(sql.run("COMMIT", "ALTER TABLE t ADD COLUMN v TEXT", "SELECT id, v FROM s"))
        .isEqualTo("2,null");
    assertThat(sql.run("SELECT SYSTEM$STREAM_HAS_DATA('s')")).isEqualTo("TRUE");
    assertThat(sql.run("CREATE TABLE c AS SELECT id FROM s", "SELECT SYSTEM$STREAM_HAS_DATA('s')"))
        .isEqualTo("FALSE");
    assertThat(sql.run("CREATE OR REPLACE TABLE t (id INT)", "SHOW STREAMS LIKE 's'"))
        .contains("APPEND_ONLY,true");
    sql.refuses(2003, "SELECT * FROM s");
  }

  @Test
  void aTriggeredTaskRunsItsTreeAndIsChangedOnlyWhileSuspended() throws SQLException {
    sql.run(
        """
        BEGIN
          CREATE TASK a WAREHOUSE = firn_wh WHEN SYSTEM$STREAM_HAS_DATA('s') AS
            BEGIN INSERT INTO sink SELECT CASE WHEN id > 0 THEN id END FROM s; END;
          CREATE TASK b WAREHOUSE = firn_wh AFTER a AS UPDATE sink SET id = id + 10;
          ALTER TASK b RESUME;
          ALTER TASK a RESUME;
        END""");
    sql.refuses(91421, "ALTER TASK a MODIFY AS SELECT 1");
    sql.refuses(91421, "CREATE TASK c AFTER b AS SELECT 1");
    sql.refuses(1003, "CREATE TASK c SCHEDULE = '5 SECONDS' AS SELECT 1");
    standIn.runScheduled();
    assertThat(sql.run(RUNS)).isEmpty();
    sql.run("INSERT INTO t VALUES (1)");
    await().until(() -> sql.run(RUNS), "A,SUCCEEDED;B,SUCCEEDED"::equals);
    assertThat(sql.run("SELECT id FROM sink")).isEqualTo("11");
    sql.run("ALTER TASK a SUSPEND", "EXECUTE TASK a");
    await().until(() -> sql.run(RUNS), runs -> runs.endsWith(";A,SKIPPED"));
  }

  @Test
  void aTaskThatKeepsFailingIsSuspended() throws SQLException {
    sql.run(
        "CREATE TASK a WAREHOUSE = firn_wh SCHEDULE = '1 MINUTE' SUSPEND_TASK_AFTER_NUM_FAILURES = 2 AS SELECT 1 / id FROM t",
        "ALTER TASK a RESUME");
    for (int i = 0; i < 3; i++) {
      standIn.runScheduled();
    }
    assertThat(sql.run(RUNS)).isEqualTo("A,FAILED;A,FAILED_AND_AUTO_SUSPENDED");
    assertThat(sql.run("SHOW TASKS")).contains("suspended");
  }

  @Test
  void aBlockHasVariablesBranchesAndHandlers() throws SQLException {
    assertThat(
            sql.run(
                """
        EXECUTE IMMEDIATE $$
        DECLARE
          few EXCEPTION (-20001, 'too few');
          n INT DEFAULT (SELECT COUNT(*) FROM t);
        BEGIN
          LET id := n + 6;
          BEGIN TRANSACTION;
          INSERT INTO sink VALUES (:id);
          IF (SQLROWCOUNT = 0) THEN RETURN 'none'; ELSEIF ((SELECT MAX(id) FROM t) < id) THEN RAISE few; END IF;
          COMMIT;
        EXCEPTION WHEN few THEN ROLLBACK; RETURN SQLERRM || n;
        END $$"""))
        .isEqualTo("too few1");
    sql.refuses(
        100051,
        "BEGIN INSERT INTO sink VALUES (1); SELECT 1 / id FROM t; EXCEPTION WHEN OTHER THEN RAISE; END");
    assertThat(sql.run("SELECT id FROM sink")).isEqualTo("1");
  }

  @Test
  void aDynamicTableFollowsItsSourceAtEachRefresh() throws SQLException {
    sql.refuses(
        2755,
        "CREATE DYNAMIC TABLE d TARGET_LAG = '59 seconds' WAREHOUSE = firn_wh AS SELECT id FROM t");
    sql.run(
        "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = firn_wh AS SELECT SUM(id) AS n FROM t");
    sql.run("ALTER DYNAMIC TABLE d REFRESH");
    assertThat(standIn.meter().recentStatements())
        .contains(new Meter.Statement("ALTER DYNAMIC TABLE d REFRESH", false));
    assertThat(sql.run("INSERT INTO t VALUES (4)", "SELECT n FROM d")).isEqualTo("0");
    standIn.runScheduled();
    assertThat(sql.run("SELECT n FROM d")).isEqualTo("4");
    assertThat(sql.run("SHOW DYNAMIC TABLES")).contains("ACTIVE");
    sql.refuses(1003, "DELETE FROM d");
  }

  @Test
  void streamedAndInsertedRowsAreNumbered() throws Exception {
    sql.run(
        "CREATE TABLE n (id INT AUTOINCREMENT START 5 INCREMENT 5, v INT)",
        "INSERT INTO n (v) VALUES (1)");
    RestClient rest = new RestClient(standIn.settings(), sql.connection.getSchema(), "n");
    rest.append(rest.open().nextToken(), "1", "{\"v\":2}", "{\"v\":3}");
    rest.awaitCommit("1");
    assertThat(sql.run("SELECT id FROM n ORDER BY v")).isEqualTo("5;10;15");
  }

  @Test
  void flattenNumbersItsInputsAndCanGoDeep() throws SQLException {
    assertThat(
            sql.run(
                "SELECT COUNT(DISTINCT f.seq), COUNT(*) FROM (VALUES ('[1,2]'), ('[1,2]')) v, LATERAL FLATTEN(PARSE_JSON(column1)) f"))
        .isEqualTo("2,4");
    String deep =
        "SELECT path, this FROM TABLE(FLATTEN(PARSE_JSON('{\"a\":[{\"b\":1}]}'), RECURSIVE => TRUE%s)) ORDER BY 1 DESC";
    assertThat(sql.run(deep.formatted(""))).startsWith("a[0].b,{\"b\": 1};a[0],");
    assertThat(sql.run(deep.formatted(", MODE => 'ARRAY'"))).isEmpty();
  }
}
