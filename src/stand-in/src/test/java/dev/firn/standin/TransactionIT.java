package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionIT {
  private static final String SUM = "SELECT SUM(n) FROM t";

  private SqlClient one;
  private SqlClient two;

  @BeforeEach
  void connect() throws SQLException {
    one = SqlClient.inNewSchema(SharedStandIn.get());
    two = one.sibling(SharedStandIn.get());
    one.run("CREATE TABLE t AS SELECT 1::INT AS n", "CREATE TABLE u AS SELECT 1::INT AS n");
  }

  @AfterEach
  void disconnect() throws SQLException {
    one.close();
    two.close();
  }

  @Test
  void largeAndSmallChangesOfOneTransactionSeeEachOther() throws SQLException {
    String insert = "INSERT INTO parts SELECT %s + SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 3000))";
    String state = "SELECT COUNT(*), MIN(n), MAX(n), SUM(n) FROM parts";
    try (SqlClient own = SqlClient.inNewSchema(SharedStandIn.get())) {
      own.run("CREATE TABLE parts (n INT)", insert.formatted(0), "BEGIN");
      own.run(
          "DELETE FROM parts WHERE n BETWEEN 10 AND 2499",
          insert.formatted(3000),
          insert.formatted(6000),
          "UPDATE parts SET n = -n WHERE n IN (1, 3001, 6001)",
          "DELETE FROM parts WHERE n >= 5000 OR n = -3001",
          "INSERT INTO parts VALUES (7000)");
      assertThat(own.run(state)).isEqualTo("2511,-6001,7000,9371791");
      assertThat(own.run("COMMIT", state)).isEqualTo("2511,-6001,7000,9371791");
      own.run("DELETE FROM parts WHERE n BETWEEN 2500 AND 2998");
      assertThat(own.run("SELECT COUNT(*) FROM parts")).isEqualTo("2012");
    }
  }

  @Test
  void changesArePrivateUntilTheyCommit() throws SQLException {
    one.run(
        "BEGIN",
        "INSERT INTO t VALUES (2), (4)",
        "UPDATE t SET n = n * 10",
        "BEGIN",
        "DELETE FROM t WHERE n = 20");
    assertThat(one.run(SUM)).isEqualTo("50");
    assertThat(two.run(SUM)).isEqualTo("1");
    one.run("COMMIT", "COMMIT", "BEGIN", "TRUNCATE TABLE t", "ROLLBACK");
    assertThat(two.run(SUM)).isEqualTo("50");
  }

  @Test
  void everyStatementSeesWhatHasCommittedBeforeIt() throws SQLException {
    one.run("BEGIN", "UPDATE t SET n = 2");
    two.run("INSERT INTO t VALUES (10)");
    assertThat(one.run(SUM)).isEqualTo("12");
  }

  @Test
  void aFailedStatementUndoesOnlyItselfAndDdlCommits() throws SQLException {
    one.connection.setAutoCommit(false);
    one.run("INSERT INTO t VALUES (2)");
    one.refuses(100051, "UPDATE t SET n = 1 / (n - 2)");
    assertThat(two.run(SUM)).isEqualTo("1");
    one.run("CREATE TABLE other (n INT)");
    one.connection.rollback();
    assertThat(two.run(SUM)).isEqualTo("3");
  }

  @Test
  void aSecondWriterWaitsAndThenSeesTheFirstOnesRows() throws Exception {
    two.run("ALTER SESSION SET LOCK_TIMEOUT = 0");
    one.run("BEGIN", "UPDATE t SET n = n + 1");
    two.refuses(625, "DELETE FROM t");
    two.refuses(625, "DROP TABLE t");
    two.run("ALTER SESSION UNSET LOCK_TIMEOUT");
    Future<String> waiting = two.start("UPDATE t SET n = n * 10");
    one.run("UPDATE t SET n = n + 1", "COMMIT");
    assertThat(waiting.get()).isEqualTo("1");
    assertThat(one.run(SUM)).isEqualTo("30");
  }

  @Test
  void aDeadlockFailsOneStatement() throws Exception {
    one.run("ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE", "BEGIN", "DELETE FROM t");
    two.run("ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE", "BEGIN", "DELETE FROM u");
    List<Future<String>> both = List.of(one.start("DELETE FROM u"), two.start("DELETE FROM t"));
    assertThat(both)
        .extracting(each -> catchThrowable(each::get))
        .filteredOn(Objects::nonNull)
        .singleElement()
        .satisfies(failure -> assertThat(failure).hasMessageContaining("deadlock"));
  }

  @Test
  void aQuerySeesOneStateAcrossTables() throws Exception {
    one.run("ALTER SESSION SET MULTI_STATEMENT_COUNT = 0");
    Future<String> moves =
        one.start("BEGIN; UPDATE t SET n = n + 1; UPDATE u SET n = n - 1; COMMIT;".repeat(30));
    while (!moves.isDone()) {
      assertThat(two.run("SELECT (SELECT SUM(n) FROM t) + (SELECT SUM(n) FROM u)")).isEqualTo("2");
    }
    moves.get();
    assertThat(two.run(SUM)).isEqualTo("31");
  }

  @Test
  void aQuerySurvivesTheReplacementOfItsTable() throws Exception {
    one.run("ALTER SESSION SET MULTI_STATEMENT_COUNT = 0");
    Future<String> replacements =
        one.start("CREATE OR REPLACE TABLE t AS SELECT 1 AS n;".repeat(30));
    while (!replacements.isDone()) {
      assertThat(two.run(SUM)).isEqualTo("1");
    }
    replacements.get();
  }
}
