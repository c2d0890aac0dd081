package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DML and DDL in one session. */
class DmlAndDdlIT {
  private static final String MERGE =
      "MERGE INTO t USING (SELECT $1 id, $2 v FROM VALUES %s) s ON t.id = s.id ";

  private SqlClient sql;

  @BeforeEach
  void connect() throws SQLException {
    sql = SqlClient.inNewSchema(SharedStandIn.get());
    sql.run(
        "CREATE TABLE t (id NUMBER(5,0), v VARCHAR(5))",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (300, NULL)");
  }

  @AfterEach
  void disconnect() throws SQLException {
    sql.close();
  }

  @Test
  void mergeCountsEachActionAndInsertsUnmatchedDuplicates() throws SQLException {
    String merge =
        MERGE.formatted("(1, 'x'), (2, NULL), (2, NULL), (4, 'y'), (4, 'y'), (4, 'y')")
            + "WHEN MATCHED AND s.v IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET t.v = s.v"
            + " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v)";
    try (Statement statement = sql.connection.createStatement()) {
      assertThat(SqlClient.text(statement.executeQuery(merge))).isEqualTo("3,1,1");
    }
    assertThat(rows()).isEqualTo("1,x;4,y;4,y;4,y;300,null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"(1, 'x'), (1, 'y')", "(1, 'x'), (1, NULL)"})
  void aNondeterministicMergeFails(String source) throws SQLException {
    sql.refuses(
        100090,
        MERGE.formatted(source)
            + "WHEN MATCHED AND s.v IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v");
    assertThat(rows()).isEqualTo("1,a;2,b;300,null");
  }

  @Test
  void updatesAndDeletesWithJoins() throws SQLException {
    sql.run("CREATE TABLE other AS SELECT id, UPPER(v) v FROM t WHERE id < 3");
    assertThat(sql.run("UPDATE t SET v = o.v FROM other o WHERE o.id = t.id")).isEqualTo("2");
    assertThat(sql.run("DELETE FROM t USING other o WHERE t.id < o.id OR t.id > 99"))
        .isEqualTo("2");
    assertThat(rows()).isEqualTo("2,B");
    assertThat(sql.run("INSERT OVERWRITE INTO t SELECT id + 1, v FROM t")).isEqualTo("1");
    assertThat(rows()).isEqualTo("3,B");
    sql.run("TRUNCATE TABLE t", "TRUNCATE TABLE IF EXISTS absent");
    assertThat(rows()).isEmpty();
  }

  @Test
  void altersColumnsOnlyAsSnowflakeAllows() throws SQLException {
    sql.run(
        "ALTER TABLE t ALTER COLUMN v SET DATA TYPE VARCHAR(9)",
        "ALTER TABLE t ALTER id TYPE NUMBER(3,0)");
    for (String change :
        List.of(
            "v TYPE VARCHAR(8)", "id TYPE NUMBER(2,0)", "id TYPE NUMBER(9,2)", "id TYPE VARCHAR")) {
      sql.refuses(2108, "ALTER TABLE t ALTER " + change);
    }
    sql.refuses(100072, "ALTER TABLE t ALTER v SET NOT NULL");
    sql.refuses(1430, "ALTER TABLE t ADD COLUMN v INT");
    sql.refuses(1003, "ALTER TABLE t ADD COLUMN n INT NOT NULL");
    sql.run(
        "ALTER TABLE t RENAME COLUMN v TO \"v\"",
        "ALTER TABLE t ADD COLUMN v INT DEFAULT 7, w DATE");
    assertThat(rows()).isEqualTo("1,a,7,null;2,b,7,null;300,null,7,null");
    sql.run(
        "ALTER TABLE t DROP COLUMN \"v\", w",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "INSERT INTO t (id) VALUES (1)");
    assertThat(rows()).isEqualTo("1,7;1,7;2,7;300,7");
  }

  @Test
  void renamesSwapsAndDrops() throws SQLException {
    String schema = sql.connection.getSchema();
    sql.run("CREATE TABLE u LIKE t", "ALTER TABLE t SWAP WITH u");
    assertThat(rows()).isEmpty();
    sql.refuses(2002, "ALTER TABLE u RENAME TO t");
    sql.refuses(2203, "DROP VIEW t");
    sql.run(
        "DROP TABLE t",
        "DROP TABLE IF EXISTS t",
        "ALTER TABLE u RENAME TO t",
        "CREATE TABLE IF NOT EXISTS t (x INT)");
    sql.run("ALTER SCHEMA " + schema + " RENAME TO moved_" + schema);
    assertThat(sql.run("SELECT COUNT(*) FROM moved_" + schema + ".t")).isEqualTo("3");
    sql.run("DROP SCHEMA moved_" + schema);
    sql.refuses(2003, "SELECT * FROM moved_" + schema + ".t");
  }

  @Test
  void recordsPoliciesAndTags() throws SQLException {
    sql.run(
        "CREATE MASKING POLICY hide AS (x VARCHAR) RETURNS VARCHAR -> '*'",
        "CREATE TAG pii",
        "ALTER TABLE t ALTER COLUMN v SET MASKING POLICY hide",
        "ALTER TABLE t ALTER COLUMN v SET TAG pii = 'name'");
    sql.refuses(3554, "ALTER TABLE t ALTER COLUMN id SET MASKING POLICY hide");
    sql.refuses(3531, "DROP MASKING POLICY hide");
    assertThat(sql.run("DESCRIBE TABLE t")).contains(".HIDE");
    assertThat(
            sql.run(
                "SELECT tag_value FROM TABLE(information_schema.tag_references('t.v', 'column'))"))
        .isEqualTo("name");
  }

  private String rows() throws SQLException {
    return sql.run("SELECT * FROM t ORDER BY id");
  }
}
