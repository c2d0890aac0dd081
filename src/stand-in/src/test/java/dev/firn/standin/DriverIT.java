package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the real JDBC driver sends and reads. */
class DriverIT {
  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;

  @BeforeEach
  void connect() throws SQLException {
    sql = SqlClient.inNewSchema(standIn);
  }

  @AfterEach
  void disconnect() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  @ParameterizedTest
  @CsvSource({"snowflake.user,OTHER,390144", "snowflake.role,OTHER,390189"})
  void refusesAWrongLogin(String setting, String value, int code) {
    Map<String, String> settings = new HashMap<>(standIn.settings());
    settings.put(setting, value);
    assertThatThrownBy(() -> new SqlClient(settings))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getErrorCode()).isEqualTo(code));
  }

  @Test
  void bindsAndReadsEveryType() throws SQLException {
    sql.run(
        "CREATE TABLE t (n NUMBER(38,2), f FLOAT, s VARCHAR(9), b BOOLEAN, x BINARY, d DATE, z TIMESTAMP_TZ(6), e INT)");
    BigDecimal number = new BigDecimal("-123456789012345678901234567890123456.78");
    Instant instant = Instant.parse("1969-12-31T23:59:58.123456Z");
    try (PreparedStatement insert =
        sql.connection.prepareStatement("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)")) {
      insert.setBigDecimal(1, number);
      insert.setDouble(2, Double.NaN);
      insert.setString(3, "'\\?😀");
      insert.setBoolean(4, true);
      insert.setBytes(5, new byte[] {0, -1});
      insert.setDate(6, Date.valueOf("2024-02-29"));
      insert.setTimestamp(7, Timestamp.from(instant));
      insert.setNull(8, java.sql.Types.INTEGER);
      assertThat(insert.executeUpdate()).isEqualTo(1);
    }
    try (Statement statement = sql.connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT * FROM t")) {
      assertThat(row.next()).isTrue();
      assertThat(row.getBigDecimal("N")).isEqualTo(number);
      assertThat(row.getDouble("F")).isNaN();
      assertThat(row.getString("S")).isEqualTo("'\\?😀");
      assertThat(row.getBoolean("B")).isTrue();
      assertThat(row.getBytes("X")).containsExactly(0, -1);
      assertThat(row.getString("D")).isEqualTo("2024-02-29");
      assertThat(row.getTimestamp("Z").toInstant()).isEqualTo(instant);
      assertThat(row.getObject("E")).isNull();
      ResultSetMetaData columns = row.getMetaData();
      assertThat(columns.getColumnTypeName(1)).isEqualTo("NUMBER");
      assertThat(columns.getScale(1)).isEqualTo(2);
      assertThat(columns.getPrecision(3)).isEqualTo(9);
      assertThat(columns.getColumnTypeName(7)).isEqualTo("TIMESTAMPTZ");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"INSERT INTO t VALUES (?)", "INSERT INTO t SELECT ?"})
  void runsABatch(String text) throws SQLException {
    sql.run("CREATE TABLE t (id INT)");
    try (PreparedStatement insert = sql.connection.prepareStatement(text)) {
      for (int id = 1; id <= 3; id++) {
        insert.setInt(1, id);
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).containsExactly(1, 1, 1);
    }
    assertThat(sql.run("SELECT SUM(id) FROM t")).isEqualTo("6");
  }

  @Test
  void aLargeResultArrivesInChunksAndInOrder() throws SQLException {
    try (Statement statement = sql.connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SELECT SEQ8() n, REPEAT('é', 50) FROM TABLE(GENERATOR(ROWCOUNT => 150000)) ORDER BY n DESC")) {
      long expected = 150_000;
      while (rows.next()) {
        assertThat(rows.getLong(1)).isEqualTo(--expected);
      }
      assertThat(expected).isZero();
    }
  }

  @Test
  void aFailureLateInALargeResultFailsTheQuery() {
    sql.refuses(
        100051,
        "SELECT 1 % (n - 399999) FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 400000)))");
  }

  @Test
  void severalStatementsNeedPermissionAndStopAtAFailure() throws SQLException {
    sql.refuses(8, "SELECT 1; SELECT 2");
    sql.run("ALTER SESSION SET MULTI_STATEMENT_COUNT = 0", "CREATE TABLE t (id INT)");
    try (Statement statement = sql.connection.createStatement()) {
      assertThat(statement.execute("INSERT INTO t VALUES (1), (2); SELECT ';', COUNT(*) FROM t;"))
          .isFalse();
      assertThat(statement.getUpdateCount()).isEqualTo(2);
      assertThat(statement.getMoreResults()).isTrue();
      assertThat(SqlClient.text(statement.getResultSet())).isEqualTo(";,2");
    }
    sql.refuses(100132, "INSERT INTO t VALUES (3); SELECT 1 / 0; INSERT INTO t VALUES (4)");
    assertThat(sql.run("SELECT MAX(id) FROM t")).isEqualTo("3");
  }

  @Test
  void aStatementTimesOut() throws SQLException {
    sql.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1");
    sql.refuses(630, "SELECT MAX(RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))");
    assertThat(sql.run("SELECT 1")).isEqualTo("1");
  }

  @Test
  void aLostCommitReplyHidesACommitThatHappened() throws SQLException {
    try (SqlClient other = sql.sibling(standIn)) {
      other.run("CREATE TABLE t (id INT)", "BEGIN", "INSERT INTO t VALUES (1)");
      standIn.faults().loseNextCommitReply();
      assertThatThrownBy(() -> other.run("COMMIT"))
          .isInstanceOfSatisfying(
              SQLException.class,
              e -> assertThat(e.getErrorCode()).as("the retry finds no session").isEqualTo(390111));
    }
    assertThat(sql.run("SELECT id FROM t")).isEqualTo("1");
  }

  @Test
  void onlyStatementsThatTouchRowsWakeTheWarehouse() throws SQLException {
    sql.run(
        "CREATE TABLE metered (id INT)",
        "SHOW TABLES LIKE 'metered'",
        "SELECT 'metered'",
        "DESCRIBE TABLE metered");
    sql.run("INSERT INTO metered VALUES (1)", "SELECT * FROM metered");
    assertThat(standIn.meter().recentStatements())
        .filteredOn(statement -> statement.text().contains("metered"))
        .extracting(Meter.Statement::neededWarehouse)
        .containsExactly(false, false, false, false, true, true);
  }
}
