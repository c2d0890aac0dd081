package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PolicyEnforcementIT {
  private static final String REFERENCES =
      "SELECT policy_name, policy_kind, ref_column_name, tag_name, policy_status FROM"
          + " TABLE(information_schema.policy_references(ref_entity_name => 't', ref_entity_domain => 'table'))";

  private SqlClient sql;
  private String schema;

  @BeforeEach
  void createTable() throws SQLException {
    sql = SqlClient.inNewSchema(SharedStandIn.get());
    schema = sql.connection.getSchema();
    sql.run(
        "CREATE TABLE t (id INT, name VARCHAR(9), region VARCHAR)",
        "INSERT INTO t VALUES (1, 'Ada', 'eu'), (2, 'Bob', 'us')",
        "CREATE MASKING POLICY stars AS (v VARCHAR) RETURNS VARCHAR -> IFF(CURRENT_ROLE() = 'ACCOUNTADMIN', v, '*****')",
        "CREATE TABLE readers (role VARCHAR, region VARCHAR)",
        "INSERT INTO readers VALUES ('SYSADMIN', 'eu'), ('NOBODY', 'us')",
        "CREATE ROW ACCESS POLICY regional AS (place VARCHAR) RETURNS BOOLEAN -> CURRENT_ROLE() = 'ACCOUNTADMIN'"
            + " OR EXISTS (SELECT 1 FROM readers r WHERE r.region = place AND IS_ROLE_IN_SESSION(r.role))");
  }

  @AfterEach
  void close() throws SQLException {
    sql.close();
  }

  private String stored() throws SQLException {
    String rows = sql.run("USE ROLE ACCOUNTADMIN", "SELECT * FROM t ORDER BY id, name");
    sql.run("USE ROLE FIRN");
    return rows;
  }

  @Test
  void masksTheOwnerWhereverTheColumnIsRead() throws SQLException {
    sql.run(
        "CREATE VIEW v AS SELECT name FROM t",
        "CREATE STREAM s ON TABLE t SHOW_INITIAL_ROWS = TRUE",
        "CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' WAREHOUSE = firn_wh AS SELECT name FROM t",
        "ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY stars",
        "ALTER DYNAMIC TABLE d REFRESH",
        "CREATE TABLE copy AS SELECT name FROM t",
        "INSERT INTO copy SELECT name FROM t");
    for (String table : new String[] {"t", "v", "s", "d", "copy"}) {
      assertThat(sql.run("SELECT DISTINCT name FROM " + table)).as(table).isEqualTo("*****");
    }
    assertThat(sql.run("SELECT COUNT(*) FROM t WHERE name = 'Ada'")).isEqualTo("0");
    assertThat(sql.run("SELECT COUNT(*) FROM t a JOIN t b ON a.name = b.name")).isEqualTo("4");
    assertThat(sql.run("DESCRIBE TABLE t")).contains(".STARS");
    assertThat(
            sql.run("ALTER MASKING POLICY stars SET BODY -> LEFT(v, 1)", "SELECT MIN(name) FROM t"))
        .isEqualTo("A");
    assertThat(sql.run("ALTER TABLE t ALTER name UNSET MASKING POLICY", "SELECT MIN(name) FROM t"))
        .isEqualTo("Ada");
  }

  @Test
  void dmlSeesTheMaskButKeepsWhatItDoesNotSet() throws SQLException {
    sql.run(
        "ALTER TABLE t MODIFY COLUMN region SET MASKING POLICY stars",
        "UPDATE t SET name = 'Al' WHERE id = 1",
        "DELETE FROM t WHERE region = 'eu'",
        "MERGE INTO t USING (SELECT 2 id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET region = t.region",
        "MERGE INTO t USING (SELECT 'eu' r) s ON t.region = s.r WHEN NOT MATCHED THEN INSERT VALUES (3, 'Cy', s.r)");
    assertThat(stored()).isEqualTo("1,Al,eu;2,Bob,*****;3,Cy,eu");
  }

  @Test
  void aRowAccessPolicyHidesRowsFromDmlButNotFromTruncate() throws SQLException {
    sql.run("ALTER TABLE t ADD ROW ACCESS POLICY regional ON (region)");
    assertThat(sql.run("SELECT COUNT(*) FROM t")).isEqualTo("1");
    sql.run(
        "MERGE INTO t USING (SELECT 2 id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (2, 'Bo', 'us')",
        "UPDATE t SET name = 'X'",
        "DELETE FROM t");
    assertThat(stored()).isEqualTo("2,Bo,us;2,Bob,us");
    sql.run("INSERT OVERWRITE INTO t VALUES (3, 'Cy', 'us')");
    assertThat(stored()).isEqualTo("3,Cy,us");
    sql.run("TRUNCATE TABLE t", "INSERT INTO t VALUES (4, 'Di', 'us')");
    assertThat(sql.run("ALTER TABLE t DROP ROW ACCESS POLICY regional", "SELECT id FROM t"))
        .isEqualTo("4");
  }

  @Test
  void policiesMayComeWithTheDefinition() throws SQLException {
    sql.run(
        "CREATE VIEW v (id, name WITH MASKING POLICY stars, region) WITH ROW ACCESS POLICY regional ON (region) AS SELECT * FROM t",
        "ALTER TABLE t ADD COLUMN note VARCHAR MASKING POLICY stars");
    assertThat(sql.run("SELECT MAX(note) FROM t")).isEqualTo("*****");
    assertThat(sql.run("ALTER TABLE t DROP COLUMN note", "SELECT * FROM v"))
        .isEqualTo("1,*****,eu");
  }

  @Test
  void aColumnThatAPolicyNeedsStays() throws SQLException {
    sql.run(
        "CREATE MASKING POLICY abroad AS (v VARCHAR, r VARCHAR) RETURNS VARCHAR -> IFF(r = 'eu', NULL, v)",
        "ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY abroad USING (name, region)");
    assertThat(sql.run("SELECT name FROM t ORDER BY id")).isEqualTo("null;Bob");
    sql.refuses(1003, "ALTER TABLE t DROP COLUMN region");
    sql.refuses(1003, "ALTER TABLE t ADD ROW ACCESS POLICY regional ON (region)");
    sql.refuses(3549, "ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY stars");
    sql.run(
        "ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY stars FORCE",
        "ALTER TABLE t ADD ROW ACCESS POLICY regional ON (region)");
    sql.refuses(1003, "ALTER TABLE t DROP COLUMN region");
    sql.refuses(3531, "DROP ROW ACCESS POLICY regional");
    sql.refuses(3551, "CREATE ROW ACCESS POLICY p AS (v INT) RETURNS INT -> v");
    sql.refuses(904, "CREATE MASKING POLICY p AS (v INT) RETURNS INT -> w");
    sql.run("DROP SCHEMA " + schema);
  }

  @Test
  void aTagMasksEveryColumnOfItsTypeBelowIt() throws SQLException {
    sql.run(
        "CREATE DATABASE " + schema + "_DB",
        "USE SCHEMA analytics." + schema,
        "CREATE TAG pii",
        "ALTER TAG pii SET MASKING POLICY stars",
        "ALTER TABLE t MODIFY COLUMN name SET TAG pii = 'x'");
    assertThat(sql.run("SELECT * FROM t WHERE id = 1")).isEqualTo("1,*****,eu");
    assertThat(sql.run("DESCRIBE TABLE t")).doesNotContain("STARS");
    assertThat(sql.run(REFERENCES)).isEqualTo("STARS,MASKING_POLICY,NAME,PII,ACTIVE");
    sql.refuses(3531, "DROP TAG pii");
    sql.refuses(3531, "DROP MASKING POLICY stars");

    for (String holder : new String[] {"TABLE t", "SCHEMA " + schema}) {
      assertThat(sql.run("ALTER " + holder + " SET TAG pii = 'x'", "SELECT MAX(region) FROM t"))
          .isEqualTo("*****");
      assertThat(sql.run("ALTER " + holder + " UNSET TAG pii", "SELECT MAX(region) FROM t"))
          .isEqualTo("us");
    }
    sql.run(
        "ALTER DATABASE " + schema + "_DB SET TAG pii = 'x'",
        "CREATE TABLE " + schema + "_DB.public.later AS SELECT 'secret' v");
    assertThat(sql.run("SELECT v FROM " + schema + "_DB.public.later")).isEqualTo("*****");
  }

  @Test
  void twoTagsWithDifferentPoliciesMakeAColumnUnreadable() throws SQLException {
    sql.run(
        "CREATE MASKING POLICY blank AS (v VARCHAR) RETURNS VARCHAR -> ''",
        "CREATE TAG a",
        "CREATE TAG b",
        "ALTER TAG a SET MASKING POLICY stars",
        "ALTER TAG b SET MASKING POLICY blank",
        "ALTER TABLE t MODIFY COLUMN name SET TAG a = '', b = ''");
    sql.refuses(1003, "SELECT name FROM t");
    assertThat(sql.run("SELECT MAX(id) FROM t")).isEqualTo("2");
    assertThat(
            sql.run(
                "ALTER TABLE t MODIFY name SET MASKING POLICY stars", "SELECT MAX(name) FROM t"))
        .isEqualTo("*****");
  }

  @Test
  void anOwnerLearnsOnlyOfThePoliciesThatItMayApply() throws SQLException {
    String owner = schema + "_OWNER";
    sql.run(
        "CREATE ROLE " + owner,
        "GRANT ROLE " + owner + " TO USER firn",
        "GRANT USAGE ON DATABASE analytics TO ROLE " + owner,
        "GRANT USAGE ON SCHEMA " + schema + " TO ROLE " + owner,
        "GRANT USAGE ON WAREHOUSE firn_wh TO ROLE " + owner,
        "GRANT OWNERSHIP ON TABLE t TO ROLE " + owner);
    assertThat(sql.run("USE ROLE " + owner, REFERENCES)).isEmpty();
    sql.run(
        "USE ROLE FIRN",
        "ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY stars",
        "ALTER TABLE t ADD ROW ACCESS POLICY regional ON (region)",
        "USE ROLE " + owner);
    sql.refuses(3001, REFERENCES);
    assertThat(sql.run("SELECT GET_DDL('table', 't')"))
        .contains(
            "NAME VARCHAR(9) WITH MASKING POLICY #UNKNOWN_POLICY",
            ") WITH ROW ACCESS POLICY #UNKNOWN_POLICY");
    sql.refuses(3001, "ALTER TABLE t DROP ALL ROW ACCESS POLICIES");
    assertThat(sql.run("SELECT COUNT(*) FROM t")).isEqualTo("0");

    sql.run("USE ROLE FIRN", "GRANT APPLY ON MASKING POLICY stars TO ROLE " + owner);
    assertThat(sql.run("USE ROLE " + owner, REFERENCES))
        .isEqualTo("STARS,MASKING_POLICY,NAME,null,ACTIVE");
    sql.run("USE ROLE FIRN", "GRANT APPLY ROW ACCESS POLICY ON ACCOUNT TO ROLE " + owner);
    assertThat(sql.run("USE ROLE " + owner, REFERENCES)).contains("REGIONAL,ROW_ACCESS_POLICY");
  }
}
